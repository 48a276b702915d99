#include "sim/tools/check/trial.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FAILURES = 5000 // after which even a run that keeps going stops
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
    if (machine->state == MACHINE_RUNNING &&
        (!trial->verdict->keep_going || ++trial->failures == MOST_FAILURES))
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
    return peek_register(trial->session->machine.cpu->chip, number);
}

static const char *mode_name(uint32_t mode)
{
    static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_USER] = "user",
        [PERF_RECORD_MISC_KERNEL] = "kernel",
        [PERF_RECORD_MISC_HYPERVISOR] = "hypervisor",
    };
    return names[mode] ? names[mode] : "unknown";
}

void judge_privilege_label(struct trial *trial, uint32_t expected)
{
    uint32_t mode = trial->sample->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode != expected)
        trial_fail(trial, "privilege label", trial->sample->sample->ip,
                   TEXT("the label %s", mode_name(expected)),
                   TEXT("a %s address labelled as %s", mode_name(expected), mode_name(mode)));
}

bool driver_has_format(struct driver *driver, const char *name)
{
    size_t count = 0;
    const struct driver_attribute *attributes = driver_attributes(driver, &count);
    for (size_t index = 0; attributes && index < count; index++)
        if (strcmp(attributes[index].group, "format") == 0 && strcmp(attributes[index].name, name) == 0)
            return true;
    return false;
}

static void on_sample(void *context, const struct session_sample *sample)
{
    struct trial *trial = context;
    trial->sample = sample;
    trial->verdict->samples++;
    judge_period(trial);
    trial->rules->judge_sample(trial);
    if (trial->scenario->judges & JUDGE_EVEN_PROFILE)
        tally_add(&trial->sampled_places, code_map_locate(trial->session->machine.code, sample->sample->ip),
                  0, 1);
    trial->sample = NULL;
}

static void on_span(void *context, const struct span *span)
{
    struct trial_cpu *own = context;
    const struct session *session = own->trial->session;
    const struct cpu *cpu = &session->machine.cpus[own - own->trial->cpus];
    if (own->tid != cpu->perf.task.tid) {
        // The start and the end of a lone task are not switches.
        bool switched = session->machine.cpu_count > 1 ||
                        (cpu->perf.task.tid ? own->has_run : session->events->perf->scope == PERF_WHOLE_CPU);
        own->has_run = true;
        own->switches += switched;
        own->trial->switches += switched;
        for (size_t index = 0; index < HARDWARE_FILTERS; index++)
            own->histories[index].count = 0;
    }
    own->tid = cpu->perf.task.tid;
    if (!session->recipe.weights || !cpu->truth.thawed[session->events->truth.unit])
        return;
    for (uint64_t seq = span->first; seq < span->completed; seq++)
        if (slot_has(span_slot(span, seq), DETAIL_TAGGED))
            own->tagged = *span_slot(span, seq);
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
    return strcmp(branch_filter_name(recipe->software_filter, recipe->kernel), "none") != 0;
}

