// Carries samples and the records around them from the perf core to the session's sinks.
#include "sim/base/resources.h"
#include "sim/machine/session.h"
#include "sim/perf/guest/guest.h"
#include "traces/perf_data.h"

#include <stdlib.h>
#include <string.h>

static void deliver_record(struct session *session, int32_t size)
{
    for (const struct session_sink *sink = session->sinks; sink && size > 0; sink = sink->next)
        if (sink->record)
            sink->record(sink->context, &session->record);
}

static const struct perf_event_attr *tracking_attr(const struct session *session)
{
    return &session->events[0].perf->attr;
}

static struct perf_origin origin_of(const struct session *session, struct linux_task_id task)
{
    struct perf_origin origin = perf_origin_now(&session->machine.cpu->perf, session->events[0].perf);
    origin.pid = (uint32_t)task.pid;
    origin.tid = (uint32_t)task.tid;
    return origin;
}

// ---- Samples

static void report_ring_losses(struct session *session, const struct cpu *cpu)
{
    struct session_ring *ring = &session->rings[cpu->number];
    struct perf_origin origin = perf_origin_now(&cpu->perf, session->events[0].perf);
    if (ring->lost)
        deliver_record(session,
                       perf_encode_lost(&session->record, tracking_attr(session), &origin, ring->lost));
    ring->lost = 0;
}

// The reader empties the ring one time slice after it is woken.
static bool fits_in_ring(struct session *session, uint64_t size)
{
    struct session_ring *ring = &session->rings[session->machine.cpu->number];
    uint64_t now = chip_cycle(session->machine.cpu->chip);
    if (ring->drained_at && now >= ring->drained_at)
        ring->used = ring->drained_at = 0;
    bool fits = !ring->size || ring->used + size <= ring->size;
    ring->used += fits ? size : 0;
    if (ring->size && !ring->drained_at && (!fits || ring->used * 2 >= ring->size))
        ring->drained_at = now + session->config.kernel.time_slice;
    return fits;
}

static const struct truth_point *reported_point(const struct sample_truth *truth, uint64_t ip,
                                                bool prefer_sampled)
{
    bool names_sampled = truth->sampled.known && truth->sampled.address == ip;
    if (truth->nip.address == ip && !(names_sampled && prefer_sampled))
        return &truth->nip;
    return names_sampled ? &truth->sampled : NULL;
}

// Each task's counts are its own. perf before 6.12 takes a period as the step since the last count with the
// same id, so neither tasks nor CPUs may share one.
static int32_t encode_sample(struct session *session, const struct perf_event *perf,
                             const struct perf_sample *sample)
{
    if (!sample->reading.count)
        return perf_encode_sample(&session->record, &perf->attr, sample);
    uint32_t task =
        perf->scope == PERF_WHOLE_CPU ? 0 : sample->origin.tid - (uint32_t)session->machine.tasks.first_pid;
    uint32_t stream = (task * session->machine.cpu_count + sample->origin.cpu) % SESSION_READ_IDS;
    struct perf_count counts[PERF_MAX_GROUP];
    for (size_t index = 0; index < sample->reading.count; index++) {
        counts[index] = sample->reading.counts[index];
        counts[index].id = perf_data_spare_id(counts[index].id, stream);
    }
    struct perf_sample own = *sample;
    own.reading.counts = counts;
    return perf_encode_sample(&session->record, &perf->attr, &own);
}

// IBS hands Linux the tagged op's address among the interrupt's registers. No unwinder can start from that
// mixture, so the registers that go with a stack dump are all the interrupt's.
static void match_registers_to_stack(const struct cpu *cpu, struct perf_sample *sample,
                                     uint64_t values[PERF_REGISTER_COUNT])
{
    if (!sample->user_stack || cpu->kernel.interrupted.privilege != DRIVER_USER)
        return;
    memcpy(values, sample->user_registers.values, PERF_REGISTER_COUNT * sizeof *values);
    values[cpu->arch->sampled_registers(&cpu->config->chip)->ip] = cpu->kernel.interrupted.ip;
    sample->user_registers.values = values;
}

