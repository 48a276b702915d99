sim_sources += files('catalog.c', 'event_meaning.c', 'table.c')

pmu_shim_files = []
driver_kinds = []
subdir('amd_core')
subdir('amd_ibs')
subdir('power')
