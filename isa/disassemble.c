#include "isa/x86/disassemble.h"
#include "isa/power/power.h"

#include <capstone/capstone.h>
#include <stdio.h>

static uint32_t disassemble_with_capstone(enum isa isa, uint64_t address, const uint8_t *bytes, size_t size,
                                          char *text, size_t text_size)
{
    csh capstone;
    cs_insn *instruction;
    uint32_t length = 0;
    if (cs_open(CS_ARCH_PPC, CS_MODE_64 | (isa == ISA_POWER_BIG ? CS_MODE_BIG_ENDIAN : 0), &capstone))
        return 0;
    if (cs_disasm(capstone, bytes, size, address, 1, &instruction)) {
        snprintf(text, text_size, "%s%s%s", instruction->mnemonic, instruction->op_str[0] ? " " : "",
                 instruction->op_str);
        length = instruction->size;
        cs_free(instruction, 1);
    }
    cs_close(&capstone);
    return length;
}

uint32_t disassemble(enum isa isa, uint64_t address, const uint8_t *bytes, size_t size, char *text,
                     size_t text_size)
{
    if (isa == ISA_X86_64)
        return x86_disassemble(address, bytes, size, text, text_size);
    uint32_t length = power_disassemble(isa, address, bytes, size, false, text, text_size);
    if (!length)
        length = disassemble_with_capstone(isa, address, bytes, size, text, text_size);
    return length ? length : power_disassemble(isa, address, bytes, size, true, text, text_size);
}
