test_suites += files('listed_events_test.c', 'refusals_test.c')
