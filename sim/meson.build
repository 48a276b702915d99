sim_sources = files('error.c', 'nearest.c', 'resources.c')
sim_deps = [isa_dep, models_dep, traces_dep, dependency('jansson'), cc.find_library('m')]

subdir('config')

subdir('driver')

subdir('linux')

subdir('perf')

subdir('symbols')

sim_dep = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_deps),
  dependencies: sim_deps)
