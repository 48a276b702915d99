// The software stage above the driver's branch stacks: it filters by kind and privilege, and fills in types.
#pragma once

#include "sim/driver/module.h"
#include "sim/perf/branch_filter.h"

enum {
    MAX_SAMPLE_BRANCHES = 64
};

struct branch_stage {
    // Returns how many entries it kept.
    size_t (*apply)(const struct branch_stage *stage, const struct driver_branch *branches, size_t count,
                    struct perf_branch_entry kept[MAX_SAMPLE_BRANCHES]);
    branch_filter_function *keeps;
    uint64_t request; // PERF_SAMPLE_BRANCH_* bits, with at least one privilege
    // False if there is no instruction at the address.
    bool (*read_word)(void *context, uint64_t address, uint32_t *word);
    void *context;
};
