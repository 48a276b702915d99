// The skew page's plots: every source's skews on one scale, as a histogram and cumulatively.
#include "sim/base/error.h"
#include "sim/tools/report/histogram.h"
#include "sim/tools/report/skew_page.h"
#include "sim/tools/report/svg.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    HISTOGRAM_BINS = 48,
    CUMULATIVE_STEPS = 400, // a rise of less than one in so many is drawn with the next
    LEAST_WIDTH = 10,       // of an axis of skews
};

// The sources that have samples.
struct overlay {
    FILE *stream;
    const char *unit, *origin;
    size_t count;
    const char *names[SOURCE_COUNT];
    size_t styles[SOURCE_COUNT];
    const struct tally *skews[SOURCE_COUNT];
    double effective_samples[SOURCE_COUNT];
    struct tally pooled;
};

static void draw_histogram(const struct svg_plot *plot, const struct overlay *overlay, size_t series,
                           const struct histogram *histogram)
{
    struct svg_point outline[MAX_BINS + 2];
    double step = (double)histogram->step;
    double left = (double)histogram->low - 0.5;
    outline[0] = (struct svg_point){.x = left};
    for (size_t bin = 0; bin < histogram->bin_count; bin++) {
        double share = (double)histogram->bins[bin] / (double)histogram->total;
        outline[bin + 1] = (struct svg_point){.x = left + (double)bin * step, .y = share};
        if (!histogram->bins[bin])
            continue;
        struct interval interval = share_interval(share, overlay->effective_samples[series]);
        char *label = histogram_label(histogram, bin);
        char *tip = isnan(interval.low)
                        ? format_text("%s, %s: %" PRIu64 " samples", overlay->names[series], label,
                                      histogram->bins[bin])
                        : format_text("%s, %s: %" PRIu64 " samples, %.2f%% to %.2f%%", overlay->names[series],
                                      label, histogram->bins[bin], 100 * interval.low, 100 * interval.high);
        svg_tip(plot, (struct svg_point){.x = outline[bin + 1].x + step / 2, .y = share}, step, tip);
        free(label);
        free(tip);
    }
    outline[histogram->bin_count + 1] = (struct svg_point){.x = left + (double)histogram->bin_count * step};
    svg_steps(plot, series, outline, histogram->bin_count + 2);
}

static void write_histograms(const struct overlay *overlay)
{
    const double least_share = 0.001;
    struct histogram bins = histogram_of(&overlay->pooled, HISTOGRAM_BINS, true);
    double low = (double)bins.low - 0.5;
    double width = (double)bins.step * (double)bins.bin_count;
    double margin = fmax(LEAST_WIDTH - width, width / HISTOGRAM_BINS) / 2;
    char *title = format_text("Skew in %s", overlay->unit);
    char *axis =
        format_text("%s after the %s, %" PRId64 " to a bin", overlay->unit, overlay->origin, bins.step);
    struct svg_plot plot = {
        .stream = overlay->stream,
        .title = title,
        .x = {.title = axis, .low = low - margin, .high = low + width + margin, .whole = true},
        .y = {.title = "samples", .low = least_share, .high = 1, .scale = SCALE_LOG, .percent = true},
        .series = overlay->names,
        .styles = overlay->styles,
        .series_count = overlay->count,
    };
    fputs("<div>", overlay->stream);
    svg_begin(&plot);
    for (size_t series = 0; series < overlay->count; series++) {
        struct histogram histogram = histogram_in_bins(overlay->skews[series], &bins);
        draw_histogram(&plot, overlay, series, &histogram);
    }
    svg_end(&plot);
    if (bins.below || bins.above)
        fprintf(overlay->stream,
                "<p class=\"note\" style=\"margin:0 0 8px 64px\">Samples beyond this plot: %" PRIu64
                " to the left, %" PRIu64 " to the right.</p>",
                bins.below, bins.above);
    fputs("</div>\n", overlay->stream);
    free(title);
    free(axis);
}

static int compare_skews(const void *left, const void *right)
{
    int64_t a = (int64_t)((const struct tally_entry *)left)->key;
    int64_t b = (int64_t)((const struct tally_entry *)right)->key;
    return (a > b) - (a < b);
}

