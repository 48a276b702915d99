// What the guest kernel's assembly and the simulator agree on. Only macros, since both read it.
#pragma once

#define KERNEL_TEXT 0xc000000000000000
#define KERNEL_TEXT_SIZE 0x2000
#define KERNEL_DATA 0xc000000000100000 // the parameters below; r2 points here
#define KERNEL_STACK 0xc000000000104000
#define KERNEL_STACK_SIZE 0x4000

// Outside both the kernel's addresses and a program's, as a real hypervisor is.
#define HYPERVISOR_TEXT 0x0000f00000000000
#define HYPERVISOR_TEXT_SIZE 0x1000

// Offsets in the text, as the architecture fixes them.
#define VECTOR_FAULT 0x700
#define VECTOR_TIMER 0x900
#define VECTOR_SYSTEM_CALL 0xc00
#define VECTOR_PMU 0xf00
#define VECTORS_SIZE 0x1000

// Offsets in the data.
#define PARAMETER_SYSCALL_LOOPS 0
#define PARAMETER_IRQ_OFF_LOOPS 8
#define PARAMETER_HYPERVISOR_LOOPS 16
#define KERNEL_STATISTICS 128

// A write to one of these SPRs, which no chip uses, has the simulator do that part of the kernel's work.
#define CALL_OUT_SYSTEM_CALL 1000
#define CALL_OUT_TIMER 1001
#define CALL_OUT_PMU 1002

#define MSR_EE 0x8000
