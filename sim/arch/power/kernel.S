// The guest kernel: the instructions that run, and can be sampled, between a POWER program's own.
// It has registers of its own, so it saves only what one of its own interrupts could spoil.
#include "sim/arch/power/layout.h"

#define FRAME 64
#define SAVED_LR 16

        .abiversion 2

        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

        .macro end name
        .size \name, . - \name
        .endm

        .macro open_frame
        mflr r0
        std r0, SAVED_LR(r1)
        stdu r1, -FRAME(r1)
        .endm

        .macro close_frame
        addi r1, r1, FRAME
        ld r0, SAVED_LR(r1)
        mtlr r0
        .endm

        .macro set_interrupts bits
        li r3, 0
        ori r3, r3, \bits
        mtmsrd r3, 1
        .endm

// Runs a short dependent chain `count` times.
        .macro work count
        cmpdi \count, 0
        beq 2f
        mtctr \count
1:      addi r5, r5, 1
        xor r6, r6, r5
        rotldi r6, r6, 3
        bdnz 1b
2:
        .endm

// An interrupt handler has no branch, so that it leaves nothing in the next sample's branch stack.
        .macro handler name, vector, call_out
        .org \vector
        function \name
        stdu r1, -FRAME(r1)
        std r3, 32(r1)
        ld r3, KERNEL_STATISTICS + \vector / 16(r2)
        addi r3, r3, 1
        std r3, KERNEL_STATISTICS + \vector / 16(r2)
        .ifnb \call_out
        mtspr \call_out, r3
        .endif
        ld r3, 32(r1)
        addi r1, r1, FRAME
        rfid
        end \name
        .endm

        .text
        .globl _text, _stext, _pmusim_text, _etext
_text:
_stext:
_pmusim_text:
        .org VECTOR_PAGE_FAULT
        function data_access_common
        stdu r1, -FRAME(r1)
        bl do_page_fault
        addi r1, r1, FRAME
        rfid
        end data_access_common

        handler program_check_exception, VECTOR_FAULT
        handler timer_interrupt, VECTOR_TIMER, CALL_OUT_TIMER

// The hypervisor is called with interrupts off, so its samples are taken back in the program.
        .org VECTOR_SYSTEM_CALL
        function system_call_common
        stdu r1, -FRAME(r1)
        bl system_call_exception
        bl call_hypervisor
        addi r1, r1, FRAME
        rfid
        end system_call_common

        handler performance_monitor_exception, VECTOR_PMU, CALL_OUT_PMU

        .org VECTORS_SIZE
        function system_call_exception
        open_frame
        set_interrupts MSR_EE
        bl do_system_call
        bl interrupts_off_region
        bl local_irq_enable
        set_interrupts 0
        close_frame
        blr
        end system_call_exception

        function do_system_call
        ld r4, PARAMETER_SYSCALL_LOOPS(r2)
        work r4
        mtspr CALL_OUT_SYSTEM_CALL, r3
        ld r4, PARAMETER_SYSCALL_LINES(r2)
        cmpdi r4, 0
        beqlr
        andi. r8, CALL_NUMBER_GPR, CALL_ROUTINES - 1
        mulli r8, r8, CALL_ROUTINE_LINES * KERNEL_LINE_SIZE
        add r8, r8, r2
        subis r9, r8, (KERNEL_DATA - KERNEL_TEXT) >> 16
        addi r9, r9, system_call_routines - _text
        addis r8, r8, (KERNEL_CALL_DATA - KERNEL_DATA) >> 16
        mtctr r9
        bctr
        end do_system_call

        function interrupts_off_region
        set_interrupts 0
        ld r4, PARAMETER_IRQ_OFF_LOOPS(r2)
        work r4
        blr
        end interrupts_off_region

// A waiting interrupt is taken one instruction after mtmsrd, still inside this function.
        function local_irq_enable
        set_interrupts MSR_EE
        nop
        blr
        end local_irq_enable

        function call_hypervisor
        ld r4, PARAMETER_HYPERVISOR_LOOPS(r2)
        cmpdi r4, 0
        beqlr
        sc 1
        blr
        end call_hypervisor

        function do_page_fault
        open_frame
        set_interrupts MSR_EE
        bl clear_user_page
        set_interrupts 0
        close_frame
        blr
        end do_page_fault

        function clear_user_page
        ld r4, PARAMETER_FAULT_SIZE(r2)
        srdi r4, r4, 10
        mtctr r4
        addis r5, r2, (KERNEL_SPARE_PAGE - KERNEL_DATA) >> 16
1:      .rept 1024 / KERNEL_LINE_SIZE
        dcbz 0, r5
        addi r5, r5, KERNEL_LINE_SIZE
        .endr
        bdnz 1b
        blr
        end clear_user_page

// The work of a call is done natively, so these stand for its place in the caches. They run through r4 lines
// of code, and read as many lines of data from r8 on.
        .org KERNEL_TEXT_SIZE - CALL_ROUTINES * CALL_ROUTINE_LINES * KERNEL_LINE_SIZE
        function system_call_routines
        .rept CALL_ROUTINES * CALL_ROUTINE_LINES
        ld r5, 0(r8)
        addi r8, r8, KERNEL_LINE_SIZE
        addic. r4, r4, -1
        beqlr
        b 1f
        .balign KERNEL_LINE_SIZE
1:
        .endr
        end system_call_routines
_etext:

        .section .hypervisor, "ax"
        function hypervisor_entry
        work r4
        hrfid
        end hypervisor_entry
