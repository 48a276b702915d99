// The skew report for a terminal.
#include "sim/error.h"
#include "sim/report/skew_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    HISTOGRAM_ROWS = 16,
    BAR_WIDTH = 50,
    TAIL_SHARE = 200, // at most one sample in this many lies beyond each end of a histogram
    WORST_ROWS = 10,
    LABEL_WIDTH = 34,
};

static void print_heading(const struct skew_report *report, FILE *stream)
{
    const struct session *session = report->session;
    const struct perf_event_attr *attr = &report->event->perf->attr;
    const struct truth_event *truth = report->skew.event;
    struct session_count count = session_count(report->session, report->event);
    fprintf(stream, "\nSkew of %s on %s, %s %" PRIu64 ", through the driver of Linux %s\n",
            report->event->name, session->config.name, attr->freq ? "frequency" : "period",
            (uint64_t)attr->sample_period, driver_version(session->machine.driver));
    fputs("These figures are the model's. Most of its timing is assumed: see pmusim list params.\n\n",
          stream);
    fprintf(stream, "%" PRIu64 " samples", report->skew.samples);
    for (const struct drop_count *drop = truth->dropped; drop->reason; drop++)
        fprintf(stream, ", %" PRIu64 " dropped (%s)", drop->count, drop->reason);
    if (report->skew.unexplained)
        fprintf(stream, ", %" PRIu64 " that no overflow explains", report->skew.unexplained);
    fprintf(stream, "\n%" PRIu64 " events counted, %" PRIu64 " missed while frozen, %" PRIu64 " in truth\n",
            count.raw, truth->missed, count.truth);
    fprintf(stream, "%.1f%% of the cycles went to the interrupt handler\n",
            100 * skew_report_overhead(report));
}

