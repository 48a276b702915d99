// Random command-line options that pmusim must accept.
#pragma once

#include "sim/config/config.h"
#include "tests/properties/dice.h"

struct random_machine {
    const char *options; // --cpu, --seed and --set
    struct config config;
};

// Changes some parameters, often to an end of their range; but none whose name starts with one of `fixed`,
// a list that ends with NULL. The result lives until the test ends.
const struct random_machine *random_machine(const char *cpu, const char *const *fixed);

// One of the chip's modelled events, with a modifier or none.
const char *random_power_event(const struct random_machine *machine);

// Events, their periods, and what each sample holds.
const char *random_sampling(const struct random_machine *machine);
