// Where the tests of the simulated Linux find their runner and guests, for use in shell commands.
#pragma once

#include "tests/support/test.h"

#define GUESTS "\"$BUILD\"/tests/sim/linux"
#define UNTIMED GUESTS "/untimed"
#define CASES GUESTS "/cases-powerpc64le"

enum {
    ABI_COUNT = 3
};

static const struct {
    const char *name;
    const char *reference; // what runs its programs outside pmusim
} abis[ABI_COUNT] = {
    {"powerpc64le", "qemu-ppc64le -L /usr/powerpc64le-linux-gnu"},
    {"powerpc64", "qemu-ppc64 -L /usr/powerpc64-linux-gnu"},
    {"x86_64", ""},
};
