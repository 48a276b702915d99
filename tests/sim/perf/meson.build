test_suites += files('branch_filter_test.c')
test_suites += files('event_syntax_test.c')
test_suites += files('events_through_driver_test.c')
