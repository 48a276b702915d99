// Loads and stores, to the cycle.
#include "tests/models/timed_chip.h"

#include <stdio.h>

enum {
    L1 = 4,
    MEMORY = 300,
    SLOW = 1000, // a multiplication
    LINE = 64,
};

static void start(const char *cpu, const char *settings)
{
    char all[512];
    snprintf(
        all, sizeof all,
        "l1d.latency=%d memory.latency=%d latency.multiply=%d latency.fixed=1 memory.line_size=%d "
        "memory.page_size=1M memory.bandwidth=0 l2.bandwidth=0 prefetch.streams=0 prefetch.stride_depth=0 %s",
        L1, MEMORY, SLOW, LINE, settings);
    start_timing(cpu, all, 1);
    add_load(NO_TARGET, NO_SOURCE, TIMED_DATA);
    run_added();
}

static void add_slow_op(uint8_t target)
{
    add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, target, NO_SOURCE);
}

static uint64_t line(uint64_t number)
{
    return TIMED_DATA + number * LINE;
}

static const char *const cpus[] = {"zen3", "power8", "power9"};

TEST_EACH(the_load_that_issues_first_takes_the_miss, COUNT_OF(cpus))
{
    start(cpus[_i], "");
    add_slow_op(1);
    add_load(2, 1, line(9));
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, 3, 2);
    add_load(4, NO_SOURCE, line(9) + 8);
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, 3, 3);
    run_added();
    ck_assert(slot_has(&timed[3], SIGNAL_DATA_FROM_MEMORY));
    ck_assert_uint_eq(timed[3].finish - timed[3].issue, MEMORY);
    ck_assert(slot_has(&timed[1], SIGNAL_LOAD_HIT) && !slot_has(&timed[1], SIGNAL_LOAD_MISS));
    // Nothing waits for the miss that the older load did not have.
    ck_assert_uint_eq(timed[4].finish - timed[0].issue, SLOW + L1 + 1 + 1);
    ck_assert_uint_le(timed[4].complete - timed[4].finish, 6);
}

TEST(an_older_load_waits_for_what_is_left_of_the_younger_ones_miss)
{
    start("zen3", "latency.multiply=100");
    add_slow_op(1);
    add_load(2, 1, line(9));
    add_load(3, 2, line(20));
    add_load(4, NO_SOURCE, line(9));
    run_added();
    ck_assert(slot_has(&timed[1], DETAIL_LINE_PENDING) && slot_has(&timed[1], DETAIL_LINE_FROM_MEMORY));
    ck_assert_uint_eq(timed[1].finish, timed[3].issue + MEMORY);
    ck_assert(slot_has(&timed[2], SIGNAL_LOAD_MISS));
    ck_assert_uint_eq(timed[2].finish, timed[3].issue + MEMORY + MEMORY);
}

TEST(a_load_that_has_lost_its_miss_reports_no_open_misses)
{
    start("zen3", "");
    add_slow_op(1);
    add_load(2, 1, line(20));
    add_load(3, 1, line(9));
    add_load(4, NO_SOURCE, line(9));
    run_added();
    ck_assert(slot_has(&timed[2], SIGNAL_LOAD_HIT));
    ck_assert_uint_eq(timed[2].open_misses, 0);
}

// Lines 1, 5, 9 and 13 fill a set. A flushed load would have evicted the first, so a younger one asked for it
// again, in place of the second.
TEST(a_flush_leaves_no_line_in_two_ways)
{
    start("zen3", "l1d.size=1K l1d.ways=4");
    for (uint64_t index = 0; index < 8; index++)
        add_load(1, 1, line(1 + index % 4 * 4));
    run_added();
    add_slow_op(1);
    add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, 1, 1);
    add_load(2, 1, line(17));
    add_load(3, NO_SOURCE, line(1));
    chip_set_interrupts(timed_chip, false, chip_cycle(timed_chip) + 100);
    ck_assert_uint_eq(run_added(), 1);
    chip_set_interrupts(timed_chip, false, NEVER);
    add_slow_op(1);
    const uint64_t lines[] = {1, 21, 9, 13};
    for (int32_t index = 0; index < COUNT_OF(lines); index++)
        add_load(1, 1, line(lines[index]));
    run_added();
    ck_assert_uint_eq(count_signal(SIGNAL_LOAD_MISS, 1, 5), 1);
}

TEST(a_translation_miss_and_a_stores_miss_also_go_to_the_first_access)
{
    start("power9", "");
    add_slow_op(1);
    add_store(NO_SOURCE, 1, TIMED_DATA + (4 << 20));
    add_load(4, NO_SOURCE, TIMED_DATA + (4 << 20) + 8);
    run_added();
    ck_assert(slot_has(&timed[2], SIGNAL_DTLB_MISS) && slot_has(&timed[2], SIGNAL_DATA_FROM_MEMORY));
    ck_assert(!slot_has(&timed[1], SIGNAL_DERAT_MISS) && !slot_has(&timed[1], SIGNAL_STORE_MISS));
}

