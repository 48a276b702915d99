test_suites += files('power/power_events_test.c')
