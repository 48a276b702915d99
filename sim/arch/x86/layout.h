// What the guest kernel's assembly and the simulator agree on. Only macros, since both read it.
#pragma once

#define X86_KERNEL_TEXT 0xffffffff81000000
#define X86_KERNEL_TEXT_SIZE 0x11000
#define X86_KERNEL_DATA 0xffffffff81100000 // the parameters below; rbx points here
#define X86_KERNEL_STACK 0xffffffff81104000
#define X86_KERNEL_STACK_SIZE 0x4000
#define X86_KERNEL_CALL_DATA 0xffffffff81110000
#define X86_KERNEL_END 0xffffffff81120000

// A system call's number, modulo X86_CALL_ROUTINES, chooses lines of the text and of X86_KERNEL_CALL_DATA.
#define X86_CALL_ROUTINES 64
#define X86_CALL_ROUTINE_LINES 16
#define X86_LINE_SIZE 64

// Offsets in the text.
#define X86_ENTRY_SYSTEM_CALL 0x40
#define X86_ENTRY_FAULT 0x80
#define X86_ENTRY_TIMER 0xc0
#define X86_ENTRY_NMI 0x100

// Offsets in the data.
#define X86_SYSCALL_LOOPS 0
#define X86_SYSCALL_LINES 8
#define X86_NMI_COUNT 64

// A write to one of these MSRs, which no chip has, has the simulator do that part of the kernel's work.
#define X86_CALL_OUT_SYSTEM_CALL 0x40001000
#define X86_CALL_OUT_TIMER 0x40001001
#define X86_CALL_OUT_NMI 0x40001002
#define X86_CALL_OUT_SCHEDULE 0x40001003
