foreach abi : ['powerpc64le', 'x86_64']
  custom_target(input: 'guests/stacks.cpp', output: 'stacks-' + abi, build_by_default: true,
    command: [find_program(abi + '-linux-gnu-g++'), '-O2', '-fno-reorder-blocks-and-partition', '-U_FORTIFY_SOURCE',
      '-static', '-o', '@OUTPUT@', '@INPUT@'])
endforeach

test_suites += files('call_graph_fault_test.c', 'requested_event_test.c', 'samplers_test.c', 'skew_test.c', 'stall_events_test.c', 'topdown_test.c', 'true_stack_test.c')
