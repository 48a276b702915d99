sim_sources += files('driver_link.c', 'machine.c', 'region.c', 'run.c', 'tasks.c')
