sim_sources += files('branch_filter.c', 'branch_filter_file.c')
