// Programs the POWER PMU's registers by hand, and feeds the core made-up instructions.
#include "models/pmu/power/registers.h"
#include "tests/models/bare_chip.h"

enum {
    CYCLES_ON_PMC1 = 0x1e000000,
    INSTRUCTIONS_ON_PMC1 = 0x02000000
};

#define ARMED (MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMC1CE)

static void count_down(uint64_t mmcr1, uint32_t period, uint64_t mmcr0)
{
    chip_write_register(chip, SPR_MMCR1, mmcr1);
    chip_write_register(chip, SPR_PMC1, PMC_OVERFLOWED - period);
    chip_write_register(chip, SPR_MMCR0, mmcr0);
}

TEST(the_interrupt_comes_both_delays_after_the_overflow)
{
    make_chip("power8", "pmu.alert_delay=4");
    // Two writes of 5 cycles pass before the counter starts.
    count_down(CYCLES_ON_PMC1, 100, ARMED);
    chip_wait(chip, 10 + 100 + 4 + 30 - 1 - chip_cycle(chip));
    ck_assert(!chip_interrupt_pending(chip));
    chip_wait(chip, 1);
    ck_assert(chip_interrupt_pending(chip));
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED);
    ck_assert_uint_eq(peek(SPR_MMCR0), MMCR0_FC | MMCR0_FCECE | MMCR0_PMC1CE | MMCR0_PMAO);
}

TEST(clearing_pmao_withdraws_the_interrupt)
{
    make_chip("power8", NULL);
    count_down(CYCLES_ON_PMC1, 10, ARMED);
    chip_wait(chip, 100);
    chip_write_register(chip, SPR_MMCR0, MMCR0_FC);
    ck_assert(!chip_interrupt_pending(chip));
    ck_assert(!chip_run(chip, records, LENGTH, true).interrupted);
}

TEST(without_fcece_a_counter_runs_on)
{
    make_chip("power8", NULL);
    count_down(CYCLES_ON_PMC1, 100, ARMED & ~MMCR0_FCECE);
    chip_wait(chip, 145);
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED + 50);
}

TEST_EACH(fcece_freezes_on_the_overflow_cycle_without_pmae, 2)
{
    make_chip("power9", NULL);
    uint64_t mmcr0 = MMCR0_FCECE | (_i ? MMCR0_PMC1CE : MMCR0_PMCJCE);
    count_down(CYCLES_ON_PMC1, 100, mmcr0);
    chip_wait(chip, 145);
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED + (_i ? 0 : 50));
    ck_assert_uint_eq(peek(SPR_MMCR0), mmcr0 | (_i ? MMCR0_FC : 0));
    ck_assert_uint_eq(chip_interrupt_due(chip), NEVER);
}

static const struct {
    uint64_t mmcr0, mmcr2;
    bool pmc1_runs, pmc6_runs;
} partial_freezes[] = {
    {0x08000000, 0, false, false},       // FCM0
    {0x10000000, 0, true, true},         // FCM1
    {0x20, 0, false, true},              // FC14
    {0x10, 0, true, false},              // FC56
    {0, UINT64_C(1) << 59, false, true}, // FC1M0
    {0, UINT64_C(1) << 14, true, false}, // FC6M0
};

TEST_EACH(a_freeze_bit_stops_its_own_counters, COUNT_OF(partial_freezes))
{
    make_chip("power9", NULL);
    chip_write_register(chip, SPR_MMCR2, partial_freezes[_i].mmcr2);
    count_down(CYCLES_ON_PMC1, 1000, partial_freezes[_i].mmcr0);
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED - 1000 + (partial_freezes[_i].pmc1_runs ? 5 : 0));
    ck_assert_uint_eq(peek(SPR_PMC1 + 5), partial_freezes[_i].pmc6_runs ? 5 : 0);
}

TEST(without_its_enable_bit_an_overflow_raises_no_alert)
{
    make_chip("power8", NULL);
    count_down(CYCLES_ON_PMC1, 10, MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMCJCE);
    chip_wait(chip, 200);
    ck_assert(!chip_interrupt_pending(chip));
}

TEST(siar_holds_the_last_instruction_completed_at_the_alert)
{
    // POWER9 completes singly, so this chain completes one instruction every 2 cycles. The 40th overflows
    // the counter, 3 more complete in the 6 cycles to the alert, 15 in the 30 to the interrupt, and 1 after.
    make_chip("power9", "pmu.alert_delay=6");
    count_down(INSTRUCTIONS_ON_PMC1, 40, ARMED);
    struct chip_outcome outcome = chip_run(chip, records, LENGTH, true);
    ck_assert(outcome.interrupted);
    ck_assert_uint_eq(peek(SPR_SIAR), records[40 + 3 - 1].address);
    ck_assert_uint_eq(LENGTH - outcome.unfinished, 40 + 3 + 15 + 1);
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED);
}

TEST(a_wrong_selector_counts_the_wrong_thing)
{
    make_chip("power8", NULL);
    count_down(INSTRUCTIONS_ON_PMC1 >> 8, 1000, 0);
    chip_run(chip, records, LENGTH, true);
    ck_assert_uint_eq(peek(SPR_PMC1), PMC_OVERFLOWED - 1000);
    ck_assert_uint_eq(peek(SPR_PMC1 + 1), LENGTH);
}

