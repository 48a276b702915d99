test_suites += files(
  'ibs_sample_test.c',
  'output_file_test.c',
  'perf_data_test.c',
  'perf_record_test.c',
  'workloads_test.c',
)
