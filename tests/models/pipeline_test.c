// The core's stages, to the cycle. Each test sets the parameters that its sum uses.
#include "tests/models/timed_chip.h"

static void add_nops(uint32_t count)
{
    while (count--)
        add_op(CLASS_NOP, OPERATION_OF_CLASS, NO_TARGET, NO_SOURCE);
}

static struct record *add_division(uint8_t target, uint8_t source, uint8_t quotient_bits)
{
    struct record *division = add_op(CLASS_DIVIDE, OPERATION_OF_CLASS, target, source);
    division->decoded.quotient_bits = quotient_bits;
    return division;
}

// The interrupt is seen while the first instruction, which takes 200 cycles, is the oldest.
static uint32_t run_until_interrupted(void)
{
    chip_set_interrupts(timed_chip, false, chip_cycle(timed_chip) + 100);
    return run_added();
}

static const struct {
    const char *cpu, *settings;
    uint32_t completed;
} interrupts[] = {
    {"zen5", "latency.divide=200", 1},
    {"zen3", "latency.divide=200 core.interrupt_retires=3", 3},
    {"zen3", "latency.divide=200 core.interrupt_retires=0 core.complete_width=7", 7},
    {"power8", "latency.divide=200 core.group_non_branches=6", 6},
    {"power8", "latency.divide=200 core.interrupt_retires=1", 1},
};

TEST_EACH(an_interrupt_lets_only_so_many_complete, COUNT_OF(interrupts))
{
    start_timing(interrupts[_i].cpu, interrupts[_i].settings, 1);
    add_division(1, 1, 64);
    add_nops(20);
    ck_assert_uint_eq(run_until_interrupted(), interrupts[_i].completed);
}

TEST_EACH(an_interrupt_splits_a_fused_pair_only_if_the_chip_does, 2)
{
    start_timing("zen3", _i ? "latency.fixed=200" : "latency.fixed=200 core.interrupt_splits_fused=off", 1);
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, FLAGS, 1)->decoded.traits = IS_FUSIBLE;
    add_branch(IS_CONDITIONAL, TIMED_CODE + 4, 0);
    add_nops(4);
    ck_assert_uint_eq(run_until_interrupted(), _i ? 1 : 2);
}

TEST_EACH(a_subtraction_fuses_with_its_branch_from_zen3_on, 2)
{
    start_timing(_i ? "zen3" : "zen2", "", 1);
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, 1, 1)->decoded.targets[1] = FLAGS;
    add_branch(IS_CONDITIONAL, TIMED_CODE + 4, 0);
    run_added();
    ck_assert_int_eq(slot_has(&timed[1], DETAIL_FUSED), _i);
}

static const struct {
    enum instruction_class instruction_class;
    enum operation operation;
    const char *settings;
    uint64_t cycles;
} chains[] = {
    {CLASS_FIXED, OPERATION_SHIFT, "latency.shift=7", 7},
    {CLASS_FIXED, OPERATION_BIT_SCAN, "latency.fixed=9", 9},
    {CLASS_FIXED, OPERATION_BIT_SCAN, "latency.fixed=9 latency.bit_scan=5", 5},
    {CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY_ADD, "latency.float_multiply_add=6", 6},
    // As timed on a Zen3.
    {CLASS_FLOAT, OPERATION_FLOAT_TO_FLAGS,
     "latency.float_compare=1 latency.to_vector=3 latency.from_vector=3", 5},
    {CLASS_FLOAT, OPERATION_FLOAT_TO_FIXED,
     "latency.float_convert=3 latency.to_vector=3 latency.from_vector=3", 7},
    {CLASS_FLOAT, OPERATION_FIXED_TO_FLOAT, "latency.float_convert=3 latency.crossing=9", 12},
    {CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY, "latency.multiply=5", 5},
    {CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY, "latency.multiply=5 latency.wide_multiply=6", 6},
    {CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT, "latency.square_root=31", 31},
    {CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT_SINGLE, "latency.float_divide=40", 40},
    {CLASS_DIVIDE, OPERATION_DIVIDE_WORD, "latency.divide=50", 50},
    {CLASS_BARRIER, OPERATION_OF_CLASS, "latency.barrier=61", 61},
    {CLASS_BARRIER, OPERATION_LOAD_FENCE, "latency.load_fence=10", 10},
};

