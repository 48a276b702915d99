#include "sim/machine/windows.h"

#include "sim/base/error.h"
#include "sim/base/splitmix.h"
#include "sim/machine/machine.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    // By default a window is this part of its interval, and so on.
    INTERVAL_PER_WINDOW = 100,
    INTERVAL_PER_WARMUP = 200,
    SHORTEST_DEFAULT = 20000,
    LONGEST_DEFAULT = 1000000,
    FEWEST_DEFAULTS_PER_INTERVAL = 4,

    OVERTIME_STEP = 64,
    MOST_OVERTIME = 2048,
    TURNS_PER_WINDOW = 16,
};

static uint64_t default_length(uint64_t every, uint64_t parts, uint64_t room)
{
    uint64_t length = MIN(MAX(every / parts, (uint64_t)SHORTEST_DEFAULT), (uint64_t)LONGEST_DEFAULT);
    return MIN(length, MIN(every / FEWEST_DEFAULTS_PER_INTERVAL, room));
}

struct window_plan window_plan_of(const struct recipe *recipe)
{
    uint64_t every = recipe->every;
    bool has_warmup = recipe->warmup != DEFAULT_WARMUP;
    struct window_plan plan = {every, has_warmup ? recipe->warmup : 0, recipe->max_instructions};
    if (every && !plan.length)
        plan.length = MAX(default_length(every, INTERVAL_PER_WINDOW, every - MIN(plan.warmup, every)), 1);
    if (every && !has_warmup)
        plan.warmup = default_length(every, INTERVAL_PER_WARMUP, every - MIN(plan.length, every));
    return plan;
}

int32_t window_plan_check(const struct recipe *recipe)
{
    struct window_plan plan = window_plan_of(recipe);
    if (!plan.every || plan.warmup + plan.length <= plan.every)
        return 0;
    return fail("--every %" PRIu64 " has no room for a --warmup of %" PRIu64 " and a window of %" PRIu64
                "; with --every, --max-instructions is the length of each window",
                plan.every, plan.warmup, plan.length);
}

// Each instruction is as likely to be measured as any other, so no rhythm of the program's can keep step.
uint64_t window_plan_start(struct window_plan plan, uint64_t seed, uint64_t interval)
{
    uint64_t draw = scramble(scramble(~seed) + interval);
    return interval * plan.every + draw % (plan.every / plan.length) * plan.length +
           scramble(draw) % (plan.every % plan.length + 1);
}

static struct extent_of_run extent_so_far(const struct machine *machine)
{
    struct extent_of_run extent = {machine->instructions, 0};
    FOR_EACH_CPU (cpu, machine)
        extent.cycles = MAX(extent.cycles, chip_cycle(cpu->chip));
    return extent;
}

void windows_begin(struct machine *machine)
{
    struct windows *windows = &machine->region.windows;
    windows->plan = window_plan_of(machine->recipe);
    windows->before_region = windows->phase_began = extent_so_far(machine);
    windows->next_start = window_plan_start(windows->plan, machine->recipe->seed, 0);
}

void windows_account(struct machine *machine)
{
    struct windows *windows = &machine->region.windows;
    struct extent_of_run now = extent_so_far(machine);
    windows->phases[machine->region.phase].instructions +=
        now.instructions - windows->phase_began.instructions;
    windows->phases[machine->region.phase].cycles += now.cycles - windows->phase_began.cycles;
    windows->phase_began = now;
}

static uint64_t until_window(const struct machine *machine)
{
    const struct windows *windows = &machine->region.windows;
    uint64_t position = machine->instructions - windows->before_region.instructions;
    return windows->next_start - MIN(position, windows->next_start);
}

static bool sample_is_on_its_way(const struct machine *machine)
{
    FOR_EACH_CPU (cpu, machine)
        if (chip_interrupt_due(cpu->chip) != NEVER || cpu->kernel.in_nmi)
            return true;
    return false;
}

enum phase windows_next_phase(struct machine *machine)
{
    struct region *region = &machine->region;
    struct windows *windows = &region->windows;
    windows_account(machine);
    if (region->phase == PHASE_MEASURING) {
        // Otherwise the next window would take that sample, far from its trigger.
        if (sample_is_on_its_way(machine) && windows->overtime < MOST_OVERTIME) {
            windows->overtime += region->left = OVERTIME_STEP;
            return PHASE_MEASURING;
        }
        windows->overtime = 0;
        windows->next_start = window_plan_start(windows->plan, machine->recipe->seed, windows->count);
        fast_forward_learn(machine);
        region->left = 0;
        return PHASE_SKIPPING;
    }
    uint64_t distance = until_window(machine);
    if (distance <= windows->plan.warmup)
        FOR_EACH_CPU (cpu, machine)
            chip_finish_warming(cpu->chip);
    if (!distance) {
        windows->count++;
        region->left = windows->plan.length;
        return PHASE_MEASURING;
    }
    if (distance <= windows->plan.warmup) {
        region->left = distance;
        return PHASE_WARMING;
    }
    region->left = fast_forward_plan(machine, distance - windows->plan.warmup);
    return PHASE_SKIPPING;
}

uint64_t windows_longest_lead(const struct machine *machine)
{
    const struct window_plan *plan = &machine->region.windows.plan;
    if (!plan->every)
        return NEVER;
    uint64_t distance = until_window(machine);
    uint64_t untimed = distance - MIN(distance, plan->warmup);
    return MAX(untimed / machine->cpu_count, plan->length) / TURNS_PER_WINDOW;
}
