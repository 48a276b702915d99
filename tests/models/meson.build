test_suites += files('power/bhrb_test.c', 'power/power_events_test.c')
test_suites += files('chip_test.c', 'control_bits_test.c', 'ibs_unit_test.c', 'timing_test.c')
test_sources += files('bare_chip.c')
