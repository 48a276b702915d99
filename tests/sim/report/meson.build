test_suites += files('perf_tools_test.c')
test_suites += files('skew_page_test.c', 'statistics_test.c', 'window_test.c')
