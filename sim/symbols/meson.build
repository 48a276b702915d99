sim_sources += files('symbols.c')
sim_deps += [dependency('libelf'), dependency('libdw')]
