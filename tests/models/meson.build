test_suites += files('power/power_events_test.c')
test_suites += files('chip_test.c', 'timing_test.c')
