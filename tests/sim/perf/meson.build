test_suites += files('branch_filter_test.c')
test_suites += files('event_syntax_test.c')
test_suites += files('events_through_driver_test.c')
test_suites += files('guest_perf_test.c', 'guest_power_test.c', 'perf_core_test.c')

foreach program, abis : {
  'software': ['powerpc64le', 'powerpc64', 'x86_64'], 'power': ['powerpc64le'], 'ibs': ['x86_64'],
  'core': ['powerpc64le']}
  foreach abi : abis
    custom_target(input: 'guests' / program + '.c', output: program + '-' + abi, depend_files: 'guests/common.h',
      command: [
        find_program(abi + '-linux-gnu-gcc'), '-static', '-no-pie', '-O1', '-Wall', '-D_GNU_SOURCE',
        '-o', '@OUTPUT@', '@INPUT@',
      ],
      build_by_default: true)
  endforeach
endforeach