static void draw_cumulative(const struct svg_plot *plot, size_t series, const struct tally *skews)
{
    struct tally_entry *sorted = tally_sorted(skews);
    qsort(sorted, skews->size, sizeof *sorted, compare_skews);
    struct svg_point *steps = allocate(skews->size + 2, sizeof *steps);
    uint64_t total = tally_total(skews);
    size_t count = 0;
    steps[count++] = (struct svg_point){.x = plot->x.low};
    for (uint64_t index = 0, sum = 0, drawn = 0; index < skews->size; index++) {
        sum += sorted[index].count;
        if (sum < total && (sum - drawn) * CUMULATIVE_STEPS < total)
            continue;
        steps[count++] =
            (struct svg_point){.x = (double)(int64_t)sorted[index].key, .y = (double)sum / (double)total};
        drawn = sum;
    }
    steps[count++] = (struct svg_point){.x = plot->x.high, .y = 1};
    svg_steps(plot, series, steps, count);
    free(steps);
    free(sorted);
}

static void write_cumulative(const struct overlay *overlay)
{
    char *title = format_text("Skew in %s, cumulative", overlay->unit);
    char *axis = format_text("%s after the %s", overlay->unit, overlay->origin);
    struct svg_plot plot = {
        .stream = overlay->stream,
        .title = title,
        .x = {.title = axis, .low = -1, .high = LEAST_WIDTH, .scale = SCALE_SIGNED_LOG},
        .y = {.title = "samples with at most this skew", .high = 1, .percent = true},
        .series = overlay->names,
        .styles = overlay->styles,
        .series_count = overlay->count,
    };
    TALLY_FOR_EACH (entry, &overlay->pooled) {
        plot.x.low = fmin(plot.x.low, (double)(int64_t)entry->key - 1);
        plot.x.high = fmax(plot.x.high, (double)(int64_t)entry->key + 1);
    }
    fputs("<div>", overlay->stream);
    svg_begin(&plot);
    for (size_t series = 0; series < overlay->count; series++)
        draw_cumulative(&plot, series, overlay->skews[series]);
    svg_end(&plot);
    fputs("</div>\n", overlay->stream);
    free(title);
    free(axis);
}

static void write_overlay(const struct skew_page *page, bool in_cycles)
{
    struct overlay overlay = {.stream = page->stream,
                              .unit = in_cycles ? "cycles" : "instructions",
                              .origin = in_cycles ? "overflow" : "trigger"};
    for (size_t index = 0; index < page->count; index++) {
        const struct source_summary *summary = &page->summaries[index];
        if (!summary->source->samples)
            continue;
        size_t series = overlay.count++;
        overlay.names[series] = page->names[index];
        overlay.styles[series] = summary->kind;
        overlay.skews[series] = in_cycles ? &summary->source->cycles : &summary->source->instructions;
        overlay.effective_samples[series] =
            in_cycles ? summary->effective_cycle_samples : summary->effective_instruction_samples;
        TALLY_FOR_EACH (entry, overlay.skews[series])
            tally_add(&overlay.pooled, entry->key, 0, entry->count);
    }
    if (overlay.count) {
        fputs("<div class=\"plots\">\n", page->stream);
        write_histograms(&overlay);
        write_cumulative(&overlay);
        fputs("</div>\n", page->stream);
    }
    tally_free(&overlay.pooled);
}

void page_plots(const struct skew_page *page)
{
    fputs(
        "<h2 id=\"skew\">Skew</h2>\n<p>A sample that names the trigger has a skew of 0 instructions. Cycles "
        "count from the overflow. Point at a histogram to see a bin's 95% interval. The cumulative plots "
        "hold every sample, on a scale that is logarithmic on both sides of 0.</p>\n",
        page->stream);
    for (size_t index = 0; index < page->count; index++)
        if (!page->summaries[index].source->samples)
            fprintf(page->stream, "<p>%s: no sample has this address.</p>\n", page->names[index]);
    write_overlay(page, false);
    write_overlay(page, true);
}
