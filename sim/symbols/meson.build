sim_sources += files('code_map.c', 'symbols.c')
sim_deps += [dependency('libelf'), dependency('libdw')]
