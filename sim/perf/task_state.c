// What the perf core keeps for each task.
//
// Linux gives each task its own copy of an inherited event, but at a switch between two such tasks it swaps
// their contexts and leaves the counters running. So one PERF_EVERY_TASK event can stand for all the copies.
// It does not swap if a sample reads counts, which must then be the task's own. Only in that case does each
// task need its own count and its own place in the period.
#include "sim/base/error.h"
#include "sim/perf/core.h"

#include <stdlib.h>

struct task_period {
    bool known;
    uint64_t count, count_since_tick, last_overflow_cycle;
    uint64_t sample_period, last_period, period_left;
};

struct perf_task_state {
    int32_t tid;
    const struct perf_core *last_core; // that it ran on, or NULL
    struct driver_task *task;
    struct task_period
        *periods; // by the stream id of a PERF_EVERY_TASK event; these are all opened before the run
    struct perf_task_state *next;
};

static struct perf_task_state **task_link(struct perf_core *core, int32_t tid)
{
    struct perf_task_state **link = &core->first->tasks;
    while (*link && (*link)->tid != tid)
        link = &(*link)->next;
    return link;
}

static struct perf_task_state *task_state(struct perf_core *core, int32_t tid)
{
    struct perf_task_state **link = task_link(core, tid);
    if (!*link) {
        *link = allocate(1, sizeof **link);
        **link = (struct perf_task_state){.tid = tid, .task = driver_task_create(perf_driver(core))};
    }
    return *link;
}

struct driver_task *perf_driver_task(struct perf_core *core, int32_t tid)
{
    return task_state(core, tid)->task;
}

static void free_state(struct perf_task_state **link)
{
    struct perf_task_state *state = *link;
    *link = state->next;
    free(state->periods);
    free(state);
}

void perf_renumber_task(struct perf_core *core, int32_t tid)
{
    (*task_link(core, core->task.tid))->tid = tid;
    FOR_EACH_PERF_CORE (each, core)
        FOR_EACH_EVENT (event, each)
            if (event->scope == PERF_ONE_TASK && event->tid == core->task.tid)
                event->tid = tid;
    core->task.tid = tid;
}

// The task is running nowhere, so they are all off the PMU.
static void move_groups(struct perf_core *to, struct perf_core *from, int32_t tid)
{
    struct perf_event **end = &to->groups;
    while (*end)
        end = &(*end)->next_group;
    for (struct perf_event **link = &from->groups; *link;) {
        struct perf_event *group = *link;
        if (!group->migrates || group->tid != tid) {
            link = &group->next_group;
            continue;
        }
        *link = group->next_group;
        group->next_group = NULL;
        *end = group;
        end = &group->next_group;
        FOR_EACH_MEMBER (member, group)
            member->core = to;
    }
}

void perf_welcome_task(struct perf_core *core, int32_t tid)
{
    struct perf_task_state *state = task_state(core, tid);
    core->task_has_migrated = state->last_core && state->last_core != core;
    state->last_core = core;
    FOR_EACH_PERF_CORE (other, core)
        if (other != core)
            move_groups(core, other, tid);
}

void perf_forget_task(struct perf_core *core, int32_t tid)
{
    struct perf_task_state **link = task_link(core, tid);
    if (!*link)
        return;
    driver_task_destroy(perf_driver(core), (*link)->task);
    free_state(link);
}

void perf_free_task_states(struct perf_core *core)
{
    while (core->tasks)
        free_state(&core->tasks);
}

bool perf_counts_per_task(const struct perf_core *core)
{
    FOR_EACH_EVENT (event, core)
        if (event->scope == PERF_EVERY_TASK && event->attr.sample_type & PERF_SAMPLE_READ)
            return true;
    return false;
}

static struct task_period *period_of(struct perf_core *core, int32_t tid, const struct perf_event *event)
{
    struct perf_task_state *state = task_state(core, tid);
    if (!state->periods) {
        uint64_t last_id = 0;
        FOR_EACH_PERF_CORE (context, core)
            FOR_EACH_EVENT (each, context)
                if (each->scope == PERF_EVERY_TASK && each->stream_id > last_id)
                    last_id = each->stream_id;
        state->periods = allocate(last_id + 1, sizeof *state->periods);
    }
    return &state->periods[event->stream_id];
}

static uint64_t field_of(struct perf_core *core, const struct perf_event *event,
                         enum driver_event_field field)
{
    return driver_event_get(perf_driver(core), event->hardware, field);
}

static void save_period(struct perf_core *core, const struct perf_event *event, struct task_period *period)
{
    uint64_t total = field_of(core, event, DRIVER_FIELD_COUNT);
    *period = (struct task_period){
        .known = true,
        .count = total - event->others_count,
        .count_since_tick = total - event->count_at_tick,
        .last_overflow_cycle = event->last_overflow_cycle,
        .sample_period = field_of(core, event, DRIVER_FIELD_SAMPLE_PERIOD),
        .last_period = field_of(core, event, DRIVER_FIELD_LAST_PERIOD),
        .period_left = field_of(core, event, DRIVER_FIELD_PERIOD_LEFT),
    };
}

static void restore_period(struct perf_core *core, struct perf_event *event, struct task_period *period)
{
    if (!period->known)
        period->sample_period = period->last_period = period->period_left =
            field_of(core, event, DRIVER_FIELD_SAMPLE_PERIOD);
    uint64_t total = field_of(core, event, DRIVER_FIELD_COUNT);
    event->others_count = total - period->count;
    event->count_at_tick = total - period->count_since_tick;
    event->last_overflow_cycle = period->last_overflow_cycle;
    driver_event_set(perf_driver(core), event->hardware, DRIVER_FIELD_SAMPLE_PERIOD, period->sample_period);
    driver_event_set(perf_driver(core), event->hardware, DRIVER_FIELD_LAST_PERIOD, period->last_period);
    driver_event_set(perf_driver(core), event->hardware, DRIVER_FIELD_PERIOD_LEFT, period->period_left);
}

static void swap_clock_period(struct perf_core *core, struct perf_event *event, int32_t next_tid)
{
    uint64_t total = perf_event_read(core, event).value;
    uint64_t now = event->running_cycles;
    if (core->task.tid)
        *period_of(core, core->task.tid, event) = (struct task_period){
            .known = true,
            .count = total - event->others_count,
            .period_left = event->next_clock_sample > now ? event->next_clock_sample - now : 0,
        };
    if (!next_tid)
        return;
    const struct task_period *next = period_of(core, next_tid, event);
    event->others_count = total - next->count;
    if (next->known)
        event->next_clock_sample = now + next->period_left;
    else
        perf_restart_clock(core, event);
}

void perf_swap_task_periods(struct perf_core *core, int32_t next_tid)
{
    if (!perf_counts_per_task(core))
        return;
    FOR_EACH_EVENT (event, core) {
        if (event->scope == PERF_EVERY_TASK && perf_is_clock(&event->attr))
            swap_clock_period(core, event, next_tid);
        if (event->scope != PERF_EVERY_TASK || !event->hardware)
            continue;
        if (core->task.tid)
            save_period(core, event, period_of(core, core->task.tid, event));
        if (next_tid)
            restore_period(core, event, period_of(core, next_tid, event));
    }
}
