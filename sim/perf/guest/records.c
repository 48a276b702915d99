// Puts samples and the records around them into a program's rings, and wakes it.
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/perf/guest/events.h"
#include "sim/perf/guest/ring.h"

#include <sys/mman.h>

static bool is_running(const struct guest_perf *guest)
{
    return guest->host.is_running(guest->host.context);
}

// Nothing is written while Linux is being taken apart.
static struct ring *ring_of(const struct guest_event *event)
{
    return is_running(event->guest) ? event->original->output->ring : NULL;
}

static struct perf_origin origin_of(const struct guest_event *event, struct linux_task_id task)
{
    struct perf_origin origin = perf_origin_now(event->guest->core, event->perf);
    origin.pid = (uint32_t)task.pid;
    origin.tid = (uint32_t)task.tid;
    origin.time += guest_clock_offset(&event->perf->attr);
    return origin;
}

static void make_readable(const struct guest_event *event)
{
    event->original->output->ring->readable = true;
    FOR_EACH_GUEST_EVENT (reader, event->guest)
        if (reader->file && reader->output == event->original->output)
            reader->file->changes++;
    event->guest->host.system->need_resched = true;
}

static bool is_wakeup_sample(const struct guest_event *event, struct ring *ring)
{
    const struct perf_event_attr *attr = &event->perf->attr;
    if (event->guest->record.header.type != PERF_RECORD_SAMPLE || attr->watermark || !attr->wakeup_events ||
        ++ring->samples_since_wakeup < attr->wakeup_events)
        return false;
    ring->samples_since_wakeup = 0;
    return true;
}

// Writes the guest's `record`, after a report of those lost before it. True if that wakes the reader.
static bool output(struct guest_event *event, int32_t size)
{
    struct ring *ring = ring_of(event);
    if (!ring || !ring->size)
        return false;
    union perf_record report;
    int32_t report_size = 0;
    if (ring->lost) {
        struct perf_origin origin = origin_of(event->original, event->guest->core->task);
        report_size = perf_encode_lost(&report, &event->perf->attr, &origin, ring->lost);
    }
    if (size < 0 || !ring_has_room(ring, (uint64_t)size + (uint64_t)report_size)) {
        ring->lost++;
        event->original->perf->lost++;
        return false;
    }
    bool wakes = ring->lost && ring_write(ring, &report, &event->perf->attr);
    ring->lost = 0;
    wakes |= ring_write(ring, &event->guest->record, &event->perf->attr);
    wakes |= is_wakeup_sample(event, ring);
    if (wakes)
        make_readable(event);
    return wakes;
}

static void output_sideband(struct guest_event *event, int32_t size)
{
    if (output(event, size))
        file_notify(event->original->file, POLL_IN);
}

// ---- From the perf core

// Under O_ASYNC every overflow sends a signal, with or without a ring.
static void on_sample(void *context, struct perf_event *perf, const struct perf_sample *sample,
                      bool from_siar)
{
    (void)from_siar;
    struct guest_event *event = context;
    struct guest_perf *guest = event->guest;
    if (!is_running(guest))
        return;
    struct perf_sample timed = *sample;
    timed.origin = origin_of(event, guest->core->task);
    output(event, perf_encode_sample(&guest->record, &perf->attr, &timed));
    bool is_last = event->samples_left && --event->samples_left == 0;
    if (is_last) {
        perf_event_set_enabled(guest->core, perf, false);
        guest->core->reschedule_wanted = true;
    }
    file_notify(event->original->file, is_last ? POLL_HUP : POLL_IN);
}

static void on_throttle(void *context, struct perf_event *perf)
{
    struct guest_event *event = context;
    struct perf_origin origin = origin_of(event, event->guest->core->task);
    output_sideband(event,
                    perf_encode_throttle(&event->guest->record, &perf->attr, &origin,
                                         perf->throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE));
}

// While `index` is not 0, the count is `offset` plus that PMC.
void guest_update_user_page(struct guest_event *event)
{
    struct perf_event *perf = event->perf;
    struct perf_core *core = perf->core;
    if (!event->ring)
        return;
    const struct ring *ring = event->ring;
    struct perf_event_mmap_page *page = ring->page;
    uint64_t index =
        perf->hardware ? driver_event_get(perf_driver(core), perf->hardware, DRIVER_FIELD_USER_INDEX) : 0;
    uint64_t count = perf->hardware ? driver_event_get(core->driver, perf->hardware, DRIVER_FIELD_COUNT)
                                    : perf_event_read(core, perf).value;
    uint64_t width =
        perf->hardware ? driver_event_get(core->driver, perf->hardware, DRIVER_FIELD_USER_WIDTH) : 0;
    // A program extends the sign of what rdpmc gives.
    uint64_t unused_bits = width ? 64 - width : 0;
    if (index)
        count -= (uint64_t)((int64_t)(driver_event_get(core->driver, perf->hardware, DRIVER_FIELD_PREVIOUS)
                                      << unused_bits) >>
                            unused_bits);
    perf_update_times(core, perf);
    page->lock = ring_half(ring, ring_half(ring, page->lock) + 2);
    if (width) {
        page->cap_user_rdpmc = true;
        page->pmc_width = (uint16_t)width;
    }
    page->index = ring_half(ring, (uint32_t)index);
    page->offset = (int64_t)ring_word(ring, count + event->departed.count);
    page->time_enabled =
        ring_word(ring, perf_cycles_to_ns(core, perf->enabled_cycles + event->departed.enabled_cycles));
    page->time_running =
        ring_word(ring, perf_cycles_to_ns(core, perf->running_cycles + event->departed.running_cycles));
}

