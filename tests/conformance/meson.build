test_suites += files('debian_programs_test.c')
test_suites += files('selftests_test.c')
test_suites += files('loop_timing_test.c')
test_suites += files('compiled_programs_test.c')
