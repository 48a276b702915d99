sim_sources += files(
  'calibrate.c', 'capture.c', 'config_file.c', 'evaluate.c', 'keys.c', 'plateaus.c', 'replay.c', 'report.c',
  'search.c', 'skid.c')
