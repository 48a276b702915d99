// The lines of PMU code in which two trees differ, and whether the check reached them.
#pragma once

#include "sim/tools/check/coverage.h"

enum gap_reason {
    GAP_NONE,
    GAP_NOT_COMPILED,
    GAP_NEVER_RAN,
};

// Neighbouring changed lines that were not judged.
struct gap {
    char *path;
    size_t first, last;
    bool removed; // the numbers are then the baseline's
    enum gap_reason reason;
};

struct changes {
    size_t lines, unjudged; // added, and removed with nothing in their place; without comments and spacing
    struct gap *gaps;
    size_t gap_count;
};

struct judged_tree {
    const char *folder;
    const struct coverage *coverage;
};

int32_t changes_find(struct changes *changes, struct judged_tree baseline, struct judged_tree tree);
void changes_free(struct changes *changes);