static void judge_refusal(struct trial *trial, const struct recipe *recipe, uint32_t cpu)
{
    trial->verdict->refused = true;
    if (trial->is_users)
        finding_text(trial->verdict->error, "%s", failure());
    if (trial->is_users || (trial->scenario->refused_on & cpu))
        return;
    if (is_required(trial, recipe->branch_request))
        verdict_add(trial->verdict, "refusal", "the request is accepted, as --require asks", failure());
    else if (!(trial->scenario->optional_on & cpu) || has_software_stage(recipe))
        verdict_add(trial->verdict, "refusal", "the request is accepted", failure());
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

static bool goes_on(const struct trial *trial)
{
    return !trial->verdict->finding_count || (trial->verdict->keep_going && trial->failures < MOST_FAILURES);
}

// In the user's own run, most failures are the program's or the simulator's.
static bool is_drivers_failure(const struct trial *trial)
{
    return !trial->is_users || driver_failed(trial->session->machine.driver) ||
           strncmp(failure(), "the driver ", strlen("the driver ")) == 0;
}

static void judge_run(struct trial *trial, int32_t failed)
{
    struct session *session = trial->session;
    const struct driver_link *link = &session->machine.link;
    if (failed && trial->rules->excuse_failure && trial->rules->excuse_failure(trial))
        return;
    if (failed && is_drivers_failure(trial))
        trial_fail(trial, "crash", 0, "the run ends normally", failure());
    else if (failed)
        finding_text(trial->verdict->error, "%s", failure());
    if (link->complaints)
        trial_fail(trial, "warning", 0, "the driver logs no warning or error",
                   TEXT("%" PRIu64 ", the first: %s", link->complaints, link->first_complaint));
    if (failed || !goes_on(trial))
        return;
    if (session_status(session) && !trial->is_users)
        trial_fail(trial, "workload", 0, "status 0", TEXT("status %" PRId32, session_status(session)));
    // A run that is cut short in its handler leaves the last counts unread.
    if (!session->recipe.max_samples)
        judge_counts(trial);
    if (trial->is_users && !session->samples && !trial->verdict->finding_count)
        finding_text(trial->verdict->error, "the run gave no sample to judge; give a shorter period with -c");
    if (goes_on(trial) && !trial->is_users)
        judge_coverage(trial);
    if (goes_on(trial) && (trial->scenario->judges & JUDGE_EVEN_PROFILE))
        judge_profile(trial);
}

static void watch_run(struct trial *trial)
{
    struct session *session = trial->session;
    struct machine *machine = &session->machine;
    struct session_sink sink = {.context = trial, .sample = on_sample};
    session_add_sink(session, &sink);
    session_follow_control_flow(session, trial->scenario->judges & JUDGE_EVEN_PROFILE);
    session->keeps_cpus_apart = true;
    FOR_EACH_CPU (cpu, machine) {
        trial->cpus[cpu->number].trial = trial;
        if (trial->rules->begin)
            trial->rules->begin(trial, cpu);
        cpu->truth.observer = (struct chip_observer){.context = &trial->cpus[cpu->number], .span = on_span};
    }
    trial->session_listener = machine->listener;
    machine->listener = (struct machine_listener){trial, on_measuring, on_interrupt_handled};
    machine->link.quiet = true;
    judge_run(trial, session_run(session));
    FOR_EACH_CPU (cpu, machine)
        cpu->truth.observer = (struct chip_observer){0};
    session->sinks = NULL;
}

// The user's own events may be those of any PMU of the CPU.
static bool knows_events(struct trial *trial)
{
    const struct session *session = trial->session;
    for (const struct session_event *event = session->events; event < session->events + session->event_count;
         event++) {
        const struct check_rules *rules = event->pmu ? event->pmu->check : NULL;
        if (rules && trial->is_users && event == session->events)
            trial->rules = rules;
        if (rules == trial->rules)
            continue;
        if (rules)
            finding_text(trial->verdict->error, "check judges one PMU at a time; give %s a run of its own",
                         event->name);
        else
            finding_text(trial->verdict->error, "check has no rules for the samples of %s", event->name);
        return false;
    }
    return true;
}

void trial_run(struct trial *trial, const struct recipe *recipe)
{
    bool refused = false;
    enum session_kind kind = trial->scenario->kind == SCENARIO_STAT ? SESSION_COUNT : SESSION_SAMPLE;
    trial->session = session_try_open(recipe, kind, &refused);
    if (!trial->session) {
        if (refused)
            judge_refusal(trial, recipe, trial->chip);
        else if (trial->is_users && !strstr(failure(), "the Linux driver "))
            finding_text(trial->verdict->error, "%s", failure());
        else
            verdict_add(trial->verdict, "set-up", "the driver starts, and takes or refuses the events",
                        failure());
        return;
    }
    uint32_t cpu_count = trial->session->machine.cpu_count;
    trial->accounts = allocate(trial->session->event_count * cpu_count, sizeof *trial->accounts);
    trial->cpus = allocate(cpu_count, sizeof *trial->cpus);
    if (trial->scenario->refused_on & trial->chip) {
        trial_fail(trial, "refusal", 0, "the request is refused, as this CPU cannot do it", "it is accepted");
    } else if (knows_events(trial)) {
        judge_requests(trial);
        if (goes_on(trial))
            watch_run(trial);
    }
    session_close(trial->session);
    tally_free(&trial->sampled_places);
    free(trial->accounts);
    free(trial->cpus);
}
