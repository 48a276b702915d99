sim_sources += files('arch.c', 'exception.c', 'user_stack.c')
sim_sources += files('power/event_branches.c', 'power/kernel_image.c', 'power/power.c', 'power/user_registers.c')
sim_sources += files('x86/kernel_image.c', 'x86/x86.c')

power_kernel_source = files('power/kernel.S')
power_kernel_layout = files('power/layout.h')
x86_kernel_source = files('x86/kernel.S')
x86_kernel_layout = files('x86/layout.h')
