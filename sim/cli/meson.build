cli_sources = files('list.c', 'list_events.c', 'main.c', 'options.c', 'outputs.c', 'record.c', 'run.c', 'skew.c', 'stat.c')

cli_sources += files('check.c')
cli_sources += files('fixture.c')
cli_sources += files('sweep.c')
