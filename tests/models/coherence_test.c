#include "tests/models/bare_chip.h"

static struct chip *cores[2];

static void make_two_cores(void)
{
    for (size_t index = 0; index < 2; index++) {
        make_chip("power8", "memory.peer_latency=123", "l3.latency=40", "prefetch.streams=0");
        chip_set_address_space(chip, 1);
        cores[index] = chip;
        chip = NULL;
    }
    chip_join(cores[1], cores[0]);
}

// The cycles that one access takes on an empty core, from a cycle that both have reached.
static uint64_t time_access(struct chip *core, uint16_t traits, uint64_t address)
{
    uint64_t now = chip_cycle(cores[0]) + chip_cycle(cores[1]) + 1000;
    chip_wait(core, now - chip_cycle(core));
    make_access(0, traits, address);
    chip_run(core, records, 1, true);
    return chip_cycle(core) - now;
}

TEST(a_store_takes_the_line_and_a_load_fetches_it_back)
{
    make_two_cores();
    time_access(cores[0], IS_LOAD, DATA);
    time_access(cores[1], IS_LOAD, DATA + 4096);
    uint64_t from_l3 = time_access(cores[1], IS_LOAD, DATA);
    uint64_t hit = time_access(cores[1], IS_LOAD, DATA);
    time_access(cores[0], IS_STORE, DATA + 8);
    ck_assert_uint_eq(chip_coherence_misses(cores[0]), 0);
    ck_assert_uint_eq(time_access(cores[1], IS_LOAD, DATA), from_l3 - 40 + 123);
    ck_assert_uint_eq(chip_coherence_misses(cores[0]), 1);
    ck_assert_uint_eq(time_access(cores[1], IS_LOAD, DATA), hit);
    ck_assert_uint_eq(time_access(cores[0], IS_LOAD, DATA), hit);
}

// Goes round a loop with one access. In `visits` laps, late enough to be replayed, that is to DATA.
static void repeat_access(struct chip *core, uint16_t traits, uint32_t visits)
{
    static struct record laps[10000];
    const uint32_t lap = 130;
    make_access(0, traits, DATA + 1024);
    make_branch(lap - 1, 0);
    records[lap - 2].decoded.instruction_class = CLASS_BARRIER; // so that each lap ends in the same state
    for (uint32_t index = 0; index < COUNT_OF(laps); index++) {
        laps[index] = records[index % lap];
        laps[index].decoded.sources[0] = NO_SOURCE;
        if (index / lap - 30 < visits)
            laps[index].data_address = DATA;
    }
    uint64_t before = chip_replayed(core);
    chip_run(core, laps, COUNT_OF(laps), true);
    ck_assert_uint_gt(chip_replayed(core), before + COUNT_OF(laps) / 2);
}

TEST_EACH(a_replay_notices_that_another_core_has_touched_a_line, 2)
{
    make_two_cores();
    time_access(cores[!_i], IS_LOAD, DATA);
    repeat_access(cores[0], _i ? IS_STORE : IS_LOAD, 20);
    time_access(cores[1], _i ? IS_LOAD : IS_STORE, DATA);
    repeat_access(cores[0], _i ? IS_STORE : IS_LOAD, 1);
    time_access(cores[1], IS_LOAD, DATA);
    ck_assert_uint_eq(chip_coherence_misses(cores[0]), 1);
}

TEST(a_failed_stcx_breaks_no_reservation)
{
    make_two_cores();
    time_access(cores[0], IS_LOAD | IS_ATOMIC, DATA);
    time_access(cores[1], IS_LOAD | IS_ATOMIC, DATA);
    time_access(cores[1], IS_STORE, DATA + 128);
    ck_assert(chip_has_reservation(cores[0]));
    time_access(cores[1], IS_STORE | IS_ATOMIC, DATA);
    ck_assert(!chip_has_reservation(cores[0]) && !chip_has_reservation(cores[1]));
    time_access(cores[1], IS_LOAD | IS_ATOMIC, DATA);
    time_access(cores[0], IS_STORE | IS_ATOMIC, DATA);
    ck_assert(chip_has_reservation(cores[1]));
}

TEST(the_ends_of_turns_cost_no_cycle)
{
    make_chip("power8", NULL);
    chip_run(chip, records, LENGTH, true);
    uint64_t unbroken = chip_cycle(chip);
    make_chip("power8", NULL);
    uint32_t given = 0, turns = 0;
    for (struct chip_outcome outcome = {.parked = true}; outcome.parked; turns++) {
        chip_set_turn_end(chip, chip_cycle(chip) + 7);
        outcome = chip_run(chip, records + given, LENGTH - given, true);
        given = LENGTH - outcome.unfinished + outcome.in_flight;
        ck_assert(chip_has_in_flight(chip, 0, records + LENGTH - outcome.unfinished, outcome.in_flight));
        ck_assert(!outcome.in_flight ||
                  !chip_has_in_flight(chip, 1, records + LENGTH - outcome.unfinished, 1));
    }
    ck_assert_uint_eq(chip_cycle(chip), unbroken);
    ck_assert_uint_eq(turns, (unbroken + 6) / 7);
}
