// What a program can do with an event's descriptor: read, ioctl, mmap, poll and close.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"
#include "sim/perf/guest/events.h"
#include "sim/perf/guest/ring.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

struct guest_event *guest_event_at(const struct task *task, uint64_t descriptor)
{
    const struct open_file *file = descriptor_file(task, descriptor);
    return file && file->operations == &guest_event_operations ? file->state : NULL;
}

static int64_t read_event(struct open_file *file, struct task *task, void *bytes, size_t size)
{
    struct guest_event *event = file->state;
    uint64_t format = event->perf->attr.read_format;
    if (event->perf->failed)
        return 0;
    struct perf_count counts[PERF_MAX_GROUP];
    struct perf_reading reading = {.counts = counts};
    FOR_EACH_MEMBER (member, event->perf->leader) {
        if (member != event->perf && !(format & PERF_FORMAT_GROUP))
            continue;
        counts[reading.count] = guest_family_read(guest_event_of(member), reading.count ? NULL : &reading);
        reading.count++;
    }
    int32_t length = perf_encode_reading(bytes, size, format, &reading);
    for (int32_t done = 0; done < length; done += sizeof(uint64_t))
        convert_fields(task, (uint8_t *)bytes + done, "8");
    return length;
}

// ---- The ring

static bool is_mapped(const struct open_file *file)
{
    for (const struct process *process = file->system->processes; process; process = process->next)
        for (size_t index = 0; process->space && index < process->space->mapping_count; index++)
            if (process->space->mappings[index].file == file)
                return true;
    return false;
}

// A ring lasts as long as a mapping of it. That is found out only when it matters.
static struct ring *own_ring(struct guest_event *event)
{
    if (!event->ring || is_mapped(event->file))
        return event->ring;
    ring_destroy(event->ring);
    event->ring = NULL;
    close(event->file->host);
    event->file->host = -1;
    FOR_EACH_GUEST_EVENT (other, event->guest)
        if (other->output == event)
            other->output = other;
    return NULL;
}

int32_t guest_redirect_output(struct guest_event *event, struct guest_event *target)
{
    const struct perf_event_attr *attr = &event->perf->attr;
    if (own_ring(event))
        return -EINVAL;
    if (target && (target == event || target->cpu != event->cpu ||
                   (event->cpu < 0 && target->perf->tid != event->perf->tid) ||
                   !guest_clocks_match(attr, &target->perf->attr) ||
                   attr->write_backward != target->perf->attr.write_backward || !own_ring(target->output)))
        return -EINVAL;
    event->output = target ? target->output : event;
    return 0;
}

static int32_t refuse_mapping(struct task *task, const char *what)
{
    warn_once(task->system, "mmap of a perf event: %s is not modelled; the program gets EINVAL", what);
    return -EINVAL;
}

static int32_t map_event(struct open_file *file, struct task *task, struct mapping *mapping)
{
    struct guest_event *event = file->state;
    uint64_t page_size = task->process->space->page_size;
    uint64_t data_size = mapping->size - page_size;
    if ((event->cpu < 0 && event->perf->attr.inherit) || !mapping->shared || data_size & (data_size - 1))
        return -EINVAL;
    if (mapping->offset)
        return refuse_mapping(task, "the AUX area");
    if (data_size / PAGE_BYTES > MAX_RING_PAGES)
        return -EPERM;
    if (own_ring(event->output))
        return event->output == event
                   ? (event->ring->size == data_size ? 0 : -EINVAL)
                   : refuse_mapping(task, "mapping a ring through an event that borrows it");
    event->ring = ring_create(page_size, data_size, &event->perf->attr, mapping->protection & PROT_WRITE,
                              task->system->abi->big_endian, &file->host);
    event->perf->mapped_by = event->ring ? task->process->pid : 0;
    guest_update_user_page(event);
    return event->ring ? 0 : -ENOMEM;
}

// As under Linux, one poll uses up a wake-up.
static uint32_t poll_event(struct open_file *file, struct task *task)
{
    (void)task;
    struct guest_event *event = file->state;
    struct ring *ring = own_ring(event->output);
    if (!ring || guest_family_has_ended(event))
        return POLLHUP;
    bool readable = ring->readable;
    ring->readable = false;
    return readable ? POLLIN : 0;
}

// ---- ioctl

static int64_t enable_or_disable(struct guest_event *event, uint64_t flags, bool enable)
{
    uint32_t changed = 0;
    FOR_EACH_MEMBER (member, event->perf->leader)
        if (member == event->perf || flags & PERF_IOC_FLAG_GROUP)
            changed |= guest_family_set_enabled(guest_event_of(member), enable);
    guest_reschedule(event->guest, changed, enable);
    return 0;
}

