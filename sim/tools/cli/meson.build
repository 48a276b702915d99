cli_sources = files('list.c', 'main.c', 'options.c', 'outputs.c', 'record.c', 'run.c', 'skew.c', 'stat.c')

cli_sources += files('analysis_options.c', 'calibrate.c')
cli_sources += files('check.c')
cli_sources += files('file_options.c', 'fixture.c')
cli_sources += files('sweep.c')
cli_sources += files('parse_recipe.c')

program_source = files('program.c')
manual_script = find_program('help/manual.sh')
manual_template = files('help/pmusim.1.in')
install_data('help/completion.bash', rename: 'pmusim',
  install_dir: get_option('datadir') / 'bash-completion/completions')
