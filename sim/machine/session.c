#include "sim/machine/session.h"

#include "sim/base/error.h"
#include "sim/machine/host_files.h"
#include "sim/machine/progress.h"
#include "sim/truth/analysis.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int32_t choose_cpu(struct session *session, enum isa *isa)
{
    struct recipe *recipe = &session->recipe;
    const char *program = recipe->arguments ? recipe->arguments[0] : NULL;
    if (program && linux_identify_program(program, isa))
        return -1;
    if (!recipe->cpu)
        recipe->cpu = default_cpu(*isa);
    if (config_load(&session->config, recipe->cpu, recipe->settings.items, recipe->settings.count))
        return -1;
    const struct arch_ops *arch = arch_of(config_architecture(&session->config));
    if (!program)
        *isa = arch->default_isa;
    const struct arch_ops *needed = arch_of(architecture_of_isa(*isa));
    if (arch != needed)
        return fail("%s is %s %s program, which %s cannot run; use --cpu %s", program, needed->article,
                    needed->name, session->config.name, needed->default_cpu);
    if (!pmu_at(&session->config, 0)->chooses_ip && recipe->ip_source != DRIVER_IP_DRIVER)
        return fail("--ip chooses between POWER's SIAR and NIP, and means nothing on %s",
                    session->config.name);
    if (session->config.kernel.max_sample_rate && !session->config.kernel.hz)
        return fail("kernel.max_sample_rate needs the timer tick to end throttling; set kernel.hz too");
    return 0;
}

static int32_t choose_measured_cpus(struct session *session)
{
    const char *list = session->recipe.cpu_list;
    uint64_t cores = session->config.machine.cores;
    session->measured_cpus = list ? 0 : (1U << cores) - 1;
    for (const char *next = list; next;) {
        char *end = NULL;
        uint64_t first = strtoull(next, &end, 10);
        uint64_t last = end[0] == '-' && isdigit((unsigned char)end[1]) ? strtoull(end + 1, &end, 10) : first;
        if (!isdigit((unsigned char)*next) || (*end && *end != ',') || last < first)
            return fail("-C needs a list of CPUs like 0,2-3, not \"%s\"", list);
        if (last >= cores)
            return fail("-C %s: the last CPU is number %" PRIu64 "; --set machine.cores=N gives up to %d",
                        list, cores - 1, MAX_CORES);
        session->measured_cpus |= (2U << last) - (1U << first);
        next = *end ? end + 1 : NULL;
    }
    return 0;
}

static int32_t load_filter(struct session *session)
{
    struct recipe *recipe = &session->recipe;
    recipe->software_filter = branch_filter_name(recipe->software_filter, recipe->kernel);
    if (strcmp(recipe->software_filter, "builtin") == 0)
        session->filter.keeps = branch_filter_builtin;
    else if (branch_filter_is_file(recipe->software_filter))
        return branch_filter_load(&session->filter, recipe->software_filter);
    return 0;
}

static int32_t open_trace(struct session *session)
{
    const char *path = session->recipe.trace_driver;
    int32_t error = path ? output_file_open(&session->driver_trace, path) : 0;
    return error ? fail("cannot write %s: %s", path, strerror(-error)) : 0;
}

struct session *session_open(const struct recipe *recipe, enum session_kind kind)
{
    return session_try_open(recipe, kind, &(bool){false});
}

struct session *session_try_open(const struct recipe *recipe, enum session_kind kind, bool *refused)
{
    struct session *session = allocate(1, sizeof *session);
    session->recipe = *recipe;
    session->kind = kind;
    enum isa isa = ISA_POWER_LITTLE;
    if (window_plan_check(recipe) || choose_cpu(session, &isa) || choose_measured_cpus(session) ||
        load_filter(session) || open_trace(session) ||
        machine_open(&session->machine, &session->recipe, &session->config, isa,
                     session->driver_trace.stream) ||
        session_open_events(session)) {
        *refused = session->refused && !driver_failed(session->machine.driver);
        // The trace is wanted most when the driver has refused something.
        output_file_commit(&session->driver_trace);
        session_close(session);
        return NULL;
    }
    // Unless asked, a program's own events meet the driver as they would under Linux.
    if (recipe->software_filter)
        session->machine.guest_filter = session->filter;
    session_listen_to_machine(session);
    return session;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    session->machine.link.trace = NULL;
    session->sinks = NULL;
    machine_close(&session->machine);
    host_files_free(session->host_files);
    output_file_discard(&session->driver_trace);
    branch_filter_unload(&session->filter);
    free(session->estimates.events);
    free(session->events);
    event_list_free(&session->parsed);
    config_free(&session->config);
    free(session);
}

void session_add_sink(struct session *session, struct session_sink *sink)
{
    sink->next = session->sinks;
    session->sinks = sink;
}

void session_follow_control_flow(struct session *session, bool profiles)
{
    FOR_EACH_CPU (cpu, &session->machine) {
        cpu->truth.follows_stacks = true;
        cpu->truth.flow.tallies |= profiles;
    }
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        event->truth.keeps_profile |= profiles;
        if (event->truth.branch_request && event->pmu->start_branch_history)
            event->pmu->start_branch_history(&event->cpu->truth.history, event->perf);
    }
}

static void look_around(const struct machine *machine)
{
    // Not through the listener, which `check` replaces.
    const struct session *session = (const void *)((const char *)machine - offsetof(struct session, machine));
    progress_show("%.1f million instructions", (double)machine->instructions / 1e6);
    host_files_check(session->host_files);
}

