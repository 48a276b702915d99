test_suites += files('refusals_test.c')
