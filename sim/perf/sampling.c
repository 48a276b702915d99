// What happens at an overflow: the sample, the period of a frequency event, and throttling.
#include "sim/perf/core.h"

#include <string.h>

// As in Linux.
enum {
    PERIOD_SMOOTHING = 8, // a period moves by this share of its error at a time
    MAX_PERIODS_LEFT = 8, // what remains of an old period is dropped if it is longer than so many new ones
    MAX_TICKS_BETWEEN_SAMPLES = 2, // after a longer gap, the tick alone adjusts the period
};

static bool is_sampling(const struct perf_event *event)
{
    return event->attr.sample_period != 0;
}

static uint64_t cycles_per_tick(const struct perf_core *core)
{
    return core->config->chip.core.frequency / core->config->kernel.hz;
}

// `events` happened in `cycles`.
static void adjust_period(struct perf_core *core, struct perf_event *event, uint64_t events, uint64_t cycles,
                          bool running)
{
    unsigned __int128 ideal =
        (unsigned __int128)events * core->config->chip.core.frequency / cycles / event->attr.sample_freq;
    int64_t period =
        (int64_t)driver_event_get(perf_driver(core), event->hardware, DRIVER_FIELD_SAMPLE_PERIOD);
    int64_t error = (int64_t)(ideal > INT64_MAX / 2 ? INT64_MAX / 2 : ideal) - period;
    period += (error + (error < 0 ? -1 : 1) * (PERIOD_SMOOTHING - 1)) / PERIOD_SMOOTHING;
    period = period > 0 ? period : 1;
    driver_event_set(perf_driver(core), event->hardware, DRIVER_FIELD_SAMPLE_PERIOD, (uint64_t)period);
    int64_t left = (int64_t)driver_event_get(perf_driver(core), event->hardware, DRIVER_FIELD_PERIOD_LEFT);
    if (left <= (__int128)period * MAX_PERIODS_LEFT)
        return;
    if (running)
        driver_event_call(perf_driver(core), event->hardware, DRIVER_EVENT_STOP, DRIVER_FLAG_UPDATE);
    driver_event_set(perf_driver(core), event->hardware, DRIVER_FIELD_PERIOD_LEFT, 0);
    if (running)
        driver_event_call(perf_driver(core), event->hardware, DRIVER_EVENT_START, DRIVER_FLAG_RELOAD);
}

static void set_throttled(struct perf_event *event, bool throttled)
{
    if (event->throttled == throttled)
        return;
    event->throttled = throttled;
    if (event->listener.throttled)
        event->listener.throttled(event->listener.context, event);
}

void perf_unthrottle(struct perf_event *event)
{
    if (event->throttled)
        event->interrupts = 0;
    set_throttled(event, false);
}

static bool account_interrupt(struct perf_core *core, struct perf_event *event)
{
    const struct kernel_config *kernel = &core->config->kernel;
    if (kernel->max_sample_rate && kernel->hz && ++event->interrupts * kernel->hz >= kernel->max_sample_rate)
        set_throttled(event, true);
    uint64_t now = chip_cycle(core->chip);
    uint64_t gap = event->last_overflow_cycle ? now - event->last_overflow_cycle : 0;
    event->last_overflow_cycle = now;
    if (event->attr.freq && gap && (!kernel->hz || gap < MAX_TICKS_BETWEEN_SAMPLES * cycles_per_tick(core)))
        adjust_period(core, event,
                      driver_event_get(perf_driver(core), event->hardware, DRIVER_FIELD_LAST_PERIOD), gap,
                      true);
    return event->throttled;
}

bool perf_account_drop(struct perf_core *core, struct perf_event *event)
{
    if (event->listener.dropped)
        event->listener.dropped(event->listener.context, event);
    return account_interrupt(core, event);
}

// The count since the last tick steers the period too, which is all that can when overflows have become rare.
static void retune(struct perf_core *core, struct perf_event *event)
{
    driver_event_call(perf_driver(core), event->hardware, DRIVER_EVENT_STOP, DRIVER_FLAG_UPDATE);
    uint64_t count = driver_event_get(perf_driver(core), event->hardware, DRIVER_FIELD_COUNT);
    bool counted = count > event->count_at_tick;
    if (counted)
        adjust_period(core, event, count - event->count_at_tick, cycles_per_tick(core), false);
    event->count_at_tick = count;
    driver_event_call(perf_driver(core), event->hardware, DRIVER_EVENT_START,
                      counted ? DRIVER_FLAG_RELOAD : 0);
}

static bool needs_restart(const struct perf_event *event)
{
    return event->placed && event->hardware && is_sampling(event) && (event->throttled || event->attr.freq);
}

