// How much of each figure rests on assumptions: repeats the run with parameters halved and doubled.
#include "sim/base/error.h"
#include "sim/config/parameters.h"
#include "sim/tools/report/json.h"
#include "sim/tools/report/reruns.h"
#include "sim/tools/report/skew_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CAUSE(name) (UINT32_C(1) << CAUSE_##name)

enum {
    ALWAYS = 0,
    LEAST_SHARE_PARTS = 50, // a cause matters from one in so many of the cycles
    MARKED_ONLY = 1 << CAUSE_COUNT,
};

// The parameters of timing, each with the causes through which it acts.
static const struct candidate {
    const char *name;
    uint32_t causes;
} candidates[] = {
    {"pmu.alert_delay", ALWAYS},
    {"pmu.interrupt_delay", ALWAYS},
    {"pmu.mark_interval", MARKED_ONLY},
    {"kernel.handler_cycles", ALWAYS},
    {"core.fetch_to_dispatch", ALWAYS},
    {"core.dispatch_width", ALWAYS},
    {"core.complete_width", ALWAYS},
    {"core.window", ALWAYS},
    {"core.groups", ALWAYS},
    {"core.finish_to_complete", ALWAYS},
    {"core.interrupt_retires", ALWAYS},
    {"noise.interval", ALWAYS},
    {"noise.stall", ALWAYS},
    {"core.fetch_width", CAUSE(FRONT_END)},
    {"core.fetch_buffer", CAUSE(FRONT_END)},
    {"predictor.taken_cycles", CAUSE(FRONT_END)},
    {"predictor.call_cycles", CAUSE(FRONT_END)},
    {"predictor.indirect_cycles", CAUSE(FRONT_END)},
    {"l1i.size", CAUSE(FRONT_END)},
    {"core.mispredict_penalty", CAUSE(BAD_SPECULATION)},
    {"predictor.entries", CAUSE(BAD_SPECULATION)},
    {"predictor.history_bits", CAUSE(BAD_SPECULATION)},
    {"units.fixed", CAUSE(EXECUTION)},
    {"units.vector", CAUSE(EXECUTION)},
    {"latency.fixed", CAUSE(EXECUTION)},
    {"latency.multiply", CAUSE(EXECUTION)},
    {"latency.divide", CAUSE(EXECUTION)},
    {"latency.floating", CAUSE(EXECUTION)},
    {"latency.float_divide", CAUSE(EXECUTION)},
    {"latency.vector", CAUSE(EXECUTION)},
    {"latency.special", CAUSE(EXECUTION)},
    {"latency.barrier", CAUSE(EXECUTION)},
    {"units.load_store", CAUSE(L1) | CAUSE(STORE)},
    {"l1d.latency", CAUSE(L1)},
    {"latency.store_forward", CAUSE(L1)},
    {"latency.forward_stall", CAUSE(L1)},
    {"core.store_queue", CAUSE(STORE)},
    {"latency.atomic", CAUSE(STORE)},
    {"l1d.size", CAUSE(L2)},
    {"l2.latency", CAUSE(L2)},
    {"l2.bandwidth", CAUSE(L2)},
    {"l2.size", CAUSE(L3)},
    {"l3.latency", CAUSE(L3)},
    {"l3.bandwidth", CAUSE(L3)},
    {"l3.size", CAUSE(MEMORY)},
    {"memory.latency", CAUSE(MEMORY) | CAUSE(STORE)},
    {"memory.bandwidth", CAUSE(MEMORY) | CAUSE(STORE)},
    {"memory.miss_queue", CAUSE(L2) | CAUSE(L3) | CAUSE(MEMORY)},
    {"prefetch.stream_depth", CAUSE(L3) | CAUSE(MEMORY)},
    {"derat.entries", CAUSE(TLB)},
    {"derat.miss_penalty", CAUSE(TLB)},
    {"tlb.entries", CAUSE(TLB)},
    {"tlb.miss_penalty", CAUSE(TLB)},
};

enum {
    CANDIDATE_COUNT = sizeof candidates / sizeof candidates[0]
};

struct variation {
    const char *name;
    char value[CONFIG_TEXT_SIZE];
    char *setting;
};

struct plan {
    struct variation variations[2 * CANDIDATE_COUNT];
    struct rerun reruns[2 * CANDIDATE_COUNT];
    size_t count;
    json_t *varied, *not_varied;
};

