test_suites += files('call_graph_fault_test.c', 'skew_test.c')
