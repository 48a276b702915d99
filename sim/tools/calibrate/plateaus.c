// A first guess at the caches, from the plateaus of the pointer chase. The search moves one key at a time,
// and from far away it could take one level for another.
#include "sim/tools/calibrate/calibrate.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_LEVELS = 4,
    MAX_POINTS = 160,
};

static const double DISTINCT = 1.2; // the least ratio between the latencies of two levels

struct curve {
    size_t count;
    double size[MAX_POINTS];
    double level[MAX_POINTS];  // the logarithm of the latency, without translation
    double weight[MAX_POINTS]; // octaves, since the probe crowds its points at each knee
};

struct plateaus {
    size_t ends[MAX_LEVELS];
    double latencies[MAX_LEVELS];
};

static double translation_cost(const struct tlb_config *tlb, double pages)
{
    return (double)tlb->miss_penalty * fmax(0, 1 - (double)tlb->entries / pages);
}

static void make_curve(const struct calibration *calibration, struct curve *curve)
{
    const struct chip_config *chip = &calibration->fitted.chip;
    struct selection chases = select_targets(&calibration->report, "chase/*", false);
    curve->count = chases.count < MAX_POINTS ? chases.count : MAX_POINTS;
    for (size_t i = 0; i < curve->count; i++) {
        const struct target *chase = chases.targets[i];
        double pages = (double)chase->size / (double)chip->memory.page_size;
        double translation = translation_cost(&chip->derat, pages) + translation_cost(&chip->tlb, pages);
        curve->size[i] = (double)chase->size;
        curve->level[i] = log(fmax(chase->figure - translation, chase->figure / 2));
        curve->weight[i] = log2((double)chases.targets[i + 1 < curve->count ? i + 1 : i]->size /
                                (double)chases.targets[i ? i - 1 : 0]->size);
    }
    free(chases.targets);
}

// How far these points are from flat. `latency` receives their mean.
static double roughness(const struct curve *curve, size_t first, size_t end, double *latency)
{
    double weight = 0, sum = 0, squares = 0;
    for (size_t i = first; i < end; i++) {
        weight += curve->weight[i];
        sum += curve->weight[i] * curve->level[i];
        squares += curve->weight[i] * curve->level[i] * curve->level[i];
    }
    *latency = exp(sum / weight);
    return squares - sum * sum / weight;
}

// Cuts the curve into the flattest pieces, by dynamic programming. False if two of them are not distinct.
static bool find_plateaus(const struct curve *curve, size_t levels, struct plateaus *found)
{
    double costs[MAX_LEVELS + 1][MAX_POINTS + 1], unused = 0;
    size_t starts[MAX_LEVELS + 1][MAX_POINTS + 1] = {0};
    for (size_t level = 0; level <= levels; level++)
        for (size_t end = 0; end <= curve->count; end++) {
            costs[level][end] = level || end ? INFINITY : 0;
            for (size_t first = 0; level && first < end; first++) {
                double cost = costs[level - 1][first] + roughness(curve, first, end, &unused);
                if (cost < costs[level][end]) {
                    costs[level][end] = cost;
                    starts[level][end] = first;
                }
            }
        }
    for (size_t level = levels, end = curve->count; level; end = starts[level--][end]) {
        found->ends[level - 1] = end;
        roughness(curve, starts[level][end], end, &found->latencies[level - 1]);
    }
    for (size_t level = 1; level < levels; level++)
        if (!(found->latencies[level] >= DISTINCT * found->latencies[level - 1]))
            return false;
    return true;
}

void guess_caches(struct calibration *calibration)
{
    struct curve curve;
    make_curve(calibration, &curve);
    struct config guess = calibration->fitted;
    struct chip_config *chip = &guess.chip;
    struct cache_config *caches[] = {&chip->l1d, &chip->l2, &chip->l3};
    size_t levels = chip->l3.size ? MAX_LEVELS : MAX_LEVELS - 1;
    struct plateaus plateaus;
    if (curve.count < 2 * levels || !find_plateaus(&curve, levels, &plateaus))
        return;
    for (size_t level = 0; level < levels - 1; level++) {
        caches[level]->size = nearest_size(curve.size[plateaus.ends[level] - 1]);
        // The L1's latency has a probe of its own.
        if (level)
            caches[level]->latency = (uint64_t)fmin(round(plateaus.latencies[level]), 10000);
    }
    chip->memory.latency = (uint64_t)fmin(round(plateaus.latencies[levels - 1]), 10000);
    choose_ways(&calibration->base, &guess);
    if (config_validate(&guess) == 0)
        calibration->fitted = guess;
}
