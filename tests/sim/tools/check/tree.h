// Scratch copies of the built-in Linux tree, changed by sed.
#pragma once

#include "tests/support/pmusim.h"

struct edit {
    const char *file;     // its name alone
    const char *function; // or NULL for the whole file
    const char *script;
};

#define CORE "core-book3s.c"
#define ISA207 "isa207-common.c"
#define IBS "ibs.c"

// Changes ./tree, which it first makes if need be. The edit must change something.
void edit_tree(struct edit edit);

struct fault {
    struct edit edit;
    const char *cpu, *scenario;
    const char *message;
};

// The scenario must fail on ./tree with the fault's message.
void assert_found(const struct fault *fault);
