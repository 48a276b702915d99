#include "sim/check/trial.h"

#include "sim/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    POWER5_COUNTER_SHIFT = 20, // in an event's code
    FIRST_LIMITED_COUNTER = 5,
};

static void (*const sample_judges[])(struct trial *trial) = {
    judge_period,       judge_address, judge_registers,   judge_call_chain,
    judge_branch_stack, judge_memory,  judge_ibs_payload,
};

const char *trial_place(struct trial *trial, uint64_t address, char *buffer)
{
    struct code_map *code = trial->session->machine.code;
    location where = code_map_locate(code, address);
    if (!code_map_place(code, where).function)
        return finding_text(buffer, "0x%" PRIx64, address);
    char name[CODE_TEXT_SIZE];
    code_map_name(code, where, name);
    return finding_text(buffer, "0x%" PRIx64 " (%s)", address, name);
}

void trial_fail(struct trial *trial, const char *subject, uint64_t address, const char *expected,
                const char *actual)
{
    struct machine *machine = &trial->session->machine;
    struct finding *finding = verdict_add(trial->verdict, subject, expected, actual);
    if (machine->state == MACHINE_RUNNING)
        machine->state = MACHINE_STOPPED;
    if (!finding)
        return;
    finding->sample = trial->sample ? trial->session->samples + 1 : 0;
    if (!address)
        return;
    char text[CODE_TEXT_SIZE];
    code_map_disassemble(machine->code, code_map_locate(machine->code, address), text);
    finding_text(finding->instruction, "%s%s%s", PLACE(trial, address), text[0] ? ": " : "", text);
}

uint64_t trial_register(const struct trial *trial, uint32_t number)
{
    uint64_t value = 0;
    chip_peek_register(trial->session->machine.cpu->chip, number, &value);
    return value;
}

bool trial_chip_says(const struct trial *trial, uint64_t bit)
{
    return trial_register(trial, trial->power->has_isa207 ? SPR_SIER : SPR_MMCRA) & bit;
}

bool trial_is_marking(const struct trial *trial)
{
    for (size_t index = 0; index < trial->session->event_count; index++)
        if (trial->session->events[index].truth.choice.marked)
            return true;
    return false;
}

static void on_sample(void *context, const struct session_sample *sample)
{
    struct trial *trial = context;
    trial->sample = sample;
    trial->verdict->samples++;
    for (size_t index = 0; index < sizeof sample_judges / sizeof sample_judges[0]; index++)
        sample_judges[index](trial);
    if (trial->scenario->judges & JUDGE_EVEN_PROFILE)
        tally_add(&trial->sampled_places, code_map_locate(trial->session->machine.code, sample->sample->ip),
                  0, 1);
    trial->sample = NULL;
}

static void on_span(void *context, const struct span *span)
{
    struct trial *trial = context;
    if (trial->tid != trial->session->machine.cpu->perf.task.tid)
        forget_branches(trial);
    trial->tid = trial->session->machine.cpu->perf.task.tid;
    if (!trial->session->recipe.weights || !trial->session->machine.cpu->truth.thawed[UNIT_COUNTERS])
        return;
    for (uint64_t seq = span->first; seq < span->completed; seq++)
        if (slot_has(span_slot(span, seq), DETAIL_TAGGED))
            trial->tagged = *span_slot(span, seq);
}

static void on_measuring(void *context, bool measuring)
{
    const struct trial *trial = context;
    trial->session_listener.measuring(trial->session_listener.context, measuring);
}

static void on_interrupt_handled(void *context)
{
    struct trial *trial = context;
    trial->session_listener.interrupt_handled(trial->session_listener.context);
    if (trial->session->machine.state == MACHINE_RUNNING && !driver_failed(trial->session->machine.driver))
        judge_interrupt(trial);
}

// --require names filters one by one, so it does not ask for their combinations.
static bool is_required(const struct trial *trial, uint64_t request)
{
    uint64_t named = request & ~(uint64_t)(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_PLM_ALL);
    if (!named)
        named = request & PERF_SAMPLE_BRANCH_PLM_ALL;
    return __builtin_popcountll(named) == 1 && (named & trial->required);
}

static bool has_software_stage(const struct recipe *recipe)
{
    return recipe->software_filter ? strcmp(recipe->software_filter, "none") != 0 : !recipe->kernel;
}

