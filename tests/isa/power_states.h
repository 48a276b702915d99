// Random encodings and register states for the sweeps of POWER instructions. They use lrand48's seed.
#pragma once

#include "isa/power/decoder.h"
#include "isa/power/emulation/real.h"

enum {
    WINDOW_SIZE = 128
};

struct power_state {
    uint64_t vsr[64][2]; // doubleword 0 first
    uint64_t gpr[32];
    uint64_t cr;
    uint64_t xer;
    uint64_t fpscr;
    uint64_t vscr;
    uint64_t pc;
    uint64_t window; // the address of `memory`
    uint8_t memory[WINDOW_SIZE];
};

uint64_t with_field(uint64_t encoding, uint32_t first, uint32_t last, uint32_t value);

// Any valid form. One in three has a source that is also its target.
uint64_t random_encoding(const struct opcode *opcode);

// Mostly with operands of the type that the instruction wants, and with no exception enabled.
void random_state(const struct opcode *opcode, struct power_state *state);

// These leave out the window unless its address is set.
void load_state(struct executor *executor, const struct power_state *state);
void save_state(struct executor *executor, struct power_state *state);
