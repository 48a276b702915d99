#include "sim/session/session.h"

#include "sim/error.h"
#include "sim/session/host_files.h"
#include "sim/session/progress.h"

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

static int32_t load_filter(struct session *session)
{
    struct recipe *recipe = &session->recipe;
    if (!recipe->software_filter)
        recipe->software_filter = recipe->kernel ? "none" : "builtin";
    if (strcmp(recipe->software_filter, "builtin") == 0)
        session->filter.keeps = branch_filter_builtin;
    else if (strcmp(recipe->software_filter, "none") != 0)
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
    if (choose_cpu(session, &isa) || load_filter(session) || open_trace(session) ||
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
    if (session->filter.library)
        branch_filter_unload(&session->filter);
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
    struct truth *truth = &session->machine.cpu->truth;
    truth->follows_stacks = true;
    truth->flow.tallies |= profiles;
    for (struct session_event *event = session->events; event < session->events + session->event_count;
         event++) {
        event->truth.keeps_profile |= profiles;
        if (event->truth.branch_request)
            branch_history_start(&truth->history, &session->config.chip, event->perf->hardware_branch_filter);
    }
}

static void look_around(const struct machine *machine)
{
    // Not through the listener, which `check` replaces.
    const struct session *session = (const void *)((const char *)machine - offsetof(struct session, machine));
    progress_show("%.1f million instructions", (double)machine->instructions / 1e6);
    host_files_check(session->host_files);
}

int32_t session_run(struct session *session)
{
    session->host_files = host_files_watch(session);
    session->machine.progress = look_around;
    int32_t failed = host_files_check(session->host_files) ? -1 : machine_run(&session->machine);
    progress_clear();
    // Last, because an overwritten program also causes faults, for which it is not to blame.
    if (host_files_check(session->host_files))
        failed = -1;
    for (size_t index = 0; index < session->event_count; index++)
        truth_drop_overflow(&session->events[index].truth, "run_ended");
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

struct session_count session_count(struct session *session, const struct session_event *event)
{
    struct perf_event *perf = event->perf;
    struct session_count count = {
        .raw = perf_event_read(&session->machine.cpu->perf, perf).value,
        .truth = event->truth.counted + event->truth.missed,
        .running = 1,
        .from_model = !perf->hardware,
    };
    count.value = count.raw = count.from_model ? count.truth : count.raw;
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
