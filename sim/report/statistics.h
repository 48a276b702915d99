// 95% confidence intervals, and the error of a perfect sampler. All take the samples to be independent.
// Only arithmetic and sqrt() are used, so that every host gives the same digits.
#pragma once

#include "sim/tally.h"

// Both ends are NAN where there are too few samples.
struct interval {
    double low, high;
};

extern const char interval_method[];

struct interval share_interval(double share, double samples);

// Of the mean of a histogram's signed keys, or of their absolute values.
struct interval mean_interval(const struct tally *histogram, bool absolute);

// Of the mean profile_distance() of runs with this many samples.
struct interval distance_interval(const struct tally *sampled, const struct tally *exact, double samples);

// The expected profile_distance() of samples that are drawn at random from the exact profile.
double perfect_distance(const struct tally *exact, uint64_t samples);
