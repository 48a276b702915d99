fuzz_targets = files('config.c', 'events.c', 'loader.c', 'manifest.c', 'perf_data.c', 'points.c', 'symbols.c')
fuzz_support = files('fuzz.c')

# Every build compiles the targets, so that they keep up with the code. Only run.sh's build links them.
static_library('fuzz-targets', fuzz_targets, fuzz_support, dependencies: sim_dep)
