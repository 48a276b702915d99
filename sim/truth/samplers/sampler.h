// A way of choosing the instruction that a sample names. These are analysis only: they cause no interrupt,
// and reach no perf.data.
#pragma once

#include "sim/truth/commit.h"

// What a sampler knows of a sample that is due.
struct sampler_view {
    struct moment due;
    struct commit last; // the last instruction to complete before then
    bool flushing;      // the window was then empty because of that one

    struct code_map *code;
    const struct span *span; // the one that holds `due`, and then each later one in turn
};

struct sampler {
    const char *name, *meaning;
    // False to be asked again with the next span. An interrupt ends that: its span has all that were
    // dispatched complete.
    bool (*pick)(const struct sampler_view *view, struct commit *picked);
};

enum {
    MAX_SAMPLERS = 8
};

extern const struct sampler tip_sampler, next_commit_sampler, last_commit_sampler, dispatch_sampler;

// Ends with NULL.
extern const struct sampler *const sampler_table[MAX_SAMPLERS + 1];

static inline struct moment completion_of(const struct span *span, uint64_t seq)
{
    return (struct moment){span_slot(span, seq)->complete, seq + 1};
}
