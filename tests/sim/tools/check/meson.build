test_sources += files('tree.c')
test_suites += files('check_baseline_test.c', 'check_command_test.c', 'check_history_test.c', 'check_patches_test.c',
  'check_sequences_test.c')
test_suites += files('check_amd_core_test.c')
