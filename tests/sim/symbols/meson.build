test_suites += files('symbols_test.c')