TEST_EACH(each_operation_has_its_own_latency_or_else_that_of_its_class, COUNT_OF(chains))
{
    start_timing("zen3", chains[_i].settings, 1);
    for (uint32_t index = 0; index < 11; index++)
        add_op(chains[_i].instruction_class, chains[_i].operation, 1, 1);
    run_added();
    ck_assert_uint_eq(timed[10].complete - timed[0].complete, 10 * chains[_i].cycles);
}

TEST(shifts_share_their_units_with_nothing_but_count_against_all)
{
    start_timing("zen3", "units.fixed=3 units.shift=1", 1);
    for (uint32_t index = 0; index < 3; index++)
        add_op(CLASS_FIXED, OPERATION_SHIFT, NO_TARGET, NO_SOURCE);
    for (uint32_t index = 0; index < 3; index++)
        add_op(CLASS_FIXED, OPERATION_OF_CLASS, NO_TARGET, NO_SOURCE);
    run_added();
    const uint64_t after_the_first[] = {0, 1, 2, 0, 0, 1};
    for (uint32_t index = 0; index < 6; index++)
        ck_assert_uint_eq(timed[index].issue - timed[0].issue, after_the_first[index]);
}

TEST(a_division_takes_longer_for_each_bit_of_its_quotient)
{
    start_timing("zen3", "latency.divide=26 latency.divide_minimum=10", 1);
    add_division(1, 1, 0);
    add_division(1, 1, 16);
    add_division(1, 1, 64);
    run_added();
    ck_assert_uint_eq(timed[0].finish - timed[0].issue, 10);
    ck_assert_uint_eq(timed[1].finish - timed[1].issue, 10 + 16 / 4);
    ck_assert_uint_eq(timed[2].finish - timed[2].issue, 26);
}

TEST(a_ready_division_goes_before_an_older_one_that_waits)
{
    start_timing("zen3", "latency.multiply=100 latency.divide=20 latency.divide_repeat=8", 1);
    add_op(CLASS_FLOAT, OPERATION_OF_CLASS, NO_TARGET, NO_SOURCE);
    add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, 1, NO_SOURCE);
    add_division(2, 1, 64);
    add_division(3, NO_SOURCE, 64);
    add_division(4, NO_SOURCE, 64);
    run_added();
    ck_assert_uint_eq(timed[2].issue, timed[0].issue + 100);
    ck_assert_uint_le(timed[3].issue, timed[0].issue + 1);
    ck_assert_uint_eq(timed[4].issue, timed[0].issue + 8);
}

TEST(a_zeroing_idiom_needs_no_unit_and_no_time)
{
    start_timing("zen3", "units.fixed=1 latency.move=1", 1);
    for (uint32_t index = 0; index < 4; index++)
        add_op(CLASS_MOVE, OPERATION_ZERO, 1, NO_SOURCE);
    run_added();
    ck_assert_uint_eq(timed[3].finish, timed[0].dispatch + 1);
}

TEST(an_addition_waits_for_the_bypass_only_after_a_multiplication)
{
    start_timing("zen5", "latency.floating=2 latency.float_multiply=3 latency.float_bypass=1", 1);
    add_op(CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY, 1, 1);
    add_op(CLASS_FLOAT, OPERATION_OF_CLASS, 1, 1);
    add_op(CLASS_FLOAT, OPERATION_OF_CLASS, 1, 1);
    run_added();
    ck_assert_uint_eq(timed[1].issue - timed[0].issue, 3 + 1);
    ck_assert_uint_eq(timed[2].issue - timed[1].issue, 2);
}

