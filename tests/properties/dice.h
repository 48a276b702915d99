// The seeded choices of a property test. PMUSIM_TEST_SEED=N moves every test on to other seeds.
#pragma once

#include "tests/support/test.h"

#include <stdbool.h>

// Returns the seed of this repeat of a test, which each failure should name.
uint64_t dice_start(int32_t repeat);

uint64_t roll(void);
uint64_t roll_between(uint64_t lowest, uint64_t highest);
bool one_in(uint64_t chances);

#define ANY_OF(array) ((array)[roll() % COUNT_OF(array)])

// The text lives until the test ends.
__attribute__((format(printf, 1, 2))) const char *text_of(const char *format, ...);

// Runs a command that must give status 0 within a bound on its CPU time, and returns its standard output.
const char *run_seeded(const char *command);

// Fails the test with the seed and the last command.
#define assert_property(condition, ...)                                                                      \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            property_failed(text_of(__VA_ARGS__));                                                           \
    } while (0)

_Noreturn void property_failed(const char *what);