static int64_t reset(struct guest_event *event, uint64_t flags)
{
    FOR_EACH_MEMBER (member, event->perf->leader) {
        if (member != event->perf && !(flags & PERF_IOC_FLAG_GROUP))
            continue;
        FOR_EACH_IN_FAMILY (relative, guest_event_of(member))
            perf_event_reset(relative->perf->core, relative->perf);
        guest_update_user_page(guest_event_of(member));
    }
    return 0;
}

static int64_t refresh(struct guest_event *event, uint32_t samples)
{
    if (event->perf->attr.inherit || !event->perf->attr.sample_period)
        return -EINVAL;
    event->samples_left = (uint32_t)(event->samples_left + samples);
    return enable_or_disable(event, 0, true);
}

static int64_t set_period(struct guest_event *event, const struct task *task, uint64_t address)
{
    const struct perf_event_attr *attr = &event->perf->attr;
    uint64_t period = 0;
    if (read_words(task, address, &period, 1) < 0)
        return -EFAULT;
    if (!attr->sample_period || !period ||
        period > (attr->freq ? guest_max_sample_rate(event->guest) : INT64_MAX))
        return -EINVAL;
    perf_event_set_period(event->perf->core, event->perf, period);
    guest_update_user_page(event);
    return 0;
}

static int64_t set_output(struct guest_event *event, const struct task *task, uint64_t descriptor)
{
    struct guest_event *target = guest_event_at(task, descriptor);
    return target || (int32_t)descriptor == -1 ? guest_redirect_output(event, target) : -EBADF;
}

static int64_t pause_output(struct guest_event *event, bool paused)
{
    struct ring *ring = own_ring(event->output);
    if (!ring || !ring->size)
        return -EINVAL;
    ring->paused = paused;
    return 0;
}

// POWER has three bits for a request's direction: none, read and write. The host has two: write and read.
static uint32_t as_host_request(const struct task *task, uint32_t request)
{
    enum {
        POWER_DIRECTION_SHIFT = 29,
        POWER_NONE = 1,
        POWER_READ = 2,
        POWER_WRITE = 4,
    };
    uint32_t direction = request >> POWER_DIRECTION_SHIFT;
    uint32_t rest = request & ((UINT32_C(1) << POWER_DIRECTION_SHIFT) - 1);
    if (!task->system->abi->is_power)
        return request;
    if (!direction || (direction & POWER_NONE && direction != POWER_NONE))
        return 0;
    return rest | ((direction & POWER_READ ? _IOC_READ : 0) | (direction & POWER_WRITE ? _IOC_WRITE : 0))
                      << _IOC_DIRSHIFT;
}

static int64_t control_event(struct open_file *file, struct task *task, uint32_t request, uint64_t argument)
{
    struct guest_event *event = file->state;
    switch (as_host_request(task, request)) {
    case PERF_EVENT_IOC_ENABLE:
        return enable_or_disable(event, argument, true);
    case PERF_EVENT_IOC_DISABLE:
        return enable_or_disable(event, argument, false);
    case PERF_EVENT_IOC_RESET:
        return reset(event, argument);
    case PERF_EVENT_IOC_REFRESH:
        return refresh(event, (uint32_t)argument);
    case PERF_EVENT_IOC_PERIOD:
        return set_period(event, task, argument);
    case PERF_EVENT_IOC_ID:
        return write_word(task, argument, event->perf->id);
    case PERF_EVENT_IOC_SET_OUTPUT:
        return set_output(event, task, argument);
    case PERF_EVENT_IOC_PAUSE_OUTPUT:
        return pause_output(event, argument);
    case PERF_EVENT_IOC_SET_BPF:
    case PERF_EVENT_IOC_QUERY_BPF:
        warn_once(task->system, "ioctl on a perf event: BPF is not modelled; the program gets EINVAL");
        return -EINVAL;
    case PERF_EVENT_IOC_SET_FILTER: // only for tracepoints and hardware traces
        return -EINVAL;
    case PERF_EVENT_IOC_MODIFY_ATTRIBUTES: // only for breakpoints
        return -EOPNOTSUPP;
    default:
        return -ENOTTY;
    }
}

static void close_event(struct open_file *file)
{
    guest_event_destroy(file->state);
}

const struct file_operations guest_event_operations = {
    .name = "anon_inode:[perf_event]",
    .read = read_event,
    .ioctl = control_event,
    .map = map_event,
    .poll = poll_event,
    .close = close_event,
};