static void on_settled(void *context, struct perf_event *perf)
{
    (void)perf;
    guest_update_user_page(context);
}

struct perf_listener guest_event_listener(struct guest_event *event)
{
    return (struct perf_listener){
        .context = event, .sampled = on_sample, .throttled = on_throttle, .settled = on_settled};
}

// ---- Tasks and mappings

static bool follows(const struct guest_event *event, struct linux_task_id task)
{
    const struct perf_event *perf = event->perf;
    return perf->enabled && !perf->failed && !perf->retired && ring_of(event) &&
           (perf->migrates || perf->core == event->guest->core) &&
           (perf->scope == PERF_WHOLE_CPU || perf->tid == task.tid);
}

void guest_record_name(struct guest_perf *guest, struct linux_task_id task, const char *name, bool by_exec)
{
    FOR_EACH_GUEST_EVENT (event, guest) {
        if (!follows(event, task) || !event->perf->attr.comm)
            continue;
        struct perf_origin origin = origin_of(event, task);
        output_sideband(event, perf_encode_comm(&guest->record, &event->perf->attr, &origin, name, by_exec));
    }
}

void guest_record_mapping(struct guest_perf *guest, struct linux_task_id task,
                          const struct linux_mapping *from)
{
    struct perf_mapping mapping = {.mode = PERF_RECORD_MISC_USER,
                                   .address = from->address,
                                   .size = from->size,
                                   .offset = from->offset,
                                   .protection = from->protection,
                                   .flags = from->flags,
                                   .path = from->recorded_name};
    const struct mapping *mapped = NULL;
    if (guest->events && from->is_file)
        mapped = space_find(task_find(guest->host.system, task.tid)->process->space, from->address);
    // The program must see its own name for the file, not the host's.
    if (mapped && mapped->file && mapped->file->path)
        mapping.path = mapped->file->path;
    FOR_EACH_GUEST_EVENT (event, guest) {
        const struct perf_event_attr *attr = &event->perf->attr;
        if (!follows(event, task) ||
            !(from->protection & PROT_EXEC ? attr->mmap || attr->mmap2 : attr->mmap_data))
            continue;
        struct perf_origin origin = origin_of(event, task);
        output_sideband(event, perf_encode_mapping(&guest->record, attr, &origin, &mapping));
    }
}

void guest_record_task(struct guest_perf *guest, uint32_t type, struct linux_task_id parent,
                       struct linux_task_id task)
{
    struct linux_task_id actor = type == PERF_RECORD_FORK ? parent : task;
    struct perf_task ids = {(uint32_t)task.pid, (uint32_t)parent.pid, (uint32_t)task.tid,
                            (uint32_t)parent.tid};
    FOR_EACH_GUEST_EVENT (event, guest) {
        const struct perf_event_attr *attr = &event->perf->attr;
        if (!follows(event, actor) ||
            !(attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data))
            continue;
        struct perf_origin origin = origin_of(event, actor);
        output_sideband(event, perf_encode_task(&guest->record, attr, &origin, type, &ids));
    }
}

static void record_half_of_switch(struct guest_perf *guest, struct linux_task_id task,
                                  struct linux_task_id other, uint16_t misc)
{
    struct perf_task ids = {.pid = (uint32_t)other.pid, .tid = (uint32_t)other.tid};
    FOR_EACH_GUEST_EVENT (event, guest) {
        if (!follows(event, task) || !event->perf->attr.context_switch)
            continue;
        struct perf_origin origin = origin_of(event, task);
        output_sideband(event, perf_encode_switch(&guest->record, &event->perf->attr, &origin, misc,
                                                  event->perf->scope == PERF_WHOLE_CPU ? &ids : NULL));
    }
}

uint16_t guest_switch_out_misc(const struct linux_system *system, struct linux_task_id id)
{
    const struct task *task = task_find(system, id.tid);
    bool preempted = task && !task->call.waiting && !task->process->stopped;
    return PERF_RECORD_MISC_SWITCH_OUT | (preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
}

void guest_record_switch(struct guest_perf *guest, struct linux_task_id previous, struct linux_task_id next)
{
    if (!guest->events)
        return;
    record_half_of_switch(guest, previous, next, guest_switch_out_misc(guest->host.system, previous));
    record_half_of_switch(guest, next, previous, 0);
}