// The least skew that more than `skipped` samples reach, counting from one end.
static int64_t skew_after(const struct tally *histogram, uint64_t skipped, int64_t direction)
{
    struct tally ordered = {0};
    TALLY_FOR_EACH (entry, histogram)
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

static uint64_t samples_between(const struct tally *histogram, int64_t low, int64_t high)
{
    uint64_t count = 0;
    TALLY_FOR_EACH (entry, histogram)
        count += (int64_t)entry->key >= low && (int64_t)entry->key <= high ? entry->count : 0;
    return count;
}

static void print_bar(FILE *stream, const char *label, uint64_t count, uint64_t total, uint64_t tallest)
{
    fprintf(stream, "%16s %6.2f%% ", label, 100.0 * (double)count / (double)total);
    for (uint64_t mark = 0; mark < BAR_WIDTH && mark * tallest < count * BAR_WIDTH; mark++)
        fputc('#', stream);
    fputc('\n', stream);
}

static void print_histogram(const char *title, const struct tally *histogram, FILE *stream)
{
    uint64_t total = tally_total(histogram);
    fprintf(stream, "\n%s, in instructions after the trigger\n", title);
    if (!total) {
        fputs("  The chip sets none for this event.\n", stream);
        return;
    }
    int64_t low = skew_after(histogram, total / TAIL_SHARE, 1);
    int64_t high = skew_after(histogram, total / TAIL_SHARE, -1);
    int64_t step = (high - low) / HISTOGRAM_ROWS + 1;
    high = low + ((high - low) / step + 1) * step - 1;
    uint64_t tallest = 0;
    for (int64_t from = low; from <= high; from += step) {
        uint64_t count = samples_between(histogram, from, from + step - 1);
        tallest = count > tallest ? count : tallest;
    }
    uint64_t below = samples_between(histogram, INT64_MIN, low - 1);
    uint64_t above = samples_between(histogram, high + 1, INT64_MAX);
    if (below)
        print_bar(stream, "less", below, total, tallest);
    for (int64_t from = low; from <= high; from += step) {
        char *label = step == 1 ? format_text("%" PRId64, from)
                                : format_text("%" PRId64 " to %" PRId64, from, from + step - 1);
        print_bar(stream, label, samples_between(histogram, from, from + step - 1), total, tallest);
        free(label);
    }
    if (above)
        print_bar(stream, "more", above, total, tallest);
}

static void print_figure(FILE *stream, double value, bool share)
{
    if (isnan(value))
        fprintf(stream, "%10s", "-");
    else
        fprintf(stream, share ? "%9.2f%%" : "%10.2f", share ? 100 * value : value);
}

static void print_table(const struct recipe *recipe, const struct source_summary *summaries, size_t count,
                        FILE *stream)
{
    static const struct {
        const char *label;
        size_t offset;
        bool share;
    } rows[] = {
        {"names the trigger", offsetof(struct source_summary, exact), true},
        {"mean skew, instructions", offsetof(struct source_summary, instructions.mean), false},
        {"mean absolute skew, instructions", offsetof(struct source_summary, instructions.mean_absolute),
         false},
        {"mean skew, cycles", offsetof(struct source_summary, cycles.mean), false},
        {"mean absolute skew, cycles", offsetof(struct source_summary, cycles.mean_absolute), false},
        {"in the wrong function", offsetof(struct source_summary, wrong_function), true},
        {"profile error, by instruction", offsetof(struct source_summary, instruction_error), true},
        {"profile error, by function", offsetof(struct source_summary, function_error), true},
        {"data address is its own (-d)", offsetof(struct source_summary, own_data), true},
    };
    fprintf(stream, "\n%*s", LABEL_WIDTH, "");
    for (size_t index = 0; index < count; index++)
        fprintf(stream, "%10s", summaries[index].name);
    for (size_t row = 0; row < sizeof rows / sizeof rows[0]; row++) {
        fprintf(stream, "\n%-*s", LABEL_WIDTH, rows[row].label);
        for (size_t index = 0; index < count; index++)
            print_figure(stream, *(const double *)((const char *)&summaries[index] + rows[row].offset),
                         rows[row].share);
    }
    fprintf(stream, "\n%-*s", LABEL_WIDTH, "impossible stacks (-g)");
    for (size_t index = 0; index < count; index++) {
        if (recipe->call_chains)
            fprintf(stream, "%10" PRIu64, summaries[index].impossible_stacks);
        else
            print_figure(stream, NAN, false);
    }
    fputc('\n', stream);
}

struct misattribution {
    location where;
    double difference;
};

static int compare_differences(const void *left, const void *right)
{
    const struct misattribution *a = left;
    const struct misattribution *b = right;
    if (a->difference != b->difference)
        return a->difference > b->difference ? -1 : 1;
    return (a->where > b->where) - (a->where < b->where);
}

static void print_worst(const struct skew_report *report, const struct source_summary *summaries,
                        size_t count, FILE *stream)
{
    const struct code_map *code = report->session->machine.code;
    const struct tally *exact = &report->skew.event->profile;
    const struct tally *reported = &summaries[0].source->profile;
    double exact_total = (double)tally_total(exact);
    double reported_total = (double)tally_total(reported);
    struct misattribution *all = allocate(exact->size + reported->size, sizeof *all);
    size_t found = 0;
    TALLY_FOR_EACH (entry, exact)
        all[found++] = (struct misattribution){
            entry->key, fabs((double)entry->count / exact_total -
                             (double)tally_get(reported, entry->key, 0) / reported_total)};
    TALLY_FOR_EACH (entry, reported)
        if (!tally_get(exact, entry->key, 0))
            all[found++] = (struct misattribution){entry->key, (double)entry->count / reported_total};
    qsort(all, found, sizeof *all, compare_differences);

    fprintf(stream, "\nWorst-attributed instructions, by their share of the profile\n%10s", "truth");
    for (size_t index = 0; index < count; index++)
        fprintf(stream, "%10s", summaries[index].name);
    fputc('\n', stream);
    for (size_t row = 0; row < found && row < WORST_ROWS; row++) {
        location where = all[row].where;
        char name[CODE_TEXT_SIZE];
        char text[CODE_TEXT_SIZE];
        code_map_name(code, where, name);
        code_map_disassemble(code, where, text);
        print_figure(stream, (double)tally_get(exact, where, 0) / exact_total, true);
        for (size_t index = 0; index < count; index++) {
            const struct tally *profile = &summaries[index].source->profile;
            print_figure(stream, (double)tally_get(profile, where, 0) / (double)tally_total(profile), true);
        }
        fprintf(stream, "  %-32s %s\n", name, text);
    }
    free(all);
}

void skew_report_print(const struct skew_report *report, FILE *stream)
{
    const struct skew_source *sources = report->skew.sources;
    bool power = config_is_power(&report->session->config);
    print_heading(report, stream);
    if (!sources[SOURCE_REPORTED].samples) {
        fputs("\nThere are no samples to measure; try a smaller period with -c.\n", stream);
        return;
    }
    struct source_summary summaries[SOURCE_COUNT];
    size_t count = skew_report_summarise(report, summaries);
    print_histogram(power ? "SIAR" : "The tagged address", &sources[SOURCE_SIAR].instructions, stream);
    print_histogram(power ? "NIP" : "The NMI's address (NIP)", &sources[SOURCE_NIP].instructions, stream);
    print_table(&report->session->recipe, summaries, count, stream);
    print_worst(report, summaries, count, stream);
}
