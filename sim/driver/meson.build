sim_sources += files('call_site.c', 'callbacks.c', 'driver.c', 'guard.c', 'loader.c', 'names.c',
  'register_names.c')
sim_deps += [dependency('libdw')]

bash = find_program('bash')

# What compiles a module, here and at run time for --kernel. Meson never compiles the shim itself.
recipe_files = files(
  'module.h',
  'scripts/build-module.sh',
  'scripts/cached-module.sh',
  'scripts/extract-tree.sh',
  'shim/core/core.h',
  'shim/core/events.c',
  'shim/core/pmus.c',
  'shim/core/runtime.c',
  'shim/core/sample.c',
  'shim/core/table.c',
  'shim/empty-headers.txt',
  'shim/ibs/addresses.c',
  'shim/ibs/arch.h',
  'shim/ibs/machine.c',
  'shim/kernel/arithmetic.h',
  'shim/kernel/atomic.h',
  'shim/kernel/bits.h',
  'shim/kernel/compiler.h',
  'shim/kernel/cpu.h',
  'shim/kernel/memory.h',
  'shim/kernel/perf_event.h',
  'shim/kernel/printk.h',
  'shim/kernel/sysfs.h',
  'shim/kernel/types.h',
  'shim/power/addresses.c',
  'shim/power/arch.h',
  'shim/power/asm/elf.h',
  'shim/power/asm/ppc-opcode.h',
  'shim/power/asm/reg.h',
  'shim/power/machine.c',
  'shim/power/registers.c',
  'shim/shim.h',
)

linux_source = get_option('linux_source')
if reused_build != ''
  make_linux_tree = [bash, '-ec', 'rm -rf "$1"; cp -r "$0" "$1"', reused_build / 'sim/driver/linux']
elif fs.is_file(linux_source)
  make_linux_tree = [bash, files('scripts/extract-tree.sh', linux_source)]
else
  error('There is no Linux tarball at @0@. Run ./build.sh, or name one with -Dlinux_source=PATH.'
    .format(linux_source))
endif

# The tests copy and edit this tree, and build the kernel's selftests from it.
linux_tree = custom_target('linux', output: 'linux', command: [make_linux_tree, '@OUTPUT@'])

replace_with_copy = [bash, '-ec', 'rm -rf "$0"; mkdir "$0"; cp -r "$@" "$0"', '@OUTPUT@']
installed = {'build_by_default': true, 'install': true, 'install_dir': resource_dir / 'sim/driver'}
here = meson.current_source_dir()

resources += custom_target('recipe', output: 'recipe', depend_files: recipe_files, kwargs: installed,
  command: [replace_with_copy, here / 'module.h', here / 'scripts', here / 'shim'])

resources += custom_target('pmu-events', input: linux_tree, output: 'pmu-events', kwargs: installed,
  command: [replace_with_copy, '@INPUT@/tools/perf/pmu-events/arch/powerpc/.'])

foreach kind : ['power', 'ibs']
  resources += custom_target(kind + '.so', input: linux_tree, output: kind + '.so', kwargs: installed,
    depend_files: recipe_files,
    command: [bash, '-ec', 'bash "$0" "$1" "$2" "$3"; cp "$3/module.so" "$4"',
      files('scripts/build-module.sh'), kind, '@INPUT@', '@PRIVATE_DIR@', '@OUTPUT@'])
endforeach
