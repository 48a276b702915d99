sim_sources += files('delivery.c', 'events.c', 'sample_attr.c', 'sampled_registers.c', 'session.c')
sim_sources += files('call_graph.c', 'host_files.c', 'progress.c')
