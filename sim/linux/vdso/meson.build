power_vdso = ['LINUX_2.6.15', files('power.S'), power_cc, '-Wl,-soname=linux-vdso64.so.1']
vdso_rules = {
  'ppc64le': power_vdso,
  'ppc64': power_vdso + ['-mbig-endian', '-mabi=elfv1'],
  'x86_64': ['LINUX_2.6', files('x86.S'), cc.cmd_array(), '-Wl,-soname=linux-vdso.so.1'],
}
foreach machine, rule : vdso_rules
  vdso = custom_target(output: ['vdso-@0@.so'.format(machine), machine + '.inc'],
    command: [files('build.sh'), '@OUTPUT@', rule], depend_files: ['layout.h', 'vdso.ld'],
    install: true, install_dir: [resource_dir / 'sim/linux/vdso', false])
  sim_sources += vdso[1]
  resources += vdso
endforeach

sim_sources += files('vdso.c')
