test_suites += files('config_test.c')
