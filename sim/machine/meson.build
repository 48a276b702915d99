sim_sources += files('control_report.c', 'driver_link.c', 'machine.c', 'region.c', 'run.c', 'tasks.c')
