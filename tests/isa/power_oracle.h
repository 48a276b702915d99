// Where qemu-user cannot judge a POWER instruction.
#pragma once

#include "tests/isa/power_states.h"

struct sweep_case {
    const struct opcode *opcode;
    uint64_t encoding;
    struct power_operands operands;
    struct power_state before;
    struct power_state ours;
    struct power_state theirs;
};

// Copies to `theirs` what the ISA leaves undefined, and what qemu-user is known to get wrong.
void excuse_oracle(struct sweep_case *one);
