// What the guest kernel's assembly and the simulator agree on. Only macros, since both read it.
#pragma once

#define KERNEL_TEXT 0xc000000000000000
#define KERNEL_TEXT_SIZE 0x22000
#define KERNEL_DATA 0xc000000000100000 // the parameters below; r2 points here
#define KERNEL_STACK 0xc000000000104000
#define KERNEL_STACK_SIZE 0x4000
#define KERNEL_CALL_DATA 0xc000000000110000
#define KERNEL_SPARE_PAGE 0xc000000000130000 // a page fault clears this in place of the program's page
#define KERNEL_SPARE_PAGE_SIZE 0x10000
#define KERNEL_END (KERNEL_SPARE_PAGE + KERNEL_SPARE_PAGE_SIZE)

// A system call's number, modulo CALL_ROUTINES, chooses lines of the text and of KERNEL_CALL_DATA.
#define CALL_ROUTINES 64
#define CALL_ROUTINE_LINES 16
#define KERNEL_LINE_SIZE 128
#define CALL_NUMBER_GPR 7

// Outside both the kernel's addresses and a program's, as a real hypervisor is.
#define HYPERVISOR_TEXT 0x0000f00000000000
#define HYPERVISOR_TEXT_SIZE 0x1000

// Offsets in the text, as the architecture fixes them.
#define VECTOR_PAGE_FAULT 0x300
#define VECTOR_FAULT 0x700
#define VECTOR_TIMER 0x900
#define VECTOR_SYSTEM_CALL 0xc00
#define VECTOR_PMU 0xf00
#define VECTORS_SIZE 0x1000

// Offsets in the data.
#define PARAMETER_SYSCALL_LOOPS 0
#define PARAMETER_IRQ_OFF_LOOPS 8
#define PARAMETER_HYPERVISOR_LOOPS 16
#define PARAMETER_SYSCALL_LINES 24
#define PARAMETER_FAULT_SIZE 32
#define KERNEL_STATISTICS 128

// A write to one of these SPRs, which no chip uses, has the simulator do that part of the kernel's work.
#define CALL_OUT_SYSTEM_CALL 1000
#define CALL_OUT_TIMER 1001
#define CALL_OUT_PMU 1002

#define MSR_EE 0x8000
