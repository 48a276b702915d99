// A program's events, and the families that inheritance makes of them.
#include "sim/perf/guest/events.h"

#include "sim/perf/guest/ring.h"

int32_t guest_event_create(struct guest_perf *guest, struct perf_core *core, struct perf_request *request,
                           struct guest_event *original, struct guest_event **created)
{
    if (guest->event_count == MAX_GUEST_EVENTS) {
        warn_once(guest->host.system, "the program has %d perf events, and can open or inherit no more",
                  MAX_GUEST_EVENTS);
        return -ENOSPC;
    }
    struct guest_event *event = allocate(1, sizeof *event);
    *event = (struct guest_event){
        .guest = guest, .next = guest->events, .original = original ? original : event, .output = event};
    request->listener = guest_event_listener(event);
    request->stage = guest->host.stage;
    int32_t error = perf_event_open(core, request, &event->perf);
    if (error) {
        free(event);
        return error > 0 ? -error : -EIO; // a driver that has crashed ends the run
    }
    event->perf->id = event->original->perf->id;
    perf_event_set_enabled(event->perf->core, event->perf, !request->attr.disabled);
    guest->events = *created = event;
    guest->event_count++;
    return 0;
}

void guest_event_destroy(struct guest_event *event)
{
    struct guest_perf *guest = event->guest;
    FOR_EACH_GUEST_EVENT (other, guest)
        if (other->output == event)
            other->output = other;
    // Heirs are newer, so the event itself goes last.
    struct guest_event **link = &guest->events;
    for (bool done = false; *link && !done;) {
        struct guest_event *member = *link;
        done = member == event;
        if (!done && member->original != event) {
            link = &member->next;
            continue;
        }
        perf_event_close(member->perf->core, member->perf);
        *link = member->next;
        guest->event_count--;
        ring_destroy(member->ring);
        free(member);
    }
}

uint32_t guest_family_set_enabled(struct guest_event *original, bool enabled)
{
    uint32_t changed = 0;
    FOR_EACH_IN_FAMILY (event, original) {
        // A pinned event that found no room stays so until it is enabled again.
        struct perf_event *perf = event->perf;
        if (perf->retired || (perf->failed ? !enabled : perf->enabled == enabled))
            continue;
        perf_event_set_enabled(perf->core, perf, enabled);
        changed |= 1U << perf->core->cpu;
    }
    return changed;
}

void guest_reschedule(struct guest_perf *guest, uint32_t cpus, bool enabled)
{
    FOR_EACH_PERF_CORE (core, guest->core)
        if (cpus >> core->cpu & 1)
            (enabled ? perf_reschedule : perf_remove_disabled)(core);
}

struct perf_count guest_family_read(struct guest_event *original, struct perf_reading *times)
{
    struct perf_core *core = original->guest->core;
    struct perf_count total = {original->departed.count, original->perf->id, 0};
    uint64_t enabled = original->departed.enabled_cycles;
    uint64_t running = original->departed.running_cycles;
    FOR_EACH_IN_FAMILY (event, original) {
        struct perf_count count = perf_event_read(event->perf->core, event->perf);
        total.value += count.value;
        total.lost += count.lost;
        enabled += event->perf->enabled_cycles;
        running += event->perf->running_cycles;
    }
    if (times) {
        times->time_enabled = perf_cycles_to_ns(core, enabled);
        times->time_running = perf_cycles_to_ns(core, running);
    }
    return total;
}

bool guest_family_has_ended(const struct guest_event *original)
{
    bool ended = true;
    FOR_EACH_IN_FAMILY (event, original)
        ended &= event->perf->retired;
    return ended;
}
