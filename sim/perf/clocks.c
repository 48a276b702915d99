// Samples of cpu-clock and task-clock, which the timer takes.
#include "sim/perf/core.h"

enum {
    SHORTEST_PERIOD_NS = 10000, // as in Linux
};

bool perf_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static uint64_t period_in_cycles(const struct perf_core *core, const struct perf_event *event)
{
    uint64_t ns =
        event->attr.sample_period > SHORTEST_PERIOD_NS ? event->attr.sample_period : SHORTEST_PERIOD_NS;
    uint64_t cycles = perf_ns_to_cycles(core, ns);
    return cycles < MAX_CYCLES ? cycles : MAX_CYCLES;
}

static bool is_ticking(const struct perf_event *event)
{
    return event->software && event->timed && event->placed && event->attr.sample_period &&
           perf_is_clock(&event->attr);
}

void perf_restart_clock(const struct perf_core *core, struct perf_event *event)
{
    perf_update_times(core, event);
    event->next_clock_sample = event->running_cycles + period_in_cycles(core, event);
}

void perf_plan_clock_samples(struct perf_core *core)
{
    core->next_clock_sample = NEVER;
    FOR_EACH_EVENT (event, core) {
        if (!is_ticking(event))
            continue;
        uint64_t due = event->timed_until;
        if (event->next_clock_sample > event->running_cycles)
            due += event->next_clock_sample - event->running_cycles;
        if (due < core->next_clock_sample)
            core->next_clock_sample = due;
    }
}

void perf_sample_clocks(struct perf_core *core, const struct driver_registers *interrupted,
                        const struct driver_registers *user)
{
    bool in_program = interrupted->privilege == DRIVER_USER;
    FOR_EACH_EVENT (event, core) {
        if (!is_ticking(event))
            continue;
        perf_update_times(core, event);
        if (event->running_cycles < event->next_clock_sample)
            continue;
        // Periods that passed while the timer could not be taken give no sample.
        uint64_t period = period_in_cycles(core, event);
        event->next_clock_sample +=
            ((event->running_cycles - event->next_clock_sample) / period + 1) * period;
        if (!event->throttled && !(in_program ? event->attr.exclude_user : event->attr.exclude_kernel))
            driver_sample_software_event(perf_driver(core), event->software, interrupted, user);
    }
}