static void add_up_cpus(struct session *session)
{
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        if (event == event->first)
            continue;
        truth_add_to_first(&event->truth);
        event->first->perf->enabled_cycles += event->perf->enabled_cycles;
        event->first->perf->running_cycles += event->perf->running_cycles;
    }
    FOR_EACH_CPU (cpu, &session->machine)
        if (cpu->number)
            session->machine.cpus->truth.handler_cycles += cpu->truth.handler_cycles;
}

static void spread_analyses(struct session *session)
{
    FOR_EACH_EVENT_OF_CPUS (event, session)
        if (event != event->first && event->first->truth.analysis)
            event->truth.analysis = analysis_for_cpu(event->first->truth.analysis, event->cpu->number);
}

static void gather_analyses(struct session *session)
{
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        if (event == event->first || !event->truth.analysis)
            continue;
        analysis_add_and_free(event->first->truth.analysis, event->truth.analysis);
        event->truth.analysis = NULL;
    }
}

static int32_t watch_host(struct session *session)
{
    if (!session->host_files)
        session->host_files = host_files_watch(session);
    session->machine.progress = look_around;
    return host_files_check(session->host_files);
}

int32_t session_fast_forward(struct session *session, uint64_t skip)
{
    struct machine *machine = &session->machine;
    if (machine->system)
        region_skip_more(&machine->region, skip - session->recipe.skip);
    session->recipe.skip = skip;
    return watch_host(session) ? -1 : machine_run_to_region(machine);
}

int32_t session_reopen(struct session *session, const struct recipe *recipe, enum session_kind kind)
{
    struct machine *machine = &session->machine;
    uint64_t cycle = chip_cycle(machine->cpu->chip);
    const char *software_filter = session->recipe.software_filter;
    session->recipe = *recipe;
    session->recipe.software_filter = software_filter;
    session->kind = kind;
    config_free(&session->config);
    free(session->events);
    session->events = NULL;
    if (window_plan_check(recipe) || choose_cpu(session, &machine->isa) || machine_replace_chip(machine) ||
        session_open_events(session) || machine_resume(machine, cycle))
        return -1;
    session_listen_to_machine(session);
    return 0;
}

int32_t session_run(struct session *session)
{
    spread_analyses(session);
    int32_t failed = watch_host(session) ? -1 : machine_run(&session->machine);
    progress_clear();
    // Last, because an overwritten program also causes faults, for which it is not to blame.
    if (host_files_check(session->host_files))
        failed = -1;
    FOR_EACH_EVENT_OF_CPUS (event, session)
        truth_drop_overflow(&event->truth, "run_ended");
    gather_analyses(session);
    if (session->kind == SESSION_SAMPLE && !session->keeps_cpus_apart)
        add_up_cpus(session);
    if (!failed)
        session_report_losses(session);
    session->machine.link.trace = NULL;
    int32_t error = output_file_commit(&session->driver_trace);
    return error && !failed ? fail("cannot write %s: %s", session->recipe.trace_driver, strerror(-error))
                            : failed;
}

int32_t session_status(const struct session *session)
{
    return session->machine.state == MACHINE_FINISHED ? linux_ending(session->machine.system).status : 0;
}

char *session_describe_crash(struct session *session)
{
    struct machine *machine = &session->machine;
    if (machine->state != MACHINE_FINISHED)
        return NULL;
    struct linux_ending ending = linux_ending(machine->system);
    if (!ending.signal)
        return NULL;
    const char *name = sigabbrev_np(ending.signal);
    char *killed = name ? format_text("the program was killed by SIG%s", name)
                        : format_text("the program was killed by signal %" PRId32, ending.signal);
    if (!ending.pc)
        return killed;
    char place[CODE_TEXT_SIZE];
    char access[sizeof ", accessing 0xffffffffffffffff"] = "";
    code_map_select(machine->code, machine->tasks.first_pid);
    code_map_name(machine->code, code_map_locate(machine->code, ending.pc), place);
    if (ending.faulted && (ending.signal == SIGSEGV || ending.signal == SIGBUS))
        snprintf(access, sizeof access, ", accessing 0x%" PRIx64, ending.fault_address);
    char *text = format_text("%s at 0x%" PRIx64 " (%s)%s", killed, ending.pc, place, access);
    free(killed);
    return text;
}

struct session_count session_count_on_cpu(const struct session_event *event)
{
    struct perf_event *perf = event->perf;
    struct session_count count = {
        .raw = perf_event_read(perf->core, perf).value,
        .truth = event->truth.counted + event->truth.missed,
        .running = 1,
        .from_model = !perf->hardware,
    };
    if (perf_is_clock(&perf->attr))
        count.truth = perf_cycles_to_ns(perf->core, count.truth);
    else if (count.from_model)
        count.raw = count.truth;
    count.value = count.raw;
    if (perf->failed || perf->leader->failed) {
        count.running = 0;
    } else if (perf->running_cycles != perf->enabled_cycles) {
        count.running = (double)perf->running_cycles / (double)perf->enabled_cycles;
        if (perf->running_cycles)
            count.value =
                (uint64_t)((unsigned __int128)count.raw * perf->enabled_cycles / perf->running_cycles);
    }
    return count;
}

struct session_count session_count(struct session *session, const struct session_event *event)
{
    struct session_count sum = session_count_on_cpu(event);
    if (!event->next)
        return sum;
    double enabled = (double)event->perf->enabled_cycles;
    double running = sum.running * enabled;
    for (event = event->next; event; event = event->next) {
        struct session_count part = session_count_on_cpu(event);
        sum.raw += part.raw;
        sum.value += part.value;
        sum.truth += session->kind == SESSION_SAMPLE ? 0 : part.truth;
        enabled += (double)event->perf->enabled_cycles;
        running += part.running * (double)event->perf->enabled_cycles;
    }
    sum.running = enabled > 0 ? running / enabled : sum.running;
    return sum;
}