static const struct {
    const char *cpu;
    uint64_t mmcr0, mmcr2;
    enum privilege frozen;
} freezes[] = {
    {"power7", 0x20000000, 0, PRIVILEGE_USER},
    {"power7", 0x40000000, 0, PRIVILEGE_KERNEL},
    {"power7", 0x1, 0, PRIVILEGE_HYPERVISOR},
    {"power8", 0, UINT64_C(1) << 62, PRIVILEGE_USER},
    {"power8", 0, UINT64_C(1) << 63, PRIVILEGE_KERNEL},
    {"power8", 0, UINT64_C(1) << 57, PRIVILEGE_HYPERVISOR},
};

TEST_EACH(a_freeze_bit_stops_counting_in_its_state_alone, COUNT_OF(freezes))
{
    make_chip(freezes[_i].cpu, NULL);
    chip_write_register(chip, SPR_MMCR2, freezes[_i].mmcr2);
    count_down(CYCLES_ON_PMC1, 1000, freezes[_i].mmcr0);
    for (enum privilege state = PRIVILEGE_USER; state < PRIVILEGE_COUNT; state++) {
        uint64_t before = peek(SPR_PMC1);
        chip_set_privilege(chip, state);
        chip_wait(chip, 7);
        ck_assert_uint_eq(peek(SPR_PMC1) - before, state == freezes[_i].frozen ? 0 : 7);
    }
}

TEST(limited_counters_ignore_writes_and_freezes)
{
    make_chip("power6", NULL);
    chip_write_register(chip, SPR_PMC1 + 4, 1000);
    chip_run(chip, records, LENGTH, true);
    ck_assert_uint_eq(peek(SPR_MMCR0), MMCR0_FC);
    ck_assert_uint_eq(peek(SPR_PMC1 + 4), LENGTH);
    ck_assert_uint_eq(peek(SPR_PMC1 + 5), chip_cycle(chip));
}

TEST_EACH(a_counter_loaded_with_bit_31_alerts_unless_only_the_edge_is_seen, 2)
{
    make_chip("power8", _i ? "errata.edge_overflow=on" : "errata.edge_overflow=off");
    count_down(CYCLES_ON_PMC1, 0, ARMED);
    chip_wait(chip, 100);
    ck_assert_int_eq(chip_interrupt_pending(chip), !_i);
}

TEST_EACH(writing_pmao_interrupts_unless_the_erratum_is_on, 2)
{
    make_chip("power8", _i ? "errata.pmao_write_ignored=on" : NULL);
    chip_write_register(chip, SPR_MMCR0, MMCR0_FC | MMCR0_PMAO);
    chip_wait(chip, 100);
    ck_assert_int_eq(chip_interrupt_pending(chip), !_i);
}

TEST(a_chip_lacks_the_registers_of_later_ones)
{
    uint64_t value = 0;
    make_chip("power7", NULL);
    ck_assert(!chip_read_register(chip, SPR_SIER, &value));
    ck_assert(!chip_read_register(chip, SPR_PMC1 + 6, &value));
    make_chip("ppc970", NULL);
    ck_assert(chip_read_register(chip, SPR_PMC1 + 7, &value));
}

// Marks every instruction that `eligible` allows, and stops at the `nth` that completes.
static void sample_marked(uint64_t eligible, uint32_t nth)
{
    chip_write_register(chip, SPR_MMCRA, eligible | MMCRA_SAMPLE_ENABLE);
    chip_write_register(chip, SPR_MMCR1, 0xe0); // PM_MRK_INST_CMPL on PMC4
    chip_write_register(chip, SPR_PMC1 + 3, PMC_OVERFLOWED - nth);
    chip_write_register(chip, SPR_MMCR0, MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMCJCE);
    chip_run(chip, records, LENGTH, true);
    ck_assert(peek(SPR_MMCR0) & MMCR0_PMAO);
}

// Brings the code and the line at DATA into the L1.
static void warm_up(void)
{
    make_access(0, IS_LOAD, DATA);
    chip_run(chip, records, LENGTH, true);
}

TEST(power8s_load_store_sampling_marks_only_reloads)
{
    make_chip("power8", "pmu.mark_interval=1", "errata.stale_sample=off");
    warm_up();
    make_access(100, IS_STORE, DATA);
    make_access(201, IS_LOAD, DATA + 0x12300);
    sample_marked(field_put(1, MMCRA_SAMPLING_MODE), 1);
    ck_assert_uint_eq(peek(SPR_SDAR), DATA + 0x12300);
    ck_assert_uint_eq(field_get(peek(SPR_SIER), SIER_SOURCE), 4); // memory
}

// The figures are those of real samples: linuxppc-dev, Message-Id 1616425047-1666-1.
TEST(power10_gives_an_l1_hit_one_dispatch_cycle_and_seven_finish_cycles)
{
    make_chip("power10", "pmu.mark_interval=1", "l1d.latency=4");
    warm_up();
    sample_marked(field_put(5, MMCRA_ELIGIBILITY), 1);
    ck_assert_uint_eq(field_get(peek(SPR_SIER2), SIER2_DISPATCH_CYCLES), 1);
    ck_assert_uint_eq(field_get(peek(SPR_SIER2), SIER2_FINISH_CYCLES), 7);
}