TEST(a_multiplication_may_complete_sooner_after_its_result_than_an_addition)
{
    start_timing("zen3", "latency.multiply=3 core.finish_to_complete=3 core.multiply_to_complete=1", 1);
    add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, 1, 1);
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, 1, 1);
    run_added();
    ck_assert_uint_eq(timed[0].complete - timed[0].issue, 3 + 1);
    ck_assert_uint_eq(timed[1].complete - timed[0].complete, 3);
}

// Both were measured on a real POWER8.
TEST(power8_completes_six_nops_a_cycle_and_takes_a_branch_in_three)
{
    start_timing("power8", "", 1);
    add_nops(16 * 6 * 5);
    run_added();
    ck_assert_uint_eq(timed[16 * 6 * 4].complete - timed[16 * 6].complete, 16 * UINT64_C(3));
    for (uint32_t index = 0; index < 11; index++)
        add_branch(0, TIMED_CODE, TIMED_CODE);
    run_added();
    ck_assert_uint_eq(timed[10].fetch - timed[0].fetch, 10 * UINT64_C(3));
}

TEST(a_move_to_a_special_register_starts_a_group)
{
    start_timing("power8", "", 1);
    add_nops(2);
    add_op(CLASS_SPECIAL, OPERATION_OF_CLASS, 1, NO_SOURCE);
    add_nops(1);
    run_added();
    ck_assert_uint_eq(timed[1].dispatch, timed[0].dispatch);
    ck_assert_uint_eq(timed[2].dispatch, timed[0].dispatch + 1);
    ck_assert_uint_eq(timed[3].dispatch, timed[2].dispatch);
}

static uint32_t random_bits(uint32_t place)
{
    uint64_t bits = (place + UINT64_C(1)) * 0x9e3779b97f4a7c15;
    return (uint32_t)((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 40);
}

// A real Zen5 learns both patterns, and nothing can learn one that never repeats.
static const struct {
    uint16_t traits;
    uint32_t period;
    uint64_t least, most; // mispredictions in the last 8,192
} patterns[] = {
    {IS_CONDITIONAL, 2048, 0, 40},
    {IS_CONDITIONAL, 1 << 30, 3800, 4400},
    {IS_INDIRECT, 512, 0, 40},
    {IS_INDIRECT, 1 << 30, 5800, 6500},
};

TEST_EACH(the_predictor_learns_a_long_pattern, COUNT_OF(patterns))
{
    start_timing("zen5", "", 1);
    for (uint32_t index = 0; index < MOST_INSTRUCTIONS / 2; index++) {
        uint64_t choice =
            random_bits(index % patterns[_i].period) % (patterns[_i].traits == IS_INDIRECT ? 4 : 2);
        add_branch(patterns[_i].traits, TIMED_CODE,
                   patterns[_i].traits == IS_CONDITIONAL && !choice ? 0 : TIMED_CODE + 16 + 4 * choice);
        add_branch(0, TIMED_CODE + 40, TIMED_CODE);
    }
    run_added();
    uint64_t misses = count_signal(SIGNAL_MISPREDICT, MOST_INSTRUCTIONS - 2 * 8192, MOST_INSTRUCTIONS);
    ck_assert_uint_ge(misses, patterns[_i].least);
    ck_assert_uint_le(misses, patterns[_i].most);
}

TEST(a_flushed_branch_teaches_nothing)
{
    start_timing("zen3", "latency.divide=200", 1);
    add_division(1, 1, 64);
    add_branch(IS_INDIRECT, TIMED_CODE + 4, TIMED_CODE + 32);
    ck_assert_uint_eq(run_until_interrupted(), 1);
    chip_set_interrupts(timed_chip, false, NEVER);
    add_branch(IS_INDIRECT, TIMED_CODE + 4, TIMED_CODE + 32);
    add_branch(IS_INDIRECT, TIMED_CODE + 4, TIMED_CODE + 32);
    run_added();
    ck_assert(slot_has(&timed[0], SIGNAL_MISPREDICT));
    ck_assert(!slot_has(&timed[1], SIGNAL_MISPREDICT));
}

static uint64_t time_long_chain(const char *settings, uint64_t seed)
{
    start_timing("power9", settings, seed);
    for (uint32_t index = 0; index <= 60000; index++)
        add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, 1, 1);
    run_added();
    return timed[60000].complete - timed[0].complete;
}

