test_sources += files('tree.c')
test_suites += files('check_baseline_test.c', 'check_command_test.c', 'check_history_test.c', 'check_patches_test.c',
  'check_sequences_test.c')
