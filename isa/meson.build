isa_deps = [dependency('capstone'), dependency('threads'), cc.find_library('m'), cc.find_library('Zydis')]

subdir('unicorn')

power_sources = files(
  'power/decode_cache.c',
  'power/decoder.c',
  'power/emulation/access.c',
  'power/emulation/emulation.c',
  'power/emulation/fixed.c',
  'power/emulation/float_arithmetic.c',
  'power/emulation/float_compare.c',
  'power/emulation/float_convert.c',
  'power/emulation/float_move.c',
  'power/emulation/float_status.c',
  'power/emulation/matrix.c',
  'power/emulation/permute.c',
  'power/emulation/real.c',
  'power/emulation/vector.c',
  'power/opcodes_fixed.c',
  'power/opcodes_float.c',
  'power/opcodes_power10.c',
  'power/opcodes_power9.c',
  'power/opcodes_prefixed.c',
  'power/opcodes_refused.c',
  'power/opcodes_vector.c',
  'power/operands.c',
  'power/operations.c',
  'power/power.c',
  'power/storage.c',
  'power/text.c',
  'power/translate.c',
)

x86_sources = files(
  'x86/actions.c',
  'x86/decode_cache.c',
  'x86/decoder.c',
  'x86/disassemble.c',
  'x86/estimates.c',
  'x86/fpu.c',
  'x86/general.c',
  'x86/mnemonics.c',
  'x86/native.c',
  'x86/processor.c',
  'x86/records.c',
  'x86/sha.c',
  'x86/software.c',
  'x86/stubs.c',
  'x86/translate.c',
  'x86/x86.c',
  'x86/x87.c',
  'x86/x87_functions.c',
  'x86/xsave.c',
)

# Each is compiled against the headers of its own target in Unicorn.
architectures = []
foreach target, sources : {'ppc64': power_sources, 'x86_64': x86_sources}
  architectures += static_library('isa-' + target, sources,
    c_args: [target_args[target], '-ffp-contract=off'], # rounding errors are computed exactly
    include_directories: root,
    implicit_include_directories: false,
    dependencies: isa_deps)
endforeach

isa_library = static_library('isa',
  'access.c',
  'code_pages.c',
  'code_space.c',
  'disassemble.c',
  'executor.c',
  'history.c',
  'hooks.c',
  'host/host_ops.c',
  'host/hot_ops.c',
  'host/thunks.S',
  'instructions.c',
  'line_log.c',
  'memory.c',
  'memory_copy.c',
  unicorn_object,
  link_whole: [architectures, unicorn_wrappers],
  include_directories: root,
  dependencies: isa_deps)

isa_dep = declare_dependency(include_directories: root, link_with: isa_library, dependencies: isa_deps)
