#include "sim/tools/report/histogram.h"

#include "sim/base/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TAIL_SHARE = 200
};

// The least skew that more than `skipped` samples reach, counting from one end.
static int64_t skew_after(const struct tally *skews, uint64_t skipped, int64_t direction)
{
    struct tally ordered = {0};
    TALLY_FOR_EACH (entry, skews)
        tally_add(&ordered, (uint64_t)((int64_t)entry->key * direction) ^ (uint64_t)INT64_MIN, 0,
                  entry->count);
    struct tally_entry *sorted = tally_sorted(&ordered);
    const struct tally_entry *entry = sorted;
    for (; entry->count <= skipped; entry++)
        skipped -= entry->count;
    int64_t skew = (int64_t)(entry->key ^ (uint64_t)INT64_MIN) * direction;
    free(sorted);
    tally_free(&ordered);
    return skew;
}

struct histogram histogram_of(const struct tally *skews, size_t most_bins, bool from_zero)
{
    uint64_t total = tally_total(skews);
    int64_t low = skew_after(skews, total / TAIL_SHARE, 1);
    int64_t high = skew_after(skews, total / TAIL_SHARE, -1);
    low = from_zero && low > 0 ? 0 : low;
    high = from_zero && high < 0 ? 0 : high;
    int64_t step = (high - low) / (int64_t)most_bins + 1;
    return histogram_in_bins(
        skews, &(struct histogram){.low = low, .step = step, .bin_count = (size_t)((high - low) / step + 1)});
}

struct histogram histogram_in_bins(const struct tally *skews, const struct histogram *bins)
{
    struct histogram histogram = {
        .low = bins->low, .step = bins->step, .bin_count = bins->bin_count, .total = tally_total(skews)};
    TALLY_FOR_EACH (entry, skews) {
        int64_t skew = (int64_t)entry->key;
        size_t bin = (size_t)((skew - bins->low) / bins->step);
        if (skew < bins->low)
            histogram.below += entry->count;
        else if (bin >= histogram.bin_count)
            histogram.above += entry->count;
        else
            histogram.bins[bin] += entry->count;
    }
    for (size_t bin = 0; bin < histogram.bin_count; bin++)
        histogram.tallest = histogram.bins[bin] > histogram.tallest ? histogram.bins[bin] : histogram.tallest;
    return histogram;
}

char *histogram_label(const struct histogram *histogram, size_t bin)
{
    int64_t from = histogram->low + (int64_t)bin * histogram->step;
    return histogram->step == 1 ? format_text("%" PRId64, from)
                                : format_text("%" PRId64 " to %" PRId64, from, from + histogram->step - 1);
}
