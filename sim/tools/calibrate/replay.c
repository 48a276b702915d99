// Times a captured trace on a chip of its own.
#include "models/chip.h"
#include "sim/machine/recipe.h"
#include "sim/tools/calibrate/trace.h"

#include <math.h>

enum {
    BATCH = 512,
    BATCHES = 8, // more than can be in flight
    LANDING_BATCH = 128,
    SHORT_WARM_UP = 1 << 14,
    WAY_IN = 64,
    PIPELINE_FILL = 64, // cycles
};

static struct chip *make_chip(const struct chip_config *config)
{
    struct chip *chip = chip_create(config, &(struct chip_options){.seed = 1, .quantum = DEFAULT_QUANTUM});
    if (chip) {
        chip_set_address_space(chip, 0); // the one that chip_preload() fills
        chip_set_privilege(chip, PRIVILEGE_USER);
        chip_set_interrupts(chip, false, NEVER);
    }
    return chip;
}

static struct record record_of(const struct trace *trace, size_t index)
{
    struct record record = trace->shapes[trace->steps[index].shape];
    record.data_address = trace->steps[index].data_address;
    return record;
}

static double time_steps(struct chip *chip, const struct trace *trace, size_t first, size_t end)
{
    static struct record batches[BATCHES][BATCH];
    uint64_t start = chip_cycle(chip);
    for (uint32_t turn = 0; first < end; turn++) {
        struct record *batch = batches[turn % BATCHES];
        uint32_t count = 0;
        while (count < BATCH && first < end)
            batch[count++] = record_of(trace, first++);
        chip_run(chip, batch, count, first == end);
    }
    return (double)(chip_cycle(chip) - start);
}

// Only the end of a long walk round a ring is timed, which fills the L1 and the TLBs.
static size_t first_timed_step(const struct trace *trace)
{
    size_t warm = trace->starts[PROBE_BASE];
    return trace->footprint && warm > SHORT_WARM_UP ? warm - SHORT_WARM_UP : 0;
}

// The rest goes straight into the outer caches. A ring much larger than they are misses anyway.
static size_t steps_to_preload(const struct trace *trace, const struct chip_config *config)
{
    return 2 * trace->footprint < 3 * (config->l2.size + config->l3.size) ? first_timed_step(trace) : 0;
}

size_t replay_length(const struct trace *trace, const struct chip_config *config)
{
    return trace->count - first_timed_step(trace) + steps_to_preload(trace, config);
}

double replay_cycles(const struct trace *trace, const struct chip_config *config)
{
    // The probe keeps its least disturbed runs.
    struct chip_config calm = *config;
    calm.noise.interval = 0;
    struct chip *chip = make_chip(&calm);
    if (!chip)
        return NAN;
    const size_t *starts = trace->starts;
    for (size_t i = 0, end = steps_to_preload(trace, config); i < end; i++)
        if (trace->shapes[trace->steps[i].shape].data_size)
            chip_preload(chip, trace->steps[i].data_address, 1);
    // The code that leads into a phase and out of it must be warm too.
    if (starts[PROBE_TIMED] - starts[PROBE_BASE] < SHORT_WARM_UP)
        time_steps(chip, trace, starts[PROBE_BASE], starts[PROBE_TIMED]);
    if (first_timed_step(trace))
        time_steps(chip, trace, 0, WAY_IN);
    time_steps(chip, trace, first_timed_step(trace), starts[PROBE_BASE]);
    double base = time_steps(chip, trace, starts[PROBE_BASE], starts[PROBE_TIMED]);
    double whole = time_steps(chip, trace, starts[PROBE_TIMED], starts[PROBE_DONE]);
    chip_destroy(chip);
    return fmax(whole - base, 1) / (double)trace->units;
}

double replay_landings(const struct target *target, const struct chip_config *config,
                       struct landing_effort effort)
{
    // Every iteration is alike, so these serve wherever the loop has got to.
    static struct record laps[LANDING_BATCH + PROBE_MAX_LOOP];
    size_t first = 0, length = trace_iteration(target->trace, &first);
    for (size_t i = 0; i < sizeof laps / sizeof *laps; i++)
        laps[i] = record_of(target->trace, first + i % length);
    struct chip *chip = make_chip(config);
    if (!chip)
        return NAN;
    double shares[PROBE_MAX_LOOP] = {0};
    double spacing = PIPELINE_FILL + effort.spacing * fmin(target->figure / (double)length, 100);
    uint64_t random = target->size;
    // The first few interrupts meet cold caches.
    for (int32_t interrupt = -8; interrupt < (int32_t)effort.interrupts; interrupt++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        double delay = spacing * (1 + ldexp((double)(random >> 32), -32));
        chip_set_interrupts(chip, false, chip_cycle(chip) + (uint64_t)delay);
        for (uint64_t next = chip_completed(chip);; next += LANDING_BATCH)
            if (chip_run(chip, &laps[next % length], LANDING_BATCH, false).interrupted)
                break;
        shares[chip_completed(chip) % length] += interrupt < 0 ? 0 : 1.0 / effort.interrupts;
        chip_set_privilege(chip, PRIVILEGE_KERNEL);
        chip_set_privilege(chip, PRIVILEGE_USER);
    }
    chip_destroy(chip);
    double distance = 0;
    for (size_t i = 0; i < length; i++)
        distance += fabs(shares[i] - target->landing[i]) / 2;
    return distance;
}
