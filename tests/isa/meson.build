test_sources += files('guest.c', 'power_oracle.c', 'power_states.c', 'x86_operands.c', 'x86_oracle.c')
test_suites += files(
  'changed_code_test.c',
  'code_space_test.c',
  'executor_test.c',
  'hot_code_test.c',
  'line_log_test.c',
  'power_decoder_test.c',
  'power_float_test.c',
  'power_sweep_test.c',
  'rewind_test.c',
  'x86_records_test.c',
  'x86_test.c',
  'x86_sweep_test.c')
