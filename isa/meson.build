# unicorn/ reaches inside the library, so it must be this version.
unicorn = dependency('unicorn', version: '==2.0.1')
unicorn_headers = unicorn.partial_dependency(compile_args: true, includes: true)
isa_deps = [unicorn_headers, dependency('capstone'), dependency('threads'), cc.find_library('m')]

unicorn_stand_ins = static_library('unicorn-stand-ins',
  'unicorn/direct_access.c',
  'unicorn/jumps.c',
  'unicorn/memory_calls.c',
  'unicorn/nan_rules.c',
  'unicorn/translation.c',
  include_directories: root,
  dependencies: isa_deps,
  override_options: ['b_lto=false'])

unicorn_object = custom_target('unicorn',
  output: 'unicorn.o',
  command: [
    find_program('unicorn/extract.sh'),
    files(unicorn.get_variable(pkgconfig: 'libdir') / 'libunicorn.a'),
    '@OUTPUT@',
    unicorn_stand_ins,
  ])

isa_library = static_library('isa',
  'access.c',
  'disassemble.c',
  'executor.c',
  'history.c',
  'hooks.c',
  'instructions.c',
  'memory.c',
  'power/corrections.c',
  'power/decoder.c',
  'power/opcodes_fixed.c',
  'power/opcodes_float.c',
  'power/opcodes_refused.c',
  'power/opcodes_vector.c',
  'power/operations.c',
  'power/power.c',
  'power/storage.c',
  'x86/decoder.c',
  'x86/emulation.c',
  'x86/mnemonics.c',
  'x86/x86.c',
  'x86/x87.c',
  unicorn_object,
  link_whole: unicorn_stand_ins,
  include_directories: root,
  dependencies: isa_deps)

isa_dep = declare_dependency(include_directories: root, link_with: isa_library, dependencies: isa_deps)
