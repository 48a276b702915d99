sim_sources += files('code_map.c', 'elf_file.c', 'names.c', 'symbol_table.c', 'symbols.c', 'unwind_ranges.c')
sim_deps += [dependency('libelf'), dependency('libdw'), dependency('zlib'), cc.find_library('iberty')]
