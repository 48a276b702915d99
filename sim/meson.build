sim_sources = files('base/error.c', 'base/folders.c', 'base/nearest.c', 'base/printable.c', 'base/resources.c',
  'base/spawn.c', 'base/tally.c', 'base/workers.c')
sim_deps = [isa_dep, models_dep, traces_dep, dependency('jansson'), cc.find_library('m')]

subdir('arch')

subdir('tools/calibrate')

subdir('tools/check')

subdir('tools/cli')

subdir('config')

# Before the driver, whose modules take in each PMU's shim.
subdir('pmu')

subdir('driver')

subdir('tools/fixture')

subdir('tools/library')

subdir('linux')

subdir('linux/kernel')

subdir('machine')

subdir('perf')

subdir('tools/report')

subdir('tools/sweep')

subdir('symbols')

subdir('truth')

sim_dep = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_deps),
  dependencies: sim_deps)
