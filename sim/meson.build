sim_sources = files('error.c', 'nearest.c', 'printable.c', 'resources.c', 'tally.c', 'workers.c')
sim_deps = [isa_dep, models_dep, traces_dep, dependency('jansson'), cc.find_library('m')]

subdir('arch')

subdir('calibrate')

subdir('check')

subdir('cli')

subdir('config')

# Before the driver, whose modules take in each PMU's shim.
subdir('pmu')

subdir('driver')

subdir('fixture')

subdir('library')

subdir('linux')

subdir('linux/kernel')

subdir('machine')

subdir('perf')

subdir('report')

subdir('session')

subdir('sweep')

subdir('symbols')

subdir('truth')

sim_dep = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_deps),
  dependencies: sim_deps)
