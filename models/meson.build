subdir('pmu/power/event_tables')

systemc = dependency('systemc', include_type: 'system')

models_sources = files(
  'pmu/amd_ibs/control_bits.c', 'pmu/amd_ibs/ibs_fetch.cpp', 'pmu/amd_ibs/ibs_op.cpp', 'pmu/amd_ibs/ibs_unit.cpp',
  'bus/register_unit.cpp',
  'chip.cpp', 'control_bits.c',
  'core/coherence.cpp', 'core/core.cpp', 'core/memory_system.cpp', 'core/operation_timing.cpp', 'core/pipeline.cpp',
  'core/predictor.cpp', 'core/retiming.cpp', 'core/stages.cpp',
  'monitor.cpp', 'pmus.cpp',
  'pmu/amd_core/control_bits.c', 'pmu/amd_core/counters.cpp', 'pmu/amd_core/events.c', 'pmu/amd_core/lbr.cpp',
  'pmu/power/bhrb.cpp', 'pmu/power/control_bits.c', 'pmu/power/counter_unit.cpp', 'pmu/power/generation.c', 'pmu/power/power_pmu.cpp',
  'pmu/power/sampling_unit.cpp',
  'simulation.cpp', 'stalls.cpp', 'stream.cpp', 'waveform.cpp',
)

models_dep = declare_dependency(include_directories: root,
  link_with: static_library('models', models_sources, power_event_sources,
    include_directories: root, dependencies: systemc))
