sim_sources += files('branch_filter.c', 'branch_filter_file.c')
sim_sources += files('event_syntax.c', 'event_syntax_names.c', 'event_syntax_terms.c')
sim_sources += files('clocks.c', 'event.c', 'sampling.c', 'scheduler.c', 'task_state.c')

subdir('guest')
