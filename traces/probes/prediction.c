// Probes of branch prediction: directions and indirect targets that follow a random pattern of some period.
#include "traces/probes/probe.h"

#include <inttypes.h>

enum {
    LONGEST_PATTERN = 1 << 16,
    SHORTEST_RUN = 4096,
    LAPS_TO_LEARN = 8,
};

static uint8_t pattern[LONGEST_PATTERN];

static void fill_pattern(uint8_t *bytes, uint64_t count, uint64_t *state)
{
    for (uint64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(next_random(state) >> 24);
}

static void prepare_pattern(const struct probe *probe)
{
    static uint64_t state;
    (void)probe;
    if (!state)
        fill_pattern(pattern, sizeof pattern, &state);
}

static void follow_directions(const struct probe *probe, uint64_t branches)
{
    for (uint64_t i = 0, mask = probe->size - 1; i < branches; i++)
        if (pattern[i & mask] & 1)
            __asm__ volatile("nop");
}

// Never the same twice, so half are mispredicted however large the predictor.
static void follow_chance(const struct probe *probe, uint64_t branches)
{
    static uint64_t saved;
    (void)probe;
    uint64_t state = saved;
    while (branches--)
        if (next_random(&state) >> 31)
            __asm__ volatile("nop");
    saved = state;
}

#define TARGET(name)                                                                                         \
    __attribute__((noipa)) static void name(void) {}
TARGET(north)
TARGET(east)
TARGET(south)
TARGET(west)

static void follow_targets(const struct probe *probe, uint64_t calls)
{
    static void (*const targets[])(void) = {north, east, south, west};
    for (uint64_t i = 0, mask = probe->size - 1; i < calls; i++)
        targets[pattern[i & mask] % COUNT_OF(targets)]();
}

static void call_directly(const struct probe *probe, uint64_t rounds)
{
    (void)probe;
    while (rounds--) {
        north();
        east();
        south();
        west();
    }
}

static struct probe pattern_of(void (*run)(const struct probe *, uint64_t), uint64_t period)
{
    uint64_t count = period > SHORTEST_RUN ? period : SHORTEST_RUN;
    uint64_t laps = period == LONGEST_PATTERN ? 2 : LAPS_TO_LEARN;
    return (struct probe){.prepare = prepare_pattern,
                          .run = run,
                          .size = period,
                          .warm = period * laps > count ? period * laps : count,
                          .count = count,
                          .units = 1,
                          .compiled = true};
}

void add_prediction_probes(void)
{
    static const uint64_t directions[] = {1, 16, 256, 1024, 2048, 4096, 8192, 16384, LONGEST_PATTERN};
    static const uint64_t targets[] = {1, 16, 64, 256, 1024, 2048, 4096, 16384};
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        add_probe(pattern_of(follow_directions, directions[i]), "direction/%" PRIu64, directions[i]);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        add_probe(pattern_of(follow_targets, targets[i]), "indirect/%" PRIu64, targets[i]);
    add_probe(pattern_of(call_directly, 1), "branch/calls");
    struct probe chance = pattern_of(follow_chance, 1);
    chance.count *= 4;
    add_probe(chance, "branch/random");
}
