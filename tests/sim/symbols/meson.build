test_suites += files('linking_test.c', 'symbols_test.c')
