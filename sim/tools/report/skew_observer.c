// The observer effect: how far the exact profile of the sampled run lies from that of a run without samples.
#include "sim/base/error.h"
#include "sim/base/splitmix.h"
#include "sim/tools/report/json.h"
#include "sim/tools/report/reruns.h"
#include "sim/tools/report/skew_report.h"

#include <stdlib.h>

// Two runs may map their files in another order, and so number them differently.
static uint64_t hash_of_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = scramble(hash ^ (uint8_t)*name);
    return hash;
}

// By the address as linked, and the file's name.
static struct tally portable(const struct code_map *code, const struct tally *profile, bool by_function)
{
    struct tally result = {0};
    TALLY_FOR_EACH (entry, profile) {
        struct code_place place =
            code_map_place(code, by_function ? code_map_function(code, entry->key) : entry->key);
        tally_add(&result, place.address, hash_of_name(place.file), entry->count);
    }
    return result;
}

static json_t *json_distance(const struct skew_report *report, const struct tally *profile,
                             const struct session *undisturbed)
{
    json_t *distances = json_object();
    for (int32_t by_function = 0; by_function <= 1; by_function++) {
        struct tally one = portable(report->session->machine.code, profile, by_function);
        struct tally other =
            portable(undisturbed->machine.code, &undisturbed->events->truth.profile, by_function);
        json_object_set_new(distances, by_function ? "function" : "instruction",
                            json_figure(profile_distance(&one, &other)));
        tally_free(&one);
        tally_free(&other);
    }
    return distances;
}

// The session counts cycles, which every CPU can. Truth is told to count what the first run sampled.
static json_t *measure(struct session *session, const void *context)
{
    const struct skew_report *report = context;
    const struct truth_event *sampled = report->skew.event;
    struct truth_event *counted = &session->events->truth;
    struct analysis analysis = {.attribution = report->analysis.attribution};
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        event->truth.choice = sampled->choice;
        for (enum privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++)
            event->truth.in_privilege[privilege] = sampled->in_privilege[privilege];
        event->truth.keeps_profile = true;
    }
    counted->analysis = &analysis;
    int32_t failed = session_run(session);
    counted->analysis = NULL;
    if (failed)
        return NULL;
    json_t *sources = json_object();
    for (enum skew_source_kind kind = 0; kind < SOURCE_COUNT; kind++)
        if (skew_report_has_source(report, kind))
            json_object_set_new(sources, skew_source_name(kind),
                                json_distance(report, &report->skew.sources[kind].profile, session));
    uint64_t undisturbed_cycles = 0;
    FOR_EACH_EVENT_OF_CPUS (event, session)
        undisturbed_cycles += event->perf->enabled_cycles;
    double slowdown = (double)report->event->perf->enabled_cycles / (double)undisturbed_cycles;
    return json_pack("{s:o, s:o, s:o}", "distance", json_distance(report, &sampled->profile, session),
                     "slowdown", json_figure(slowdown), "profile_error", sources);
}

int32_t skew_check_observer_effect(const struct skew_report *report)
{
    if (report->skew.event->choice.marked)
        return fail("%s is a marked event, which only a PMU that samples can give, so it has no undisturbed "
                    "profile; use its unmarked form",
                    report->event->name);
    if (report->session->recipe.max_samples)
        return fail("a run without samples cannot stop at --max-samples; use --max-instructions");
    return 0;
}

int32_t skew_find_observer_effect(struct skew_report *report, const struct recipe *recipe)
{
    struct rerun rerun = {*recipe, SESSION_COUNT, measure, report, NULL};
    rerun.recipe.events = (struct string_list){{"cycles"}, 1};
    int32_t status = reruns_run(report->session, &rerun, 1, 1);
    const char *error = json_string_value(json_object_get(rerun.result, "error"));
    if (!status && error)
        status = fail("%s", error);
    if (!status)
        report->observer_effect = json_incref(rerun.result);
    json_decref(rerun.result);
    return status;
}

char *observer_effect_describe(const struct skew_report *report)
{
    double instruction = 0;
    double function = 0;
    double slowdown = 0;
    if (json_unpack(report->observer_effect, "{s:{s:F, s:F}, s:F}", "distance", "instruction", &instruction,
                    "function", &function, "slowdown", &slowdown))
        return NULL;
    return format_text(
        "Sampling changed the run's cycles by %+.1f%%. Its exact profile lies %.1f%% from that of "
        "an undisturbed run by instruction, and %.1f%% by function.",
        100 * (slowdown - 1), 100 * instruction, 100 * function);
}
