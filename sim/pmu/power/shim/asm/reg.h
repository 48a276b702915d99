// The tree's own register definitions, with every access sent to the simulated CPU.
#pragma once

#include <asm/cputable.h>
#include <asm/feature-fixups.h>

// The header binds a global variable to r1, which the host lacks.
#define register extern
#include_next <asm/reg.h>
#undef register

extern unsigned long shim_msr_hv;
unsigned long shim_read_spr(unsigned int number);
void shim_write_spr(unsigned int number, unsigned long value);

#undef mfspr
#undef mtspr
#undef mfmsr
#define mfspr(number) shim_read_spr(number)
#define mtspr(number, value) shim_write_spr(number, (unsigned long)(value))
#define mfmsr() (MSR_SF | MSR_ME | MSR_IR | MSR_DR | MSR_RI | shim_msr_hv)

// The driver also has POWER instructions in inline assembly. These assembler macros turn each one into a
// call to registers.c, with its operands in memory.
__asm__(".macro mtspr number, source\n"
        "    movq \\number, shim_operand_number(%rip)\n"
        "    movq \\source, shim_operand_value(%rip)\n"
        "    call shim_execute_mtspr\n"
        ".endm\n"
        ".macro mfspr target, number\n"
        "    movq \\number, shim_operand_number(%rip)\n"
        "    call shim_execute_mfspr\n"
        "    movq shim_operand_value(%rip), \\target\n"
        ".endm\n"
        ".macro clrbhrb\n"
        "    call shim_execute_clrbhrb\n"
        ".endm\n"
        ".macro isync\n"
        ".endm\n"
        ".macro sync\n"
        ".endm\n");
