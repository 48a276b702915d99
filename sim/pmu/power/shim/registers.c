// The driver's way to the special registers and the branch history buffer.
#include "core/core.h"

enum {
    BHRB_ENTRIES = 32
};

unsigned long shim_read_spr(unsigned int number)
{
    return number == SPRN_PVR ? shim_machine.pvr : shim_host.read_register(shim_host.context, number);
}

void shim_write_spr(unsigned int number, unsigned long value)
{
    shim_host.write_register(shim_host.context, number, value);
}

// Linux has this in assembly, as a table of mfbhrbe instructions.
unsigned long read_bhrb(int index)
{
    return (unsigned int)index < BHRB_ENTRIES ? shim_host.read_bhrb(shim_host.context, index) : 0;
}

// The compiler does not know that the inline assembly in asm/reg.h makes calls, so these keep every register
// and align the stack for themselves.
#define CALLED_FROM_ASSEMBLY __attribute__((no_caller_saved_registers, force_align_arg_pointer))

u64 shim_operand_number, shim_operand_value;

CALLED_FROM_ASSEMBLY void shim_execute_mtspr(void)
{
    shim_write_spr(shim_operand_number, shim_operand_value);
}

CALLED_FROM_ASSEMBLY void shim_execute_mfspr(void)
{
    shim_operand_value = shim_read_spr(shim_operand_number);
}

CALLED_FROM_ASSEMBLY void shim_execute_clrbhrb(void)
{
    shim_host.clear_bhrb(shim_host.context);
}
