sim_sources += files('branch_filter.c', 'branch_filter_file.c')
sim_sources += files('event_syntax.c', 'event_syntax_driver.c', 'event_syntax_names.c', 'event_syntax_terms.c')
sim_sources += files('branch_stage.c', 'event.c', 'event_meaning.c', 'sampling.c', 'scheduler.c')
sim_sources += files('clocks.c', 'task_state.c')

subdir('guest')