TEST(misses_still_to_come_do_not_fill_the_miss_queue)
{
    start("zen3", "memory.miss_queue=2");
    for (uint64_t index = 0; index < 4; index++)
        add_load(1, 1, line(10 + index));
    add_load(2, NO_SOURCE, line(20));
    add_load(3, NO_SOURCE, line(21));
    run_added();
    ck_assert_uint_eq(timed[4].finish - timed[4].issue, MEMORY);
    ck_assert_uint_eq(timed[5].finish, timed[4].finish + MEMORY);
}

TEST(lines_come_no_faster_than_the_bandwidth)
{
    start("zen3", "memory.bandwidth=8");
    for (uint64_t index = 0; index < 11; index++)
        add_load(NO_TARGET, NO_SOURCE, line(10 + index));
    run_added();
    ck_assert_uint_eq(timed[10].finish - timed[0].finish, 10 * LINE / 8);
}

TEST(a_full_store_queue_holds_dispatch_until_a_line_has_come)
{
    start("zen3", "core.store_queue=4");
    for (uint64_t index = 0; index < 5; index++)
        add_store(NO_SOURCE, NO_SOURCE, line(10 + index));
    run_added();
    ck_assert_uint_eq(timed[3].dispatch, timed[0].dispatch);
    ck_assert_uint_eq(timed[4].dispatch, timed[0].issue + MEMORY + 1);
}

TEST(a_load_across_two_lines_waits_for_both_and_misses_once)
{
    start("power8", "latency.line_crossing=13");
    add_load(1, NO_SOURCE, line(1) - 4);
    add_load(1, 1, line(1) - 4);
    run_added();
    ck_assert(slot_has(&timed[0], SIGNAL_LOAD_MISS) && !slot_has(&timed[0], SIGNAL_LOAD_HIT));
    ck_assert_uint_eq(timed[0].finish - timed[0].issue, MEMORY + 13);
    ck_assert_uint_eq(timed[1].finish - timed[1].issue, L1 + 13);
}

static const struct {
    const char *settings;
    int64_t step; // in lines
    uint64_t misses;
} walks[] = {
    {"", 1, 100},
    {"prefetch.streams=4", 1, 2},
    {"prefetch.streams=4", -1, 2},
    {"prefetch.streams=4", 5, 100},
    {"prefetch.stride_depth=8", 5, 3},
    {"prefetch.stride_depth=8 prefetch.longest_stride=256", 5, 100},
};

TEST_EACH(a_prefetcher_follows_its_kind_of_walk, COUNT_OF(walks))
{
    start("zen3", walks[_i].settings);
    for (int64_t index = 0; index < 100; index++)
        add_load(1, 1, line((uint64_t)(1000 + index * walks[_i].step)))->address = TIMED_CODE;
    run_added();
    ck_assert_uint_eq(count_signal(SIGNAL_LOAD_MISS, 0, 100), walks[_i].misses);
}

static const struct {
    uint8_t base;
    uint64_t offset;
    uint16_t size;
    int64_t after_the_data;
} reads[] = {
    {7, 0, 4, 1},         // as it was stored
    {8, 0, 4, 9},         // through another register
    {7, 1, 2, 9},         // a part
    {7, 0, 8, 20},        // more
    {7, 4, 4, L1 - SLOW}, // its neighbour
};

TEST_EACH(a_load_has_a_stores_data_according_to_how_they_overlap, COUNT_OF(reads))
{
    start("zen3", "latency.store_forward=9 latency.renamed_forward=1 latency.forward_stall=20");
    add_slow_op(1);
    add_store(1, 7, TIMED_DATA)->data_size = 4;
    add_load(2, reads[_i].base, TIMED_DATA + reads[_i].offset)->data_size = reads[_i].size;
    run_added();
    ck_assert_int_eq((int64_t)(timed[2].finish - timed[0].finish), reads[_i].after_the_data);
}

TEST(a_load_that_has_read_from_a_late_store_waits_for_the_next_ones)
{
    start("zen3", "core.load_caution=2");
    const bool waits[] = {false, true, true, false};
    for (uint32_t pass = 0; pass < 4; pass++) {
        add_slow_op(1);
        add_store(NO_SOURCE, 1, TIMED_DATA);
        add_load(2, NO_SOURCE, pass == 1 ? TIMED_DATA : TIMED_DATA + 8);
        run_added();
        ck_assert_int_eq(timed[2].issue >= timed[1].issue, waits[pass]);
    }
}

TEST(locked_instructions_follow_each_other_and_hold_younger_loads)
{
    start("zen5", "latency.atomic=20");
    for (uint64_t index = 0; index < 2; index++)
        add_load(1, NO_SOURCE, TIMED_DATA + 8 * index)->decoded.traits = IS_LOAD | IS_STORE | IS_ATOMIC;
    add_load(2, NO_SOURCE, TIMED_DATA + 32);
    run_added();
    ck_assert_uint_eq(timed[1].issue - timed[0].issue, 20);
    ck_assert_uint_eq(timed[2].issue - timed[1].issue, 20);
}
