executable('untimed', 'untimed.c', dependencies: sim_dep)

cases_sources = files(
  'guests/main.c', 'guests/files.c', 'guests/memory.c', 'guests/runtimes.c', 'guests/signals.c',
  'guests/simulated.c', 'guests/tasks.c')
foreach abi : ['powerpc64le', 'powerpc64', 'x86_64']
  guest_cc = [find_program(abi + '-linux-gnu-gcc'), '-O1', '-Wall', '-D_GNU_SOURCE', '-o', '@OUTPUT@', '@INPUT@']
  guest_cxx = [find_program(abi + '-linux-gnu-g++'), '-O1', '-o', '@OUTPUT@', '@INPUT@']
  guests = {
    'cases-' + abi: [cases_sources, guest_cc + ['-fPIE', '-pie', '-lm']],
    'plugin-' + abi: ['guests/plugin.c', guest_cc + ['-fPIC', '-shared']],
    'exceptions-' + abi: [
      'guests/exceptions.cpp', guest_cxx + ['-Wl,-rpath,$ORIGIN', '-DPLUGIN="plugin-@0@"'.format(abi)]],
    'static-' + abi: [cases_sources, guest_cc + ['-static', '-lm']],
  }
  foreach name, recipe : guests
    custom_target(input: recipe[0], output: name, command: recipe[1], depend_files: 'guests/cases.h',
      build_by_default: true)
  endforeach
endforeach

test_suites += files('linux_abi_test.c', 'linux_machine_test.c', 'linux_runtime_test.c')
