traces_sources = files(
  'ibs_sample.c',
  'kanata.c',
  'output_file.c',
  'perf_data_compressor.c',
  'perf_data_features.c',
  'perf_data_reader.c',
  'perf_data_writer.c',
  'perf_record_decode.c',
  'perf_record_encode.c',
  'perf_swap.c',
)

zstd = dependency('libzstd')

traces_dep = declare_dependency(
  link_with: static_library('traces', traces_sources, include_directories: root, dependencies: zstd),
  dependencies: zstd,
  include_directories: root)

subdir('workloads')
subdir('probes')
