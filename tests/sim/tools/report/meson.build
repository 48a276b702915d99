test_suites += files('dependent_samples_test.c', 'perf_tools_test.c', 'reruns_test.c')
test_suites += files('skew_page_test.c', 'statistics_test.c', 'window_test.c')
