// What we use of Unicorn 2.0.1 beyond its public header. The build accepts no other version, and each
// architecture checks the layout of the registers when it starts.
#pragma once

#include "isa/executor.h"

#include <unicorn/unicorn.h>

// Ours, for when Unicorn stops at an instruction without raising an exception.
#define EXCEPTION_UNKNOWN_INSTRUCTION UINT32_MAX

// Unicorn's public calls lose state (POWER's carry), and a saved context is 80 KB, so we go to the source.
static inline void *unicorn_registers(uc_engine *unicorn)
{
    enum {
        CPU_IN_ENGINE = 0x180,
        REGISTERS_IN_CPU = 0x128
    };
    uint8_t *cpu = *(uint8_t **)((uint8_t *)unicorn + CPU_IN_ENGINE);
    return *(void **)(cpu + REGISTERS_IN_CPU);
}

void tb_invalidate_phys_range_ppc64(uc_engine *unicorn, uint64_t start, uint64_t end);
void tb_invalidate_phys_range_x86_64(uc_engine *unicorn, uint64_t start, uint64_t end);

// POWER's. Also sets the rounding mode; each bit of `fields` selects four bits of the value.
void store_fpscr(void *registers, uint64_t value, uint32_t fields);

// Translations are filed under this address. x86's table of them has 52 bits.
static inline uint64_t translation_address(uint64_t address)
{
    return address & ((1ULL << 52) - 1);
}
