test_sources += files('guest.c', 'sweep.c')
test_suites += files('power_sweep_test.c', 'rewind_test.c', 'x86_sweep_test.c')
