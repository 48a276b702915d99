// What the files of this folder share. Their functions return a negative errno on failure.
#pragma once

#include "sim/linux/files/files.h"
#include "sim/perf/guest/guest.h"

enum {
    MAX_GUEST_EVENTS = 4096, // inherited ones included
    MAX_RING_PAGES = 32768,
    DEFAULT_MAX_SAMPLE_RATE = 100000,
};

struct guest_event {
    struct guest_perf *guest;
    struct guest_event *next;
    struct perf_event *perf;
    struct guest_event *original; // the one that it was inherited from, at first; or itself
    uint64_t samples_left;        // as PERF_EVENT_IOC_REFRESH allows, or 0 for no limit

    // The rest belongs to an original.
    struct open_file *file;
    int32_t owner; // the task that opened it
    int32_t cpu;
    struct ring *ring;          // its own, or NULL
    struct guest_event *output; // whose ring it writes to
    struct {
        uint64_t count, enabled_cycles, running_cycles;
    } departed; // the sum of its heirs whose tasks have ended
};

struct guest_perf {
    struct guest_perf_host host;
    struct perf_core *core;     // the running CPU's
    struct guest_event *events; // newest first
    size_t event_count;
    union perf_record record;
};

#define FOR_EACH_GUEST_EVENT(event, guest)                                                                   \
    for (struct guest_event *event = (guest)->events; event; event = event->next)

// An original and all that inherited it.
#define FOR_EACH_IN_FAMILY(event, head)                                                                      \
    FOR_EACH_GUEST_EVENT (event, (head)->guest)                                                              \
        if (event->original == (head))

static inline struct guest_event *guest_event_of(const struct perf_event *event)
{
    return event->listener.context;
}

// ---- attr.c

// Copies and checks the attr, and names on standard error what Linux would take but is not modelled.
int32_t guest_read_attr(const struct guest_perf *guest, struct task *task, uint64_t address,
                        struct perf_event_attr *attr);
uint64_t guest_max_sample_rate(const struct guest_perf *guest);

// What the event's clock reads at boot.
uint64_t guest_clock_offset(const struct perf_event_attr *attr);
bool guest_clocks_match(const struct perf_event_attr *one, const struct perf_event_attr *other);

// ---- events.c

// `original` is NULL unless the event is inherited.
int32_t guest_event_create(struct guest_perf *guest, struct perf_core *core, struct perf_request *request,
                           struct guest_event *original, struct guest_event **created);
void guest_event_destroy(struct guest_event *event); // with its heirs

// For a whole family. Returns a bit for each CPU on which anything changed, for the next function.
uint32_t guest_family_set_enabled(struct guest_event *original, bool enabled);
void guest_reschedule(struct guest_perf *guest, uint32_t cpus, bool enabled);
struct perf_count guest_family_read(struct guest_event *original, struct perf_reading *times);
bool guest_family_has_ended(const struct guest_event *original);

// ---- open.c, descriptor.c, sysfs.c and tasks.c

int64_t guest_open_event(void *context, struct task *task, const uint64_t *arguments);

extern const struct file_operations guest_event_operations;
struct guest_event *guest_event_at(const struct task *task, uint64_t descriptor); // or NULL
int32_t guest_redirect_output(struct guest_event *event, struct guest_event *target);

void guest_add_files(const struct guest_perf *guest);

// ---- records.c

struct perf_listener guest_event_listener(struct guest_event *event);
void guest_update_user_page(struct guest_event *event);

void guest_record_name(struct guest_perf *guest, struct linux_task_id task, const char *name, bool by_exec);
void guest_record_mapping(struct guest_perf *guest, struct linux_task_id task,
                          const struct linux_mapping *from);
void guest_record_task(struct guest_perf *guest, uint32_t type, struct linux_task_id parent,
                       struct linux_task_id task);
void guest_record_switch(struct guest_perf *guest, struct linux_task_id previous, struct linux_task_id next);
