sim_sources += files('delivery.c', 'events.c', 'sample_attr.c', 'sampled_registers.c', 'session.c')
