// Compares samples with their truth: how far each source of an address lies from the trigger, and how far
// the profile that it gives lies from the exact one.
#pragma once

#include "sim/truth/analysis.h"

enum skew_source_kind {
    SOURCE_REPORTED,
    SOURCE_SIAR,
    SOURCE_NIP,
    SOURCE_SAMPLERS, // the first of sampler_table[]
    SOURCE_COUNT = SOURCE_SAMPLERS + MAX_SAMPLERS
};

struct skew_source {
    uint64_t samples; // those for which the source has an address
    uint64_t exact, wrong_function;
    unsigned __int128 squared_periods;
    uint64_t with_data, own_data; // samples with a data address, and those where it is this instruction's
    struct tally instructions, cycles; // by signed skew, as an int64_t
    struct tally profile;              // by location, weighted by period
    struct tally chains;               // by the address's function, and that of the chain's second entry
};

enum {
    MAX_BATCHES = 24
};

// Consecutive samples. Near ones depend on each other, so the intervals come from how whole batches differ.
struct skew_batch {
    uint64_t samples;
    struct skew_source sources[SOURCE_COUNT];
    struct tally_list exact; // what the exact profile gained meanwhile, once it is closed
};

// Zero it, and set the first three.
struct skew {
    struct truth *truth;
    const struct truth_event *event;
    double rare_skew; // how far the model's noise can move the odd sample, whether or not it has in this run
    uint64_t samples;
    uint64_t unexplained; // samples without an overflow, or naming neither SIAR nor NIP
    struct skew_source sources[SOURCE_COUNT];
    struct tally triggers; // the profile that samples without any skew would give

    // When all are full, neighbours merge and `batch_size` doubles. The last is open.
    struct skew_batch batches[MAX_BATCHES];
    size_t closed_batches;
    uint64_t batch_size;
    uint64_t last_window;
    struct tally batched; // the exact profile when the open batch began
};

struct skew_sample {
    const struct sample_truth *truth;
    const struct truth_point *reported;
    uint64_t period;
    uint64_t data_address; // 0 or all ones if there is none
    const uint64_t *chain;
    size_t chain_length;
    uint64_t window; // of --every, from 1; or 0
};

// Call while the sample's process is the code map's selected one.
void skew_add(struct skew *skew, const struct skew_sample *sample);
void skew_add_from_sampler(struct skew *skew, const struct sampler_sample *sample);
void skew_free(struct skew *skew);

static inline size_t skew_batch_count(const struct skew *skew)
{
    return skew->closed_batches + (skew->samples > skew->unexplained);
}

// The open batch's part of the exact profile. The caller frees the entries.
struct tally_list skew_open_batch_exact(const struct skew *skew);

struct skew_figures {
    double mean, mean_absolute;
};

struct skew_figures skew_figures(const struct tally *histogram);

// How many samples of equal weight would give as steady a profile. Under -F it is fewer than there are.
double skew_effective_samples(const struct skew_source *source);

// Half the summed absolute difference between the shares in two profiles.
double profile_distance(const struct tally *sampled, const struct tally *exact);
// The caller frees the result with tally_free().
struct tally profile_by_function(const struct code_map *code, const struct tally *profile);

// The pairs of source->chains that cannot happen. The caller frees the result.
struct tally skew_impossible_chains(const struct skew *skew, const struct skew_source *source);

// NULL for a kind that no sampler has.
const char *skew_source_name(enum skew_source_kind kind);