static void on_sample(void *context, struct perf_event *perf, const struct perf_sample *made, bool from_siar)
{
    struct session_event *event = context;
    struct session *session = event->session;
    if (session->machine.state != MACHINE_RUNNING)
        return;
    event->counted_at_period_end = event->truth.counted;
    struct perf_sample matched = *made;
    const struct perf_sample *sample = &matched;
    uint64_t user_registers[PERF_REGISTER_COUNT];
    match_registers_to_stack(event->cpu, &matched, user_registers);
    const struct sample_truth *truth = perf_is_clock(&perf->attr)
                                           ? truth_take_timer_sample(&event->cpu->truth, &event->truth)
                                           : truth_take_sample(&event->cpu->truth, &event->truth);
    int32_t size = encode_sample(session, perf, sample);
    if (size < 0 || !fits_in_ring(session, (uint64_t)size)) {
        truth_count_drop(&event->truth, "ring_full");
        session->rings[event->cpu->number].lost++;
        return;
    }
    if (session->rings[event->cpu->number].lost) {
        report_ring_losses(session, event->cpu);
        encode_sample(session, perf, sample);
    }
    deliver_record(session, size);
    bool exact = sample->misc & PERF_RECORD_MISC_EXACT_IP;
    struct session_event *owner = session->keeps_cpus_apart ? event : event->first;
    struct session_sample whole = {owner, sample, truth,
                                   reported_point(truth, sample->ip, from_siar || exact)};
    for (const struct session_sink *sink = session->sinks; sink; sink = sink->next)
        if (sink->sample)
            sink->sample(sink->context, &whole);
    owner->samples++;
    if (++session->samples == session->recipe.max_samples)
        session->machine.state = MACHINE_STOPPED;
}

static struct missing_sample missing_sample_of(const struct session_event *event)
{
    const struct cpu *cpu = event->cpu;
    return (struct missing_sample){&cpu->perf, event->perf, &cpu->truth, event->truth.unit,
                                   .counted = event->truth.counted - event->counted_at_period_end};
}

static void on_drop(void *context, struct perf_event *perf)
{
    struct session_event *event = context;
    struct missing_sample missing = missing_sample_of(event);
    uint64_t lost = driver_event_get(missing.core->driver, perf->hardware, DRIVER_FIELD_LOST_SAMPLES);
    missing.counted_as_lost = lost != event->lost_by_driver;
    event->lost_by_driver = lost;
    truth_drop_overflow(&event->truth,
                        event->pmu->drop_reason ? event->pmu->drop_reason(&missing) : "driver");
}

// Some drivers say nothing when they make no sample.
static void account_for_silent_drops(void *context)
{
    struct session *session = context;
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        struct truth_event *truth = &event->truth;
        struct missing_sample missing = missing_sample_of(event);
        if (event->cpu != session->machine.cpu || !truth->overflowed || !event->pmu->silent_drop_reason ||
            !missing.truth->thawed[truth->unit])
            continue;
        const char *reason = event->pmu->silent_drop_reason(&missing);
        if (reason) {
            event->counted_at_period_end = truth->counted;
            truth_drop_overflow(truth, reason);
        }
        truth->overflowed = false;
    }
}

static void on_schedule(void *context, struct perf_event *perf)
{
    struct session_event *event = context;
    // Such a unit forgets its tag when it is stopped.
    if (event->truth.stopping && !perf->placed)
        truth_drop_overflow(&event->truth, "interrupt_withdrawn");
    event->truth.stopping = event->pmu && !event->pmu->counts && perf->placed && !perf->timed &&
                            (event->truth.enabled || event->truth.stopping);
    event->truth.enabled = perf->timed && (!perf->core->napping || perf_is_clock(&perf->attr));
    // Counters say themselves when they stop, and run for a moment if a napping CPU is reprogrammed.
    bool asleep = perf->core->napping && !(event->pmu && event->pmu->counts);
    event->truth.placed = perf->placed && !perf->throttled && !asleep;
}

static void on_throttle(void *context, struct perf_event *perf)
{
    struct session *session = ((struct session_event *)context)->session;
    struct perf_origin origin = perf_origin_now(perf->core, perf);
    on_schedule(context, perf);
    deliver_record(session,
                   perf_encode_throttle(&session->record, &perf->attr, &origin,
                                        perf->throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE));
}

struct perf_listener session_event_listener(struct session_event *event)
{
    return (struct perf_listener){event, on_sample, on_drop, on_throttle, on_schedule, NULL};
}

void session_report_losses(struct session *session)
{
    if (session->kind == SESSION_SAMPLE)
        FOR_EACH_CPU (cpu, &session->machine)
            report_ring_losses(session, cpu);
}

// ---- Tasks and mappings

static void name_task(struct session *session, struct linux_task_id task, const char *name, bool by_exec)
{
    struct perf_origin origin = origin_of(session, task);
    deliver_record(session,
                   perf_encode_comm(&session->record, tracking_attr(session), &origin, name, by_exec));
}

static void on_exec(void *context, struct linux_task_id task, const char *name)
{
    name_task(context, task, name, true);
}

static void on_rename(void *context, struct linux_task_id task, const char *name)
{
    name_task(context, task, name, false);
}

const uint8_t *session_build_id(const struct session *session, const struct linux_mapping *mapping,
                                size_t *size)
{
    char *copy = mapping->resource ? resource_path(mapping->resource) : NULL;
    const struct symbols *symbols = code_map_symbols(session->machine.code, copy ? copy : mapping->name);
    free(copy);
    return symbols ? symbols_build_id(symbols, size) : NULL;
}