TEST(noise_adds_its_mean_and_follows_the_seed)
{
    // 300,000 cycles meet about 1,030 stalls of 10, whose sum has a deviation of 320.
    const char *noisy = "latency.multiply=5 noise.interval=300 noise.stall=10";
    ck_assert_uint_eq(time_long_chain("latency.multiply=5", 1), 300000);
    ck_assert_double_eq_tol((double)time_long_chain(noisy, 1), 310300, 1300);
    ck_assert_uint_eq(time_long_chain(noisy, 1), time_long_chain(noisy, 1));
    ck_assert_uint_ne(time_long_chain(noisy, 1), time_long_chain(noisy, 2));
}

TEST(a_full_issue_queue_holds_dispatch_until_an_op_has_left)
{
    start_timing("zen3", "core.issue_queue=4 core.vector_queue=4 latency.multiply=100", 1);
    add_op(CLASS_MULTIPLY, OPERATION_OF_CLASS, 1, NO_SOURCE);
    for (uint32_t index = 0; index < 4; index++)
        add_op(CLASS_FIXED, OPERATION_OF_CLASS, 1, 1);
    add_op(CLASS_VECTOR, OPERATION_OF_CLASS, 2, NO_SOURCE);
    add_op(CLASS_FIXED, OPERATION_OF_CLASS, 3, NO_SOURCE);
    run_added();
    ck_assert_uint_eq(timed[5].dispatch, timed[0].issue + 1);
    ck_assert_uint_eq(timed[6].dispatch, timed[0].issue + 100 + 1);
}

#define DELAYS "latency.fixed=10 core.finish_to_complete=1 core.multiply_to_complete=1 "

static void add_flag_setter(enum instruction_class instruction_class, uint8_t target)
{
    add_op(instruction_class, OPERATION_OF_CLASS, target, NO_SOURCE)->decoded.targets[1] = FLAGS;
}

TEST_EACH(an_op_that_shares_an_entry_waits_for_its_neighbour, 2)
{
    start_timing("zen3",
                 _i ? DELAYS "latency.multiply=50 core.shared_entries=100" : DELAYS "latency.multiply=50", 1);
    add_flag_setter(CLASS_FIXED, 1);
    add_flag_setter(CLASS_MULTIPLY, 2);
    run_added();
    ck_assert_uint_eq(timed[1].complete - timed[0].complete, _i ? 0 : 50 - 10);
}

TEST(the_completion_width_does_not_split_an_entry)
{
    start_timing("zen3", "latency.divide=200 core.complete_width=4 core.shared_entries=100", 1);
    add_division(1, 1, 64);
    add_nops(2);
    add_flag_setter(CLASS_FIXED, 2);
    add_flag_setter(CLASS_FIXED, 3);
    run_added();
    ck_assert_uint_eq(timed[2].complete, timed[0].complete);
    ck_assert_uint_eq(timed[3].complete, timed[0].complete + 1);
    ck_assert_uint_eq(timed[4].complete, timed[0].complete + 1);
}

// A chain of one-cycle ops. On a Zen5, interrupts show it completing five at a time, or eight with its
// fillers.
static const struct {
    const char *settings;
    uint32_t nops;
    bool stores;
    uint64_t cycles; // between two completions
} rests[] = {
    {"core.lazy_completion=100", 0, false, 5},
    {"core.lazy_completion=100 core.lazy_cycles=2", 0, false, 3},
    {"core.lazy_completion=100", 1, false, 4},
    {"core.lazy_completion=100", 0, true, 1},
    {"core.lazy_completion=100 core.lazy_window=30", 0, false, 1},
    {"core.lazy_completion=0", 0, false, 1},
};

