test_suites += files('branch_filter_test.c')
