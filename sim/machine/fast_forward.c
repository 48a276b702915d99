#include "sim/machine/fast_forward.h"

#include "sim/machine/machine.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_BATCH = 1 << 22,
    LEAST_PART_OF_WINDOW = 16, // from which a task's pace is taken
    SLOWEST_PACE = 1 << 30,
    // Once the L2 and the L3 have seen so many times their size, little is left of what came before.
    WARMING_TURNOVERS = 4,
    // Times the square of the lines of code, in instructions. The most is about what GCC's cc1 takes to fill
    // the largest bundled predictor.
    PREDICTOR_WARMING = 16,
};

_Static_assert(LINE_STORED % 2 && !(LINE_LOADED % 2) && !(LINE_CODE % 2), "see chip_warm()");

static struct pace *pace_of_task(struct machine *machine)
{
    int32_t tid = machine->cpu->task->id.tid;
    struct pace *pace = &machine->fast_forward.tasks[tid % PACED_TASKS];
    if (pace->tid != tid)
        *pace = (struct pace){.tid = tid};
    return pace;
}

void fast_forward_observe(struct machine *machine, uint64_t cycles, uint64_t instructions)
{
    struct pace *paces[] = {&machine->fast_forward.all, machine->cpu->task ? pace_of_task(machine) : NULL};
    for (size_t index = 0; index < sizeof paces / sizeof paces[0] && paces[index]; index++) {
        paces[index]->cycles += cycles;
        paces[index]->instructions += instructions;
    }
}

static void set_pace(struct pace *pace, uint64_t window)
{
    if (pace->instructions <= window / LEAST_PART_OF_WINDOW)
        return;
    unsigned __int128 measured = (unsigned __int128)pace->cycles * PACE_UNIT / pace->instructions;
    *pace = (struct pace){.tid = pace->tid, .pace = (uint64_t)MAX(MIN(measured, SLOWEST_PACE), 1)};
}

static void set_warming_length(struct machine *machine)
{
    const struct chip_config *chip = &machine->config->chip;
    struct cache_warming *warming = &machine->fast_forward.warming;
    uint64_t wanted =
        WARMING_TURNOVERS * (chip->l2.size * machine->cpu_count + chip->l3.size) / LOGGED_LINE_SIZE;
    if (warming->instructions) {
        unsigned __int128 length = (unsigned __int128)warming->instructions * wanted / (warming->lines + 1);
        warming->length = (uint64_t)MIN(length, INT64_MAX);
    }
    warming->lines = warming->instructions = 0;
}

void fast_forward_learn(struct machine *machine)
{
    set_warming_length(machine);
    uint64_t lines = machine->fast_forward.predictor.code_lines;
    machine->fast_forward.predictor =
        (struct predictor_warming){.length = 1 + PREDICTOR_WARMING * lines * lines};
    uint64_t window = machine->region.windows.plan.length;
    set_pace(&machine->fast_forward.all, window);
    for (size_t index = 0; index < PACED_TASKS; index++)
        set_pace(&machine->fast_forward.tasks[index], window);
}

uint64_t fast_forward_plan(struct machine *machine, uint64_t distance)
{
    struct cache_warming *warming = &machine->fast_forward.warming;
    struct predictor_warming *predictor = &machine->fast_forward.predictor;
    predictor->on = !predictor->length || distance <= predictor->length;
    warming->on = !warming->length || distance <= warming->length || predictor->on;
    warming->chip = NULL;
    return distance - MAX(warming->on ? 0 : warming->length, predictor->on ? 0 : predictor->length);
}

// Until a window has been measured, an instruction takes one cycle.
static uint64_t present_pace(struct machine *machine)
{
    uint64_t own = pace_of_task(machine)->pace;
    return own ? own : machine->fast_forward.all.pace ? machine->fast_forward.all.pace : PACE_UNIT;
}

static uint32_t batch_limit(const struct machine *machine, uint64_t pace)
{
    const uint64_t far = UINT64_C(1) << 40;
    uint64_t now = chip_cycle(machine->cpu->chip);
    uint64_t deadline = MIN(kernel_deadline(machine->cpu), machine->turns.end);
    uint64_t cycles = deadline > now ? MIN(deadline - now, far) : 1;
    return (uint32_t)MIN(MIN(machine->region.left, LONGEST_BATCH), howmany(cycles * PACE_UNIT, pace));
}

// Following calls slows a fast-forward down, and a profile without call chains has no use for them.
static bool needs_skipped_calls(const struct machine *machine)
{
    return machine->cpu->truth.follows_stacks &&
           (!machine->cpu->truth.flow.tallies || machine->recipe->call_chains);
}

static void follow_branches(void *context, const struct record *branches, uint32_t count)
{
    struct machine *machine = context;
    if (needs_skipped_calls(machine))
        control_flow_skip(&machine->cpu->truth.flow, branches, count);
    if (machine->fast_forward.predictor.on)
        chip_warm_predictor(machine->cpu->chip, branches, count);
}

static uint64_t count_code_lines(const struct line_log *log)
{
    uint64_t lines = 0;
    for (size_t index = 0; index < LINE_FILTER_ENTRIES; index++)
        lines += log->filter[LINE_CODE][index] != 0;
    return lines;
}

static void warm_caches(struct line_log *log)
{
    struct cache_warming *warming = (struct cache_warming *)log;
    chip_warm(warming->chip, log->lines, log->count);
    warming->lines += log->count;
    log->count = 0;
}

// The log's filter stands for one core's L1 in one address space.
static struct line_log *open_log(struct cache_warming *warming, const struct cpu *cpu)
{
    if (warming->chip != cpu->chip || warming->address_space != cpu->task->address_space)
        memset(warming->log.filter, 0, sizeof warming->log.filter);
    warming->chip = cpu->chip;
    warming->address_space = cpu->task->address_space;
    warming->log.full = warm_caches;
    return &warming->log;
}

void fast_forward_run(struct machine *machine, struct batch *batch)
{
    struct cpu *cpu = machine->cpu;
    struct cache_warming *warming = &machine->fast_forward.warming;
    struct predictor_warming *predictor = &machine->fast_forward.predictor;
    uint64_t pace = present_pace(machine);
    bool needs_branches = needs_skipped_calls(machine) || predictor->on;
    struct skip_observer observer = {warming->on ? open_log(warming, cpu) : NULL,
                                     needs_branches ? follow_branches : NULL, machine};
    cpu_clear(cpu);
    executor_skip_observed(kernel_executor(cpu), batch_limit(machine, pace), &observer, batch);
    if (!needs_skipped_calls(machine))
        control_flow_lose_track(&cpu->truth.flow);
    if (observer.lines) {
        warm_caches(observer.lines);
        warming->instructions += batch->count;
        uint64_t code_lines = count_code_lines(observer.lines);
        predictor->code_lines = MAX(predictor->code_lines, code_lines);
    }
    uint64_t *parts = &machine->fast_forward.cycle_parts[cpu->number];
    *parts += batch->count * pace;
    chip_wait(cpu->chip, *parts / PACE_UNIT);
    *parts %= PACE_UNIT;
}