static void on_mapping(void *context, struct linux_task_id task, const struct linux_mapping *from)
{
    struct session *session = context;
    if (!(from->protection & MEMORY_EXECUTE) && !tracking_attr(session)->mmap_data)
        return;
    struct perf_origin origin = origin_of(session, task);
    struct perf_mapping mapping = {
        PERF_RECORD_MISC_USER, from->address, from->size, from->offset, from->protection, from->flags,
        from->recorded_name,   NULL,          0};
    if (tracking_attr(session)->build_id)
        mapping.build_id = session_build_id(session, from, &mapping.build_id_size);
    deliver_record(session, perf_encode_mapping(&session->record, tracking_attr(session), &origin, &mapping));
}

static void record_task(struct session *session, uint32_t type, struct linux_task_id parent,
                        struct linux_task_id task)
{
    struct perf_origin origin = origin_of(session, type == PERF_RECORD_FORK ? parent : task);
    struct perf_task ids = {(uint32_t)task.pid, (uint32_t)parent.pid, (uint32_t)task.tid,
                            (uint32_t)parent.tid};
    deliver_record(session, perf_encode_task(&session->record, tracking_attr(session), &origin, type, &ids));
}

static void on_fork(void *context, struct linux_task_id parent, struct linux_task_id child)
{
    record_task(context, PERF_RECORD_FORK, parent, child);
}

static void on_task_exit(void *context, struct linux_task_id task)
{
    struct session *session = context;
    record_task(session, PERF_RECORD_EXIT, guest_parent_at_exit(session->machine.system, task), task);
}

// A task's event ends with the task, and knows of no idle time. A CPU's names the other task too.
static void record_switch(struct session *session, struct linux_task_id task, struct linux_task_id other,
                          uint16_t misc)
{
    const struct perf_event *tracker =
        session->events[session->machine.cpu->number * session->event_count].perf;
    bool whole_cpu = tracker->scope == PERF_WHOLE_CPU;
    if (!tracker->enabled || !(whole_cpu || task.tid))
        return;
    struct perf_origin origin = origin_of(session, task);
    struct perf_task ids = {.pid = (uint32_t)other.pid, .tid = (uint32_t)other.tid};
    deliver_record(session, perf_encode_switch(&session->record, &tracker->attr, &origin, misc,
                                               whole_cpu ? &ids : NULL));
}

static void on_switch(void *context, struct linux_task_id previous, struct linux_task_id next)
{
    struct session *session = context;
    if (!tracking_attr(session)->context_switch)
        return;
    record_switch(session, previous, next, guest_switch_out_misc(session->machine.system, previous));
    record_switch(session, next, previous, 0);
}

// perf's records for an event that the kernel has stopped and started.
static void mark_gap(struct session *session, const struct session_event *event, uint32_t type)
{
    struct perf_origin origin = perf_origin_now(&event->cpu->perf, event->perf);
    if (event->perf->attr.sample_period && !event->perf->throttled)
        deliver_record(session, perf_encode_throttle(&session->record, &event->perf->attr, &origin, type));
}

static bool is_measured(const struct session *session, const struct cpu *cpu)
{
    return session->event_count && session->measured_cpus >> cpu->number & 1;
}

static void set_measuring(void *context, bool measuring)
{
    struct session *session = context;
    const struct machine *machine = &session->machine;
    bool has_windows = session->recipe.every;
    bool resumes = measuring && machine->region.windows.count > 1;
    bool pauses = !measuring && has_windows && machine->state == MACHINE_RUNNING;
    if (measuring && has_windows)
        estimates_open_window(session);
    FOR_EACH_EVENT_OF_CPUS (event, session) {
        // A pinned event that found no room stays failed, so that its count is not believed.
        if (event->perf->failed || !is_measured(session, event->cpu))
            continue;
        perf_event_set_enabled(&event->cpu->perf, event->perf, measuring);
        if (resumes || pauses)
            mark_gap(session, event, pauses ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE);
    }
    FOR_EACH_CPU (cpu, machine) {
        if (is_measured(session, cpu))
            (resumes ? perf_resume : pauses ? perf_pause : perf_reschedule)(&cpu->perf);
        if (pauses)
            truth_end_window(&cpu->truth);
    }
    if (!measuring && has_windows)
        estimates_close_window(session);
}

void session_listen_to_machine(struct session *session)
{
    session->machine.listener = (struct machine_listener){session, set_measuring, account_for_silent_drops};
    estimates_start(session);
    if (session->kind != SESSION_SAMPLE)
        return;
    FOR_EACH_CPU (cpu, &session->machine)
        session->rings[cpu->number].size = session->recipe.ring_pages * session->config.chip.memory.page_size;
    session->watcher.hooks = (struct linux_hooks){.context = session,
                                                  .executed = on_exec,
                                                  .renamed = on_rename,
                                                  .mapped = on_mapping,
                                                  .forked = on_fork,
                                                  .exited = on_task_exit,
                                                  .switched = on_switch};
    machine_watch_tasks(&session->machine, &session->watcher);
}
