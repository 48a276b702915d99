// Runs many instructions over the same awkward operands, here and under an oracle.
#pragma once

#include "tests/isa/guest.h"

#include <stdio.h>

enum {
    SWEEP_CASES = 768
};

struct sweep_input {
    uint64_t vectors[4][2]; // less significant half first
    uint64_t integers[5];
    uint64_t random[2];
    uint64_t extended_exponents; // two of 16 bits, to go with the first two integers as x87 numbers
};

struct sweep_output {
    uint64_t vectors[2][2];
    uint64_t integers[3];
    uint64_t condition;
    uint64_t carries;
    uint64_t float_status;
    uint64_t vector_status;
    uint64_t memory;
};

struct sweep {
    struct sweep_input inputs[SWEEP_CASES];
    struct sweep_output *ours;
    struct sweep_output *theirs;
    bool *refused; // for each output
};

// `source` reads `inputs`, puts `count` outputs at DATA, and writes them to standard output.
// `cursor` is the register that points to the output being made.
void run_sweep(struct sweep *sweep, enum isa isa, const char *source, size_t count, uint32_t cursor);
void finish_sweep(struct sweep *sweep);
void print_case(const struct sweep *sweep, size_t index);
