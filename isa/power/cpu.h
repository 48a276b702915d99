// The POWER registers, which are Unicorn's.
#pragma once

#include "isa/unicorn/internals.h"

enum {
    CR_SO = 1,
    CR_EQ = 2,
    CR_GT = 4,
    CR_LT = 8,
    VSCR_NON_JAVA = 1 << 16,
    PRIORITY_SHIFT = 50, // in the PPR
};

static inline CPUPPCState *power_cpu(const struct executor *executor)
{
    return executor->cpu;
}

static inline uint64_t in_guest_order(const struct executor *executor, uint64_t value, uint32_t size)
{
    return executor->isa == ISA_POWER_BIG ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

void power_set_vscr(CPUPPCState *cpu, uint32_t value);
void power_set_fpscr(CPUPPCState *cpu, uint64_t fpscr);

// storage.c: the instructions for reservations and cache blocks.
void power_perform_storage(struct executor *executor, const struct instruction *instruction);