static json_t *json_figures(const struct skew_report *report)
{
    struct source_summary summaries[SOURCE_COUNT];
    json_t *sources = json_object();
    for (size_t index = 0, count = skew_report_summarise(report, summaries); index < count; index++) {
        const struct source_summary *summary = &summaries[index];
        json_t *figures = json_object();
        for (const struct figure_row *row = figure_rows; row->label; row++)
            json_object_set_new(figures, row->key, json_figure(figure_value(row, summary)));
        if (summary->kind >= SOURCE_SAMPLERS)
            json_object_set_new(figures, SAMPLER_GAIN,
                                json_figure(summaries[0].instruction_error - summary->instruction_error));
        json_object_set_new(sources, summary->name, figures);
    }
    return sources;
}

static json_t *measure(struct session *session, const void *context)
{
    (void)context;
    struct skew_report report;
    bool failed = skew_report_attach(&report, session) || session_run(session);
    json_t *result = failed ? NULL : json_pack("{s:o}", "sources", json_figures(&report));
    skew_report_free(&report);
    return result;
}

static bool matters(const struct skew_report *report, const char *name)
{
    const struct cycle_stack *stack = &report->analysis.topdown.total;
    uint32_t causes = report->skew.event->choice.marked ? MARKED_ONLY : 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes |= (uint32_t)(stack->slots[cause] >= cycle_stack_slots(stack) / LEAST_SHARE_PARTS) << cause;
    for (const struct candidate *each = candidates; each < candidates + CANDIDATE_COUNT; each++)
        if (strcmp(each->name, name) == 0)
            return each->causes == ALWAYS || each->causes & causes;
    return false;
}

// Passes over a value that makes no machine.
static void add_variation(struct plan *plan, const struct skew_report *report, const struct recipe *recipe,
                          const struct config_parameter *assumed, uint64_t value)
{
    const struct parameter *parameter = parameter_find(assumed->name);
    value = value < parameter->minimum ? parameter->minimum : value;
    value = value > parameter->maximum ? parameter->maximum : value;
    if (!value || value == assumed->value || recipe->settings.count == MAX_REPEATED_OPTION)
        return;
    struct variation *variation = &plan->variations[plan->count];
    struct rerun *rerun = &plan->reruns[plan->count];
    variation->name = parameter->name;
    value_format(parameter, value, variation->value);
    variation->setting = format_text("%s=%s", variation->name, variation->value);
    *rerun = (struct rerun){*recipe, SESSION_SAMPLE, measure, NULL, NULL};
    struct string_list *settings = &rerun->recipe.settings;
    settings->items[settings->count++] = variation->setting;
    struct config config;
    if (config_load(&config, report->session->recipe.cpu, settings->items, settings->count))
        free(variation->setting);
    else
        plan->count++;
    config_free(&config);
}

static void make_plan(struct plan *plan, const struct skew_report *report, const struct recipe *recipe)
{
    plan->varied = json_array();
    plan->not_varied = json_array();
    struct config_parameter parameter;
    for (size_t index = 0; config_parameter_at(&report->session->config, index, &parameter); index++) {
        if (parameter.provenance != PROVENANCE_ASSUMED)
            continue;
        size_t before = plan->count;
        // A value of 0 turns something off.
        if (parameter.value && matters(report, parameter.name)) {
            add_variation(plan, report, recipe, &parameter, parameter.value / 2);
            add_variation(plan, report, recipe, &parameter, parameter.value * 2);
        }
        json_array_append_new(plan->count > before ? plan->varied : plan->not_varied,
                              json_string(parameter.name));
    }
}

// Two runs can differ by chance by this much: each has an interval, and many runs are compared.
static double noise_of(const struct source_summary *summaries, size_t source, const char *key)
{
    const double margin = 2;
    const struct source_summary *summary = &summaries[source];
    struct interval interval = summary->intervals.instruction_error;
    if (strcmp(key, SAMPLER_GAIN) == 0) {
        struct interval reported = summaries[0].intervals.instruction_error;
        return margin * (interval.high - interval.low + reported.high - reported.low) / 2;
    }
    for (const struct figure_row *row = figure_rows; row->label; row++)
        if (strcmp(row->key, key) == 0)
            interval = figure_interval(row, summary);
    return margin * (interval.high - interval.low) / 2;
}

