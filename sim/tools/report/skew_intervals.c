// How far a run's figures can be trusted: their intervals, and whether the period resonates with a loop.
#include "sim/base/error.h"
#include "sim/tools/report/skew_report.h"

#include <math.h>
#include <stdlib.h>

enum {
    ENOUGH_TRIGGERS = 30
};

// The triggers' profile is allowed this error besides noise, as each interrupt disturbs the cycles after it.
static const double INTERRUPT_BIAS = 0.05;
// Three deviations of a profile error of independent samples are less than this, over the root of their
// number.
static const double NOISE_BOUND = 1.5;

struct source_batches {
    const struct skew *skew;
    size_t count;
    const struct skew_source *sources[MAX_BATCHES];
};

static struct interval interval_of_share(const struct batch_sum *sums, size_t count, double share)
{
    return share_interval(share, share_effective_samples(sums, count));
}

static uint64_t count_among(const struct tally *chains, const struct tally *impossible)
{
    uint64_t count = 0;
    TALLY_FOR_EACH (entry, impossible)
        count += tally_get(chains, entry->key, entry->subkey);
    return count;
}

static void find_share_intervals(const struct source_batches *batches, const struct tally *impossible,
                                 struct source_summary *summary)
{
    struct batch_sum exact[MAX_BATCHES];
    struct batch_sum wrong[MAX_BATCHES];
    struct batch_sum own[MAX_BATCHES];
    struct batch_sum chains[MAX_BATCHES];
    for (size_t index = 0; index < batches->count; index++) {
        const struct skew_source *source = batches->sources[index];
        double samples = (double)source->samples;
        exact[index] = (struct batch_sum){(double)source->exact, samples};
        wrong[index] = (struct batch_sum){(double)source->wrong_function, samples};
        own[index] = (struct batch_sum){(double)source->own_data, (double)source->with_data};
        chains[index] = (struct batch_sum){(double)count_among(&source->chains, impossible), samples};
    }
    struct source_intervals *intervals = &summary->intervals;
    intervals->exact = interval_of_share(exact, batches->count, summary->exact);
    intervals->wrong_function = interval_of_share(wrong, batches->count, summary->wrong_function);
    intervals->own_data = interval_of_share(own, batches->count, summary->own_data);
    intervals->impossible_share = interval_of_share(chains, batches->count, summary->impossible_share);
}

static struct interval interval_of_mean(const struct tally *whole, bool absolute, double by_batches,
                                        double by_outliers)
{
    struct skew_figures means = skew_figures(whole);
    double mean = absolute ? means.mean_absolute : means.mean;
    struct interval independent = mean_interval(whole, absolute);
    double reach = fmax(by_batches, independent.high - mean);
    return widened(independent, mean, sqrt(reach * reach + by_outliers * by_outliers),
                   (struct interval){absolute ? 0 : -INFINITY, INFINITY});
}

// `parts` are the batches' histograms.
static struct skew_intervals intervals_of_means(const struct tally *whole, const struct tally *parts,
                                                size_t count, double rare_skew)
{
    struct batch_sum plain[MAX_BATCHES];
    struct batch_sum absolute[MAX_BATCHES];
    for (size_t index = 0; index < count; index++) {
        double samples = (double)tally_total(&parts[index]);
        struct skew_figures means = samples > 0 ? skew_figures(&parts[index]) : (struct skew_figures){0};
        plain[index] = (struct batch_sum){means.mean * samples, samples};
        absolute[index] = (struct batch_sum){means.mean_absolute * samples, samples};
    }
    double outliers = outlier_reach(whole, rare_skew);
    return (struct skew_intervals){interval_of_mean(whole, false, batch_reach(plain, count), outliers),
                                   interval_of_mean(whole, true, batch_reach(absolute, count), outliers)};
}

