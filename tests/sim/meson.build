test_suites += files('error_test.c')

subdir('config')

subdir('driver')

subdir('linux')

subdir('perf')

subdir('symbols')
