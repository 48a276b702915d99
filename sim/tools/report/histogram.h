// Cuts a tally of signed skews into equal bins, leaving out the far tails.
#pragma once

#include "sim/base/tally.h"

enum {
    MAX_BINS = 60
};

struct histogram {
    int64_t low, step; // bin i holds the skews from low + i * step to before low + (i + 1) * step
    size_t bin_count;
    uint64_t bins[MAX_BINS];
    uint64_t below, above; // at most one sample in 200 each
    uint64_t total, tallest;
};

// The tally must not be empty. With `from_zero` the bins reach to a skew of 0.
struct histogram histogram_of(const struct tally *skews, size_t most_bins, bool from_zero);
// The same, in the bins of another.
struct histogram histogram_in_bins(const struct tally *skews, const struct histogram *bins);

// As "3" or "8 to 11". The caller frees it.
char *histogram_label(const struct histogram *histogram, size_t bin);
