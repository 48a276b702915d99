// The POWER registers, which are Unicorn's.
#pragma once

#include "isa/unicorn/internals.h"

enum {
    CR_SO = 1,
    CR_EQ = 2,
    CR_GT = 4,
    CR_LT = 8,
    VSCR_NON_JAVA = 1 << 16,
};

static inline CPUPPCState *power_cpu(const struct executor *executor)
{
    return executor->cpu;
}

// corrections.c
struct correction;
const struct correction *power_find_correction(const char *name);
void power_correct(CPUPPCState *cpu, uint32_t word, const struct correction *correction);
void power_set_vscr(CPUPPCState *cpu, uint32_t value);

// storage.c: the instructions for reservations and cache blocks.
void power_perform_storage(struct executor *executor, const struct instruction *instruction,
                           struct record *record);