static void find_mean_intervals(const struct source_batches *batches, struct source_summary *summary)
{
    struct tally instructions[MAX_BATCHES] = {0};
    struct tally cycles[MAX_BATCHES] = {0};
    for (size_t index = 0; index < batches->count; index++) {
        instructions[index] = batches->sources[index]->instructions;
        cycles[index] = batches->sources[index]->cycles;
    }
    const struct skew_source *source = summary->source;
    double samples = (double)source->samples;
    summary->intervals.instructions =
        intervals_of_means(&source->instructions, instructions, batches->count, batches->skew->rare_skew);
    summary->intervals.cycles =
        intervals_of_means(&source->cycles, cycles, batches->count, batches->skew->rare_skew);
    summary->effective_instruction_samples =
        classes_effective_samples(instructions, NULL, batches->count, samples);
    summary->effective_cycle_samples = classes_effective_samples(cycles, NULL, batches->count, samples);
}

static struct tally by_place(const struct code_map *code, const struct tally *profile, bool by_function)
{
    struct tally result = {0};
    TALLY_FOR_EACH (entry, profile)
        tally_add(&result, by_function ? code_map_function(code, entry->key) : entry->key, 0, entry->count);
    return result;
}

// For each instruction whose place was sampled, that place plus 1.
static struct tally sampled_places(const struct code_map *code, const struct tally *exact, bool by_function,
                                   const struct tally *sampled)
{
    struct tally places = {0};
    TALLY_FOR_EACH (entry, exact) {
        location where = by_function ? code_map_function(code, entry->key) : entry->key;
        if (tally_get(sampled, where, 0))
            tally_add(&places, entry->key, 0, where + 1);
    }
    return places;
}

// Only the sampled places, with all the others as one: that changes no distance from a profile within them.
static struct tally coarsened(struct tally_list exact, const struct tally *places)
{
    struct tally result = {0};
    for (const struct tally_entry *entry = exact.entries; entry < exact.entries + exact.size; entry++) {
        uint64_t place = tally_get(places, entry->key, 0);
        tally_add(&result, place ? place - 1 : 0, !place, entry->count);
    }
    return result;
}

static struct tally without(const struct tally *whole, const struct tally *part)
{
    struct tally rest = {0};
    TALLY_FOR_EACH (entry, whole)
        tally_add(&rest, entry->key, entry->subkey,
                  entry->count - tally_get(part, entry->key, entry->subkey));
    return rest;
}

// A batch is left out of the exact profile too, or each phase of the program would look like noise.
static struct interval interval_of_error(const struct source_batches *batches, bool by_function,
                                         struct source_summary *summary)
{
    const struct skew *skew = batches->skew;
    const struct code_map *code = skew->truth->flow.code;
    struct tally sampled = by_place(code, &summary->source->profile, by_function);
    struct tally places = sampled_places(code, &skew->event->profile, by_function, &sampled);
    struct tally_list latest = skew_open_batch_exact(skew);
    struct tally_list whole = tally_list_gains(&skew->event->profile, &(struct tally){0});
    struct tally exact = coarsened(whole, &places);
    struct tally sampled_parts[MAX_BATCHES] = {0};
    struct tally exact_parts[MAX_BATCHES] = {0};
    double errors[MAX_BATCHES];
    for (size_t index = 0; index < batches->count; index++) {
        sampled_parts[index] = by_place(code, &batches->sources[index]->profile, by_function);
        exact_parts[index] =
            coarsened(index < skew->closed_batches ? skew->batches[index].exact : latest, &places);
        struct tally sampled_rest = without(&sampled, &sampled_parts[index]);
        struct tally exact_rest = without(&exact, &exact_parts[index]);
        errors[index] = profile_distance(&sampled_rest, &exact_rest);
        tally_free(&sampled_rest);
        tally_free(&exact_rest);
    }
    free(latest.entries);
    free(whole.entries);
    tally_free(&places);
    double samples = skew_effective_samples(summary->source);
    struct interval interval =
        widened(distance_interval(&sampled, &exact, samples), profile_distance(&sampled, &exact),
                jackknife_reach(errors, batches->count), (struct interval){0, 1});
    summary->effective_samples =
        fmin(summary->effective_samples,
             classes_effective_samples(sampled_parts, exact_parts, batches->count, samples));
    for (size_t index = 0; index < batches->count; index++) {
        tally_free(&sampled_parts[index]);
        tally_free(&exact_parts[index]);
    }
    tally_free(&sampled);
    tally_free(&exact);
    return interval;
}

