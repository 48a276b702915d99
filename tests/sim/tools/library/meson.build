test_suites += files('help_test.c', 'install_test.c', 'library_test.c')
