test_suites += files('skew_test.c')
