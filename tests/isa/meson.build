test_sources += files('guest.c')
test_suites += files('rewind_test.c')
