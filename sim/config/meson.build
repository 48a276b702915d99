sim_sources += files('config.c', 'cpus.c', 'file.c', 'generations.c', 'parameters.c', 'validate.c', 'values.c')
sim_deps += dependency('inih')
