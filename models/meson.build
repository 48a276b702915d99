systemc = dependency('systemc', include_type: 'system')

models_sources = files(
  'bus/register_unit.cpp',
  'chip.cpp', 'control_bits.c',
  'core/backlog.cpp', 'core/coherence.cpp', 'core/completion.cpp', 'core/core.cpp', 'core/memory_preview.cpp', 'core/memory_system.cpp',
  'core/operation_timing.cpp', 'core/outcome_tables.cpp', 'core/packed_slot.cpp', 'core/path.cpp',
  'core/pipeline.cpp', 'core/predictor.cpp', 'core/replay.cpp', 'core/replayed_accesses.cpp',
  'core/retiming.cpp', 'core/segments.cpp', 'core/snapshots.cpp',
  'core/stages.cpp', 'core/trained_words.cpp', 'core/warming.cpp',
  'monitor.cpp', 'pmus.cpp',
  'simulation.cpp', 'stalls.cpp', 'stream.cpp', 'waveform.cpp',
)

pmus = []
foreach line : fs.read('pmu_table.h').split('\n')
  if line.strip().startswith('PMU(')
    pmus += line.split('(')[1].split(',')[0]
    subdir('pmu' / pmus[-1])
  endif
endforeach

models_dep = declare_dependency(include_directories: root,
  link_with: static_library('models', models_sources,
    cpp_args: '-fno-semantic-interposition', # or no member function would be inlined
    include_directories: root, dependencies: systemc))
