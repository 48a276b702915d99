#include "tests/properties/dice.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CPU_SECONDS = 60 // only a hang comes near
};

static uint64_t first_seed, seed;
static struct drand48_data generator;
static const char *last_command = "";

uint64_t dice_start(int32_t repeat)
{
    const char *given = getenv("PMUSIM_TEST_SEED");
    first_seed = given ? strtoull(given, NULL, 10) : 0;
    seed = first_seed + (uint64_t)repeat;
    srand48_r((int64_t)(seed * seed * UINT32_MAX + seed), &generator);
    return seed;
}

uint64_t roll(void)
{
    int64_t high = 0, low = 0;
    mrand48_r(&generator, &high);
    mrand48_r(&generator, &low);
    return (uint64_t)low << 32 | (uint32_t)high >> 8;
}

uint64_t roll_between(uint64_t lowest, uint64_t highest)
{
    return lowest + roll() % (highest - lowest + 1);
}

bool one_in(uint64_t chances)
{
    return roll() % chances == 0;
}

const char *text_of(const char *format, ...)
{
    return FORMAT_ARGUMENTS(format);
}

const char *run_seeded(const char *command)
{
    last_command = command;
    struct shell_result result = shell("ulimit -t %d; %s", CPU_SECONDS, command);
    assert_property(result.status == 0, "status %d: %.600s", result.status, result.err);
    return result.out;
}

void property_failed(const char *what)
{
    ck_abort_msg("seed %" PRIu64 " (PMUSIM_TEST_SEED=%" PRIu64 "): %s\n%.2500s", seed, first_seed, what,
                 last_command);
    abort();
}