void skew_find_intervals(const struct skew *skew, enum skew_source_kind kind, const struct tally *impossible,
                         struct source_summary *summary)
{
    struct source_batches batches = {.skew = skew, .count = skew_batch_count(skew)};
    for (size_t index = 0; index < batches.count; index++)
        batches.sources[index] = &skew->batches[index].sources[kind];
    find_share_intervals(&batches, impossible, summary);
    find_mean_intervals(&batches, summary);
    summary->effective_samples = INFINITY;
    summary->intervals.instruction_error = interval_of_error(&batches, false, summary);
    summary->intervals.function_error = interval_of_error(&batches, true, summary);
}

// Chance adds to a profile error about as much as a perfect sampler's, and a whole run's many more samples
// would leave less of that.
void skew_extend_intervals_to_whole_run(const struct skew *skew, struct source_summary *summary)
{
    struct source_intervals *intervals = &summary->intervals;
    if (skew_batch_count(skew) < 2) {
        const struct interval none = {NAN, NAN};
        *intervals =
            (struct source_intervals){none, none, none, none, {none, none}, {none, none}, none, none};
    }
    if (isnan(intervals->instruction_error.low))
        return;
    intervals->instruction_error.low =
        fmax(intervals->instruction_error.low - summary->perfect_instruction_error, 0);
    intervals->function_error.low = fmax(intervals->function_error.low - summary->perfect_function_error, 0);
}

static struct tally part_of(const struct code_map *code, const struct tally *profile, bool in_kernel,
                            bool by_function)
{
    struct tally part = {0};
    TALLY_FOR_EACH (entry, profile)
        if (location_is_in_kernel(entry->key) == in_kernel)
            tally_add(&part, by_function ? code_map_function(code, entry->key) : entry->key, 0, entry->count);
    return part;
}

// The share of the events that could give no sample.
static double unseen_share(const struct skew *skew)
{
    const struct truth_event *event = skew->event;
    uint64_t dropped = skew->unexplained;
    for (const struct drop_count *drop = event->dropped; drop->reason; drop++)
        dropped += drop->count;
    return (double)(event->missed - event->missed_in_handler) * (double)truth_profile_unit(event) /
               (double)tally_total(&event->profile) +
           (double)dropped / (double)(dropped + skew->samples);
}

// Every period starts with the end of the handler, which therefore triggers nothing. So the kernel is left
// out, unless it is all that is sampled.
struct resonance skew_find_resonance(const struct skew *skew)
{
    const struct code_map *code = skew->truth->flow.code;
    bool in_kernel = !skew->event->in_privilege[PRIVILEGE_USER];
    double all_samples = skew_effective_samples(&skew->sources[SOURCE_REPORTED]);
    struct resonance result = {.error = NAN, .perfect_error = NAN};
    for (int32_t by_function = 0; by_function <= 1 && skew->triggers.size; by_function++) {
        struct tally triggers = part_of(code, &skew->triggers, in_kernel, by_function);
        struct tally exact = part_of(code, &skew->event->profile, in_kernel, by_function);
        double samples =
            floor(all_samples * (double)tally_total(&triggers) / (double)tally_total(&skew->triggers));
        double error = profile_distance(&triggers, &exact);
        double perfect = perfect_distance(&exact, (uint64_t)samples);
        if (!(error - perfect <= result.error - result.perfect_error)) {
            double allowed = perfect + NOISE_BOUND / sqrt(samples) + INTERRUPT_BIAS + unseen_share(skew);
            result = (struct resonance){samples >= ENOUGH_TRIGGERS && error > allowed, by_function, error,
                                        perfect};
        }
        tally_free(&triggers);
        tally_free(&exact);
    }
    return result;
}

char *resonance_warning(struct resonance resonance)
{
    if (!resonance.detected)
        return NULL;
    return format_text(
        "The period resonates with the program: it keeps ending on the same instructions.\n"
        "Even without skew the profile error by %s would be %.1f%%, where chance gives %.1f%%.\n"
        "The figures and their intervals hold for this period alone; try another with -c.",
        resonance.by_function ? "function" : "instruction", 100 * resonance.error,
        100 * resonance.perfect_error);
}
