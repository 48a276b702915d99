# The guest kernels of sim/arch are built here, where the manual tells users to find their symbols.
resources += custom_target('guest-kernel',
  input: power_kernel_source,
  output: 'guest-kernel',
  depend_files: power_kernel_layout,
  command: [
    power_cc, '-static', '-no-pie', '-nostdlib', '-mcpu=power8', '-Wa,-mregnames',
    '-I', meson.project_source_root(), '-Wl,--build-id=none,--entry=_text,--discard-all',
    # KERNEL_TEXT and HYPERVISOR_TEXT of layout.h
    '-Wl,-Ttext=0xc000000000000000,--section-start=.hypervisor=0xf00000000000',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
  build_by_default: true,
  install: true,
  install_dir: resource_dir / 'sim/linux/kernel')

resources += custom_target('guest-kernel-x86',
  input: x86_kernel_source,
  output: 'guest-kernel-x86',
  depend_files: x86_kernel_layout,
  command: [
    cc.cmd_array(), '-static', '-no-pie', '-nostdlib',
    '-I', meson.project_source_root(), '-Wl,--build-id=none,--entry=_text,--discard-all',
    '-Wl,-Ttext=0xffffffff81000000', # X86_KERNEL_TEXT of layout.h
    '@INPUT@', '-o', '@OUTPUT@',
  ],
  build_by_default: true,
  install: true,
  install_dir: resource_dir / 'sim/linux/kernel')
