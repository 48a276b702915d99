#include "sim/report/statistics.h"

#include "sim/truth/skew.h"

#include <math.h>
#include <stdlib.h>

enum {
    ENOUGH_FOR_NORMAL = 30
};

static const double z = 1.959963984540054; // 95% of a normal distribution lies within this many deviations
static const struct interval no_interval = {NAN, NAN};

const char interval_method[] =
    "Shares have Wilson's interval. Means have the normal interval. A profile error has the normal interval "
    "for the mean error of runs with as many samples, with the variance found by leaving out one sample at a "
    "time. The last two need 30 samples. All assume independent samples: a period that resonates with a loop "
    "breaks that, and they may then be far too narrow. They cover sampling noise, not errors of the model.";

struct interval share_interval(double share, double samples)
{
    if (!(samples > 0) || isnan(share))
        return no_interval;
    double pull = z * z / samples;
    double middle = (share + pull / 2) / (1 + pull);
    double reach = z * sqrt((share * (1 - share) + pull / 4) / samples) / (1 + pull);
    return (struct interval){share > 0 ? middle - reach : 0, share < 1 ? middle + reach : 1};
}

struct interval mean_interval(const struct tally *histogram, bool absolute)
{
    double samples = (double)tally_total(histogram);
    if (samples < ENOUGH_FOR_NORMAL)
        return no_interval;
    struct skew_figures figures = skew_figures(histogram);
    double mean = absolute ? figures.mean_absolute : figures.mean;
    double squares = 0;
    TALLY_FOR_EACH (entry, histogram) {
        double value = (double)(int64_t)entry->key;
        double deviation = (absolute ? fabs(value) : value) - mean;
        squares += deviation * deviation * (double)entry->count;
    }
    double reach = z * sqrt(squares / (samples - 1) / samples);
    return (struct interval){absolute ? fmax(mean - reach, 0) : mean - reach, mean + reach};
}

struct interval distance_interval(const struct tally *sampled, const struct tally *exact, double samples)
{
    double distance = profile_distance(sampled, exact);
    if (!(samples >= ENOUGH_FOR_NORMAL) || isnan(distance))
        return no_interval;
    double sampled_total = (double)tally_total(sampled);
    double exact_total = (double)tally_total(exact);
    // Two made-up samples at each extreme keep the interval from vanishing when all the real ones agree.
    double count = samples + 4;
    double sum = 2;
    double squares = 2;
    struct tally_entry *sorted = tally_sorted(sampled);
    for (const struct tally_entry *entry = sorted; entry < sorted + sampled->size; entry++) {
        double got = samples * (double)entry->count / sampled_total;
        double due = samples * (double)tally_get(exact, entry->key, entry->subkey) / exact_total;
        // How much of a sample the two profiles would cease to share, were one of these left out.
        double loss = fmin(fmax(due - (got - 1), 0), 1);
        sum += got * loss;
        squares += got * loss * loss;
    }
    free(sorted);
    double reach = z * sqrt((squares - sum * sum / count) / count / count);
    return (struct interval){fmax(distance - reach, 0), fmin(distance + reach, 1)};
}

// The mean absolute deviation of a binomial count. Its terms are summed outwards from the likeliest.
static double binomial_deviation(double trials, double share)
{
    const double negligible = 1e-18;
    if (share >= 1)
        return 0;
    double mean = trials * share;
    double odds = share / (1 - share);
    double likeliest = fmin(floor(mean + share), trials);
    double weights = 1;
    double deviations = fabs(likeliest - mean);
    for (int32_t step = -1; step <= 1; step += 2) {
        double count = likeliest;
        double weight = 1;
        while (weight > negligible) {
            weight *= step > 0 ? odds * (trials - count) / (count + 1) : count / (trials - count + 1) / odds;
            count += step;
            weights += weight;
            deviations += weight * fabs(count - mean);
        }
    }
    return deviations / weights;
}

double perfect_distance(const struct tally *exact, uint64_t samples)
{
    if (!samples || !exact->size)
        return NAN;
    double total = (double)tally_total(exact);
    double deviations = 0;
    // In the order of the keys, since that of the table, and so the rounding, could vary with the quantum.
    struct tally_entry *sorted = tally_sorted(exact);
    for (const struct tally_entry *entry = sorted; entry < sorted + exact->size; entry++)
        deviations += binomial_deviation((double)samples, (double)entry->count / total);
    free(sorted);
    return deviations / (2 * (double)samples);
}
