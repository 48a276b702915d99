test_sources += files('dice.c', 'random_machine.c', 'random_program.c', 'random_program_power.c',
  'random_program_x86.c')
test_suites += files('outside_trace_test.c', 'random_runs_test.c')
