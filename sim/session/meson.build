sim_sources += files('delivery.c', 'events.c', 'sample_attr.c', 'session.c')
