test_sources += files('bench.c')
test_suites += files('ibs_driver_test.c', 'kernel_tree_test.c', 'power_driver_test.c', 'power_sample_test.c')
