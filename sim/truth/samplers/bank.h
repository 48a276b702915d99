// Runs the chosen samplers over one CPU's stream. They take one sample at a random event of every period, so
// they cannot keep step with a loop.
#pragma once

#include "sim/truth/attribution.h"
#include "sim/truth/samplers/sampler.h"

struct sampler_sample {
    size_t sampler; // in sampler_table[]
    struct commit trigger, picked;
    uint64_t due_cycle, period;
};

// Zero it, and set the first group.
struct sampler_bank {
    uint32_t chosen; // a bit for each of sampler_table[]
    uint64_t period; // may be changed during the run
    uint64_t seed;
    void (*deliver)(void *context, const struct sampler_sample *sample);
    void *context;

    uint64_t periods_begun, current_period;
    uint64_t until_due, after_due; // events of the current period
    struct open_sample *open;
    size_t open_count, open_capacity;
};

// `events` of the span belong to the profile: all of its `choice`, or none.
void sampler_bank_watch(struct sampler_bank *bank, const struct commit_span *commits,
                        struct signal_choice choice, uint64_t events, enum attribution attribution);
// The span is that of an interrupt, which flushes all that are in flight.
void sampler_bank_flush(struct sampler_bank *bank, const struct span *span, enum attribution attribution);
void sampler_bank_free(struct sampler_bank *bank);
