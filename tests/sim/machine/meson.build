test_suites += files(
  'branch_stack_test.c', 'counting_test.c', 'determinism_test.c', 'errata_test.c', 'ibs_test.c', 'marked_test.c', 'power_isa_test.c',
  'kernel_work_test.c', 'privilege_test.c', 'sampled_registers_test.c', 'region_test.c', 'sampling_test.c')
