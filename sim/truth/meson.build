sim_sources += files('branch_history.c', 'call_stack.c', 'control_flow.c', 'skew.c', 'truth.c')
