test_suites += files('host_files_test.c')
test_suites += files('listed_events_test.c', 'refusals_test.c')
