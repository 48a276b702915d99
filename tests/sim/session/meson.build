# The linker gives a static x86-64 program's PLT no call frame information.
foreach abi, linking : {'powerpc64le': '-static', 'powerpc64': '-static', 'x86_64': '-pie'}
  custom_target(input: 'guests/frameless.c', output: 'frameless-' + abi, build_by_default: true,
    command: [find_program(abi + '-linux-gnu-gcc'), '-O2', '-fomit-frame-pointer', '-fasynchronous-unwind-tables',
      linking, '-Wl,--eh-frame-hdr', '-o', '@OUTPUT@', '@INPUT@'])
endforeach

test_suites += files('clocks_test.c', 'file_forms_test.c', 'stack_dump_test.c')
