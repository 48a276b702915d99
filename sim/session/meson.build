sim_sources += files('delivery.c', 'events.c', 'sample_attr.c', 'sampled_registers.c', 'session.c')
sim_sources += files('host_files.c', 'progress.c')
