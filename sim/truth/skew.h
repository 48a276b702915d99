// Compares samples with their truth: how far each source of an address lies from the trigger, and how far
// the profile that it gives lies from the exact one.
#pragma once

#include "sim/truth/truth.h"

enum skew_source_kind {
    SOURCE_REPORTED,
    SOURCE_SIAR,
    SOURCE_NIP,
    SOURCE_COUNT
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

// Zero it, and set the first two.
struct skew {
    struct truth *truth;
    const struct truth_event *event;
    uint64_t samples;
    uint64_t unexplained; // samples without an overflow, or naming neither SIAR nor NIP
    struct skew_source sources[SOURCE_COUNT];
};

struct skew_sample {
    const struct sample_truth *truth;
    const struct truth_point *reported;
    uint64_t period;
    uint64_t data_address; // 0 or all ones if there is none
    const uint64_t *chain;
    size_t chain_length;
};

// Call while the sample's process is the code map's selected one.
void skew_add(struct skew *skew, const struct skew_sample *sample);
void skew_free(struct skew *skew);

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

const char *skew_source_name(enum skew_source_kind kind);