static json_t *json_range(const struct plan *plan, const char *source, const char *key, double value,
                          double noise)
{
    struct interval range = {value, value};
    const char *mover = NULL;
    double furthest = 0;
    for (size_t index = 0; index < plan->count; index++) {
        const json_t *sources = json_object_get(plan->reruns[index].result, "sources");
        const json_t *figure = json_object_get(json_object_get(sources, source), key);
        double other = json_is_number(figure) ? json_number_value(figure) : value;
        range = (struct interval){fmin(range.low, other), fmax(range.high, other)};
        if (fabs(other - value) > furthest) {
            furthest = fabs(other - value);
            mover = plan->variations[index].name;
        }
    }
    return json_pack("{s:f, s:f, s:f, s:s?, s:b}", "value", value, "low", range.low, "high", range.high,
                     "parameter", mover, "beyond_noise", furthest > fmax(noise, 0));
}

static json_t *json_ranges(const struct plan *plan, const struct skew_report *report)
{
    struct source_summary summaries[SOURCE_COUNT];
    json_t *sources = json_figures(report);
    for (size_t index = 0, count = skew_report_summarise(report, summaries); index < count; index++) {
        const char *name = summaries[index].name;
        json_t *ranges = json_object();
        const char *key = NULL;
        json_t *figure = NULL;
        json_object_foreach (json_object_get(sources, name), key, figure)
            json_object_set_new(ranges, key,
                                json_is_null(figure) ? json_null()
                                                     : json_range(plan, name, key, json_number_value(figure),
                                                                  noise_of(summaries, index, key)));
        json_object_set_new(sources, name, ranges);
    }
    return sources;
}

// Fails if every run did.
static json_t *json_runs(const struct plan *plan)
{
    json_t *runs = json_array();
    size_t failed = 0;
    for (size_t index = 0; index < plan->count; index++) {
        const struct variation *variation = &plan->variations[index];
        json_t *run = json_pack("{s:s, s:s}", "parameter", variation->name, "value", variation->value);
        json_object_update(run, plan->reruns[index].result);
        const char *error = json_string_value(json_object_get(run, "error"));
        if (error && !failed++)
            fail("with %s, %s", variation->setting, error);
        json_array_append_new(runs, run);
    }
    if (failed && failed == plan->count) {
        json_decref(runs);
        return NULL;
    }
    if (failed)
        warning("--sensitivity leaves out %zu of its %zu runs: %s", failed, plan->count, failure());
    return runs;
}

int32_t skew_find_sensitivity(struct skew_report *report, const struct recipe *recipe, uint64_t jobs)
{
    struct plan *plan = allocate(1, sizeof *plan);
    make_plan(plan, report, recipe);
    json_t *runs = reruns_run(report->session, plan->reruns, plan->count, jobs) ? NULL : json_runs(plan);
    if (runs)
        report->sensitivity = json_pack("{s:o, s:O, s:O, s:o}", "sources", json_ranges(plan, report),
                                        "varied", plan->varied, "not_varied", plan->not_varied, "runs", runs);
    for (size_t index = 0; index < plan->count; index++) {
        free(plan->variations[index].setting);
        json_decref(plan->reruns[index].result);
    }
    json_decref(plan->varied);
    json_decref(plan->not_varied);
    free(plan);
    return runs ? 0 : -1;
}

bool sensitivity_range(const struct skew_report *report, const char *source, const char *key,
                       struct figure_range *range)
{
    json_t *found =
        json_object_get(json_object_get(json_object_get(report->sensitivity, "sources"), source), key);
    bool is_moved = json_is_true(json_object_get(found, "beyond_noise"));
    *range = (struct figure_range){json_number_value(json_object_get(found, "low")),
                                   json_number_value(json_object_get(found, "high")),
                                   is_moved ? json_string_value(json_object_get(found, "parameter")) : NULL};
    return json_is_object(found);
}

size_t sensitivity_runs(const struct skew_report *report)
{
    const json_t *runs = json_object_get(report->sensitivity, "runs");
    size_t count = 0;
    for (size_t index = 0; index < json_array_size(runs); index++)
        count += !json_object_get(json_array_get(runs, index), "error");
    return count;
}
