sim_sources += files('attr.c', 'descriptor.c', 'events.c', 'open.c', 'records.c', 'ring.c', 'sysfs.c', 'tasks.c')
