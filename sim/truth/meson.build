sim_sources += files('branch_history.c', 'call_stack.c', 'control_flow.c', 'skew.c', 'stack_tracker.c', 'suspended_stacks.c', 'truth.c')
sim_sources += files('analysis.c', 'attribution.c', 'topdown.c')
subdir('samplers')