TEST_EACH(completion_rests_unless_it_is_full_or_the_window_is_or_a_store_comes, COUNT_OF(rests))
{
    start_timing("zen3", rests[_i].settings, 1);
    for (uint32_t index = 0; index < 400; index++) {
        add_op(CLASS_FIXED, OPERATION_OF_CLASS, 1, 1);
        add_nops(rests[_i].nops);
        if (rests[_i].stores)
            add_store(1, NO_SOURCE, TIMED_DATA);
    }
    uint32_t count = run_added();
    for (uint32_t index = count - 50; index < count - 20; index++)
        if (timed[index].complete != timed[index - 1].complete)
            ck_assert_uint_eq(timed[index].complete - timed[index - 1].complete, rests[_i].cycles);
    ck_assert_uint_gt(timed[count - 20].complete, timed[count - 50].complete);
}

// With its fillers, a Zen5 lands just after each load of a chain when it is alone, and anywhere when it is
// not.
TEST_EACH(a_chain_of_loads_is_waited_for_on_a_shared_core, 2)
{
    start_timing(
        "zen5",
        _i ? "noise.interval=1M core.lazy_completion=100 noise.sibling_turns=0 noise.sibling_busy=100"
           : "noise.interval=1M core.lazy_completion=100 noise.sibling_busy=0",
        1);
    for (uint32_t index = 0; index < 900; index++) {
        add_load(1, 1, TIMED_DATA);
        add_nops(8);
    }
    uint32_t count = run_added(), loads_first = 0;
    for (uint32_t index = count - 9 * 90; index < count - 9 * 10; index += 9)
        loads_first += timed[index].complete != timed[index - 1].complete;
    ck_assert_uint_eq(loads_first, _i ? 80 / 8 : 80);
}

TEST(only_the_first_long_block_after_a_taken_branch_pauses_fetch)
{
    start_timing("zen3", "core.fetch_width=4 core.long_block_cycles=3", 1);
    for (uint32_t lap = 0; lap < 2; lap++) {
        add_nops(15);
        add_branch(0, TIMED_CODE + 60, TIMED_CODE);
    }
    run_added();
    static const uint64_t cycles[] = {0, 3, 4, 5, 6, 9, 10, 11};
    for (size_t block = 0; block < COUNT_OF(cycles); block++)
        ck_assert_uint_eq(timed[4 * block].fetch - timed[0].fetch, cycles[block]);
}

TEST(accesses_wait_when_the_kernel_has_run)
{
    start_timing("zen3", "noise.interval=1M noise.cold_cycles=70", 1);
    for (uint32_t entered = 0; entered < 2; entered++) {
        chip_wait(timed_chip, 100);
        if (entered)
            chip_set_privilege(timed_chip, PRIVILEGE_KERNEL);
        chip_set_privilege(timed_chip, PRIVILEGE_USER);
        add_load(1, NO_SOURCE, TIMED_DATA);
        run_added();
        ck_assert_uint_eq(timed[0].issue, entered ? timed[0].fetch + 70 : timed[0].dispatch + 1);
    }
}

// A Zen5 converts two numbers a cycle into general registers, and only one out of them.
TEST_EACH(a_conversion_from_a_general_register_takes_a_transfer_unit, 2)
{
    start_timing("zen5", "", 1);
    for (uint32_t index = 0; index < 21; index++)
        add_op(CLASS_FLOAT, _i ? OPERATION_FIXED_TO_FLOAT : OPERATION_FLOAT_TO_FIXED, 1, NO_SOURCE);
    run_added();
    ck_assert_uint_eq(timed[20].issue - timed[0].issue, _i ? 20 : 10);
}

// As timed on a Zen5.
TEST_EACH(only_an_lea_of_three_terms_is_slow_on_zen5, 2)
{
    start_timing("zen5", "", 1);
    for (uint32_t index = 0; index < 11; index++)
        add_op(CLASS_FIXED, _i ? OPERATION_ADDRESS : OPERATION_SCALED, 1, NO_SOURCE)
            ->decoded.address_sources[0] = 1;
    run_added();
    ck_assert_uint_eq(timed[10].finish - timed[0].finish, _i ? 20 : 10);
    ck_assert_uint_eq(timed[10].ops, _i ? 2 : 1);
}
