test_suites += files('debian_programs_test.c')
