test_suites += files('calibrate_test.c', 'probe_test.c')
