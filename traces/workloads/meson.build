# Guest programs. Their bytes must not depend on where the tree is, so debug paths are relative to its root.
workload_flags = [
  '-static', '-no-pie', '-gdwarf-4', '-Wall', '-Wextra', get_option('werror') ? '-Werror' : [], '-Wl,--build-id',
  '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()),
  '-ffile-prefix-map=@0@=.'.format(meson.project_build_root()),
]

workload_isas = {
  'power': {
    'compiler': [power_cc, '-mcpu=power8', '-Wa,-mregnames'],
    'suffix': '',
    'assembly': ['branch-forms', 'calls', 'count-loop', 'memory-mix', 'no-frames', 'pointer-chase', 'system-calls', 'two-tasks', 'uneven-calls'],
  },
  'x86': {
    'compiler': [find_program('gcc'), '-march=x86-64'],
    'suffix': '-x86',
    'assembly': ['branch-forms', 'calls', 'count-loop', 'ibs-loop', 'memory-mix', 'no-frames', 'pointer-chase', 'system-calls'],
  },
}

workload_extra_flags = {
  'sprintf-rand': ['-O2', '-fno-omit-frame-pointer'],
  'no-frames': ['-Wl,--eh-frame-hdr'],
  'branch-forms-x86': [],
  'branch-forms': ['-T', files('power/low.ld')],
}

workloads = []
foreach isa_name, workload_isa : workload_isas
  foreach name : workload_isa['assembly'] + ['sprintf-rand']
    is_assembly = name in workload_isa['assembly']
    source = is_assembly ? isa_name / name + '.S' : name + '.c'
    workloads += custom_target(name + workload_isa['suffix'],
      output: name + workload_isa['suffix'],
      depend_files: [source, 'common.inc', isa_name / 'runtime.inc', 'power/low.ld'],
      command: [
        workload_isa['compiler'], workload_flags, is_assembly ? ['-nostdlib'] : [],
        workload_extra_flags.get(name + workload_isa['suffix'], workload_extra_flags.get(name, [])), meson.current_source_dir() / source, '-o', '@OUTPUT@',
      ],
      build_by_default: true,
      install: true,
      install_dir: resource_dir / 'traces/workloads')
  endforeach
endforeach
resources += workloads
