test_suites += files('error_test.c', 'workers_test.c')

subdir('check')

subdir('config')

subdir('driver')

subdir('fixture')

subdir('library')

subdir('linux')

subdir('perf')

subdir('report')
subdir('session')

subdir('sweep')

subdir('symbols')

subdir('cli')

subdir('machine')

subdir('truth')

subdir('calibrate')