static void judge_refusal(struct trial *trial, const struct recipe *recipe, enum cpu_set cpu)
{
    trial->verdict->refused = true;
    if (trial->scenario->refused_on & cpu)
        return;
    if (is_required(trial, recipe->branch_request))
        verdict_add(trial->verdict, "refusal", "the request is accepted, as --require asks", failure());
    else if (!(trial->scenario->optional_on & cpu) || has_software_stage(recipe))
        verdict_add(trial->verdict, "refusal", "the request is accepted", failure());
}

static bool is_limited_clash(const struct session *session)
{
    if (cpu_set_of(&session->config) != ON_POWER5 || session->event_count != 2 ||
        driver_failed(session->machine.driver))
        return false;
    uint64_t code = session->events[0].parsed->attr.config;
    return code >> POWER5_COUNTER_SHIFT >= FIRST_LIMITED_COUNTER &&
           code == session->events[1].parsed->attr.config && strstr(failure(), "compute_mmcr failed");
}

static void judge_coverage(struct trial *trial)
{
    const struct session *session = trial->session;
    if (session->kind == SESSION_SAMPLE && !session->samples)
        trial_fail(trial, "samples", 0, "some samples", "none");
    else if (session->recipe.branch_request && !trial->branches)
        trial_fail(trial, "branch stack", 0, "some branches", "every stack is empty");
    else if ((trial->scenario->judges & JUDGE_SOME_DATA_ADDRESS) && !trial->data_addresses)
        trial_fail(trial, "data address", 0, "some samples with a data address", "none has one");
}

static void judge_run(struct trial *trial, int32_t failed)
{
    struct session *session = trial->session;
    const struct driver_link *link = &session->machine.link;
    if (failed && is_limited_clash(session)) {
        trial->verdict->known[KNOWN_LIMITED_CLASH]++;
        return;
    }
    if (failed)
        trial_fail(trial, "crash", 0, "the run ends normally", failure());
    if (link->complaints)
        trial_fail(trial, "warning", 0, "the driver logs no warning or error",
                   TEXT("%" PRIu64 ", the first: %s", link->complaints, link->first_complaint));
    if (link->complaints || trial->verdict->finding_count)
        return;
    if (session_status(session))
        trial_fail(trial, "workload", 0, "status 0", TEXT("status %" PRId32, session_status(session)));
    judge_counts(trial);
    if (!trial->verdict->finding_count)
        judge_coverage(trial);
    if (!trial->verdict->finding_count && (trial->scenario->judges & JUDGE_EVEN_PROFILE))
        judge_profile(trial);
}

static void watch_run(struct trial *trial)
{
    struct session *session = trial->session;
    struct machine *machine = &session->machine;
    struct session_sink sink = {.context = trial, .sample = on_sample};
    session_add_sink(session, &sink);
    session_follow_control_flow(session, trial->scenario->judges & JUDGE_EVEN_PROFILE);
    follow_branches_for_judge(trial);
    machine->cpu->truth.observer = (struct chip_observer){.context = trial, .span = on_span};
    trial->session_listener = machine->listener;
    machine->listener = (struct machine_listener){trial, on_measuring, on_interrupt_handled};
    machine->link.quiet = true;
    judge_run(trial, session_run(session));
    machine->cpu->truth.observer = (struct chip_observer){0};
    session->sinks = NULL;
}

void trial_run(struct trial *trial, const struct recipe *recipe)
{
    struct config config;
    bool refused = false;
    enum session_kind kind = trial->scenario->kind == SCENARIO_STAT ? SESSION_COUNT : SESSION_SAMPLE;
    enum cpu_set cpu = config_load(&config, recipe->cpu, NULL, 0) ? 0 : cpu_set_of(&config);
    if (cpu & ON_POWER)
        trial->power = power_generation_of((enum pmu_generation)config.chip.cpu.pmu);
    config_free(&config);
    trial->session = session_try_open(recipe, kind, &refused);
    if (!trial->session) {
        if (refused)
            judge_refusal(trial, recipe, cpu);
        else
            verdict_add(trial->verdict, "set-up", "the driver starts, and takes or refuses the events",
                        failure());
        return;
    }
    trial->accounts = allocate(trial->session->event_count, sizeof *trial->accounts);
    if (trial->scenario->refused_on & cpu)
        trial_fail(trial, "refusal", 0, "the request is refused, as this CPU cannot do it", "it is accepted");
    else
        judge_requests(trial);
    if (!trial->verdict->finding_count)
        watch_run(trial);
    session_close(trial->session);
    tally_free(&trial->sampled_places);
    free(trial->accounts);
}
