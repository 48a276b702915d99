call_names = files('abi/call-names.sh')
foreach name, compiler : {'power': [power_cc], 'x86': cc.cmd_array()}
  sim_sources += custom_target(output: name + '_call_names.inc', command: [call_names, compiler], capture: true)
endforeach
subdir('vdso')

sim_sources += files(
  'host_signals.c', 'system.c',
  'abi/abi.c', 'abi/calls.c', 'abi/layouts.c', 'abi/power_features.c', 'abi/power_frame.c', 'abi/traps.c', 'abi/x86_frame.c',
  'files/descriptors.c', 'files/epoll.c', 'files/events.c', 'files/folders.c', 'files/host_files.c',
  'files/locks.c', 'files/machine_files.c', 'files/path_calls.c', 'files/paths.c', 'files/pipes.c', 'files/poll.c', 'files/proc.c',
  'files/signalfd.c', 'files/sockets.c',
  'files/status.c', 'files/terminal.c', 'files/transfer.c', 'files/virtual.c',
  'memory/image.c', 'memory/memory_calls.c', 'memory/program.c', 'memory/space.c', 'memory/stack.c',
  'tasks/clocks.c', 'tasks/futex.c', 'tasks/identity.c', 'tasks/process_calls.c', 'tasks/scheduler.c',
  'tasks/signal_calls.c', 'tasks/signals.c', 'tasks/tasks.c', 'tasks/timers.c', 'tasks/usage.c')
sim_deps += dependency('libelf')
