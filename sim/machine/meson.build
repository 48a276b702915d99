sim_sources += files('control_report.c', 'driver_link.c', 'guest_events.c', 'machine.c', 'program.c', 'region.c',
  'run.c', 'tasks.c', 'turns.c')