void perf_tick(struct perf_core *core)
{
    bool restarts = false;
    FOR_EACH_EVENT (event, core)
        restarts |= needs_restart(event);
    if (restarts)
        perf_call_pmus(core, DRIVER_PMU_DISABLE);
    FOR_EACH_EVENT (event, core) {
        bool restart = needs_restart(event);
        event->interrupts = 0;
        if (event->placed)
            perf_unthrottle(event);
        if (restart && event->attr.freq)
            retune(core, event);
        else if (restart)
            driver_event_call(perf_driver(core), event->hardware, DRIVER_EVENT_START, 0);
    }
    if (restarts) {
        perf_call_pmus(core, DRIVER_PMU_ENABLE);
        perf_end_interrupt(core);
    }
}

static struct perf_registers spread_registers(const struct driver_register_dump *dump, uint64_t mask,
                                              uint64_t values[PERF_REGISTER_COUNT])
{
    for (uint32_t index = 0; mask; mask &= mask - 1, index++)
        values[__builtin_ctzll(mask)] = index < dump->count ? dump->values[index] : 0;
    return (struct perf_registers){dump->abi, values};
}

static struct perf_reading read_for_sample(struct perf_core *core, struct perf_event *event,
                                           struct perf_count counts[PERF_MAX_GROUP])
{
    size_t count = 0;
    bool whole_group = event->attr.read_format & PERF_FORMAT_GROUP;
    FOR_EACH_MEMBER (member, event->leader) {
        if ((!whole_group && member != event) || count == PERF_MAX_GROUP)
            continue;
        counts[count] = perf_event_read(core, member);
        counts[count++].value -= member->others_count;
    }
    return (struct perf_reading){perf_cycles_to_ns(core, event->enabled_cycles),
                                 perf_cycles_to_ns(core, event->running_cycles), counts, count};
}

static size_t take_branches(const struct perf_event *event, const struct driver_sample *from,
                            struct perf_branch_entry branches[MAX_SAMPLE_BRANCHES])
{
    if (event->stage.keeps)
        return event->stage.apply(&event->stage, from->branches, from->branch_count, branches);
    size_t count = from->branch_count < MAX_SAMPLE_BRANCHES ? from->branch_count : MAX_SAMPLE_BRANCHES;
    if (count)
        memcpy(branches, from->branches, count * sizeof *branches);
    return count;
}

static uint64_t physical_address(const struct perf_core *core, const struct driver_sample *from)
{
    if (from->set_by_driver & PERF_SAMPLE_PHYS_ADDR)
        return from->physical_address;
    if (!from->data_address || from->data_address == UINT64_MAX)
        return 0;
    bool in_kernel = (int64_t)from->data_address < 0;
    return chip_physical_address(&core->config->chip, in_kernel ? 0 : core->address_space,
                                 from->data_address);
}

bool perf_overflow(struct perf_core *core, struct perf_event *event, const struct driver_sample *from)
{
    if (!is_sampling(event))
        return false;
    // First, as in Linux: THROTTLE comes before the sample that caused it.
    bool throttled = account_interrupt(core, event);
    const struct perf_event_attr *attr = &event->attr;
    uint64_t user_values[PERF_REGISTER_COUNT];
    uint64_t interrupt_values[PERF_REGISTER_COUNT];
    struct perf_branch_entry branches[MAX_SAMPLE_BRANCHES];
    struct perf_count counts[PERF_MAX_GROUP];
    uint64_t page_size = core->config->chip.memory.page_size;
    struct perf_sample sample = {
        .misc = from->misc,
        .origin = perf_origin_now(core, event),
        .ip = from->ip,
        .address = from->data_address,
        .period = from->period,
        .chain = from->chain,
        .chain_length = from->chain_length,
        .raw = from->raw,
        .raw_size = from->raw_size,
        .branches = branches,
        .branch_count = take_branches(event, from, branches),
        .branch_hardware_index = from->branch_hardware_index,
        .user_registers = spread_registers(&from->user_registers, attr->sample_regs_user, user_values),
        .interrupt_registers =
            spread_registers(&from->interrupt_registers, attr->sample_regs_intr, interrupt_values),
        .weight = from->weight,
        .data_source = from->data_source,
        .physical_address = physical_address(core, from),
        .data_page_size = from->data_address && from->data_address != UINT64_MAX ? page_size : 0,
        .code_page_size = page_size,
    };
    if (attr->sample_type & PERF_SAMPLE_READ)
        sample.reading = read_for_sample(core, event, counts);
    uint64_t stack[PERF_MAX_STACK_DUMP / sizeof(uint64_t)];
    if (attr->sample_type & PERF_SAMPLE_STACK_USER && core->task.tid) {
        sample.user_stack = stack;
        sample.user_stack_size = core->copy_user_stack(core->context, stack, attr->sample_stack_user);
    }
    if (event->listener.sampled)
        event->listener.sampled(event->listener.context, event, &sample, from->from_siar);
    return throttled;
}
