// The POWER registers as Unicorn 2.0.1 lays them out.
#pragma once

#include "isa/engine.h"

enum {
    CR_SO = 1,
    CR_EQ = 2,
    CR_GT = 4,
    CR_LT = 8,
    VSCR_NON_JAVA = 1 << 16,
};

union vector {
    float floats[4];
    uint32_t words[4];       // the manual's word 0 is the last of these
    uint64_t doublewords[2]; // and so is its doubleword 0
};

struct power_cpu {
    uint64_t gpr[32];
    uint64_t unused_gpr_high[32];
    uint64_t lr;
    uint64_t ctr;
    uint32_t cr[8];
    uint64_t unused_cfar;
    uint64_t xer; // without the five bits that follow
    uint64_t so;
    uint64_t ov;
    uint64_t ca;
    uint64_t ov32;
    uint64_t ca32;
    uint64_t reserved_address; // Unicorn never sees larx or stcx., so these three are ours to use
    uint64_t reserved_value;
    uint64_t reserved_size;
    uint64_t msr;
    uint8_t unused_mmu[0x890];
    uint64_t spr[1024];
    uint8_t unused_spr_table[0x10000];
    uint32_t vscr; // without SAT
    uint32_t unused_padding;
    union vector vsr[64];
    uint64_t saturated[2];
    uint8_t float_modes[17];
    bool vector_flushes_operands;
    uint8_t more_float_modes[14];
    uint64_t fpscr;
};

static inline struct power_cpu *power_cpu(const struct executor *executor)
{
    return executor->cpu;
}

// corrections.c
struct correction;
const struct correction *power_find_correction(const char *name);
void power_correct(struct power_cpu *cpu, uint32_t word, const struct correction *correction);
void power_set_vscr(struct power_cpu *cpu, uint32_t value);

// storage.c: the instructions for reservations and cache blocks.
void power_perform_storage(struct executor *executor, const struct instruction *instruction,
                           struct record *record);
