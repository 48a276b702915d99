test_suites += files('base/error_test.c', 'base/tally_test.c', 'base/workers_test.c')

subdir('tools/check')

subdir('config')

subdir('driver')

subdir('tools/fixture')

subdir('tools/library')

subdir('linux')

subdir('perf')

subdir('tools/report')

subdir('tools/sweep')

subdir('symbols')

subdir('tools/cli')

subdir('machine')

subdir('truth')

subdir('tools/calibrate')
