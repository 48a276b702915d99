// Programs the PMU's registers by hand, and feeds the core made-up instructions.
#include "models/amd/registers.h"
#include "models/chip.h"
#include "models/power/registers.h"
#include "sim/config/config.h"
#include "tests/support/test.h"

enum {
    CODE = 0x10000000,
    LENGTH = 400,
    CYCLES_ON_PMC1 = 0x1e000000,
    INSTRUCTIONS_ON_PMC1 = 0x02000000
};

#define ARMED (MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMC1CE)

static struct record records[LENGTH];
static struct chip *chip;

static void make_chip(const char *cpu, const char *setting)
{
    const char *settings[] = {"pmu.register_access=5", "pmu.interrupt_delay=30", "latency.fixed=2", setting};
    struct config config;
    ck_assert_int_eq(config_load(&config, cpu, settings, setting ? 4 : 3), 0);
    chip_destroy(chip);
    chip = chip_create(&config.chip, &(struct chip_options){.seed = 1, .quantum = 1000});
    config_free(&config);
    chip_set_privilege(chip, PRIVILEGE_USER);
    chip_set_interrupts(chip, true, NEVER);
    // One dependent chain, within one cache line.
    for (uint64_t index = 0; index < LENGTH; index++)
        records[index] = (struct record){
            .address = CODE + index % 16 * 4,
            .next = CODE + (index + 1) % 16 * 4,
            .decoded = {.instruction_class = CLASS_FIXED,
                        .length = 4,
                        .ops = 1,
                        .sources = {1},
                        .targets = {1, NO_TARGET, NO_TARGET},
                        .updated_base = NO_TARGET},
        };
}

static uint64_t peek(uint32_t number)
{
    uint64_t value = 0;
    ck_assert(chip_peek_register(chip, number, &value));
    return value;
}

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

static void make_branch(uint64_t index, uint16_t traits)
{
    records[index].address = CODE + 0x100 * index;
    records[index].next = CODE + 0x100 * index + 0x40;
    records[index].taken = true;
    records[index].decoded.instruction_class = CLASS_BRANCH;
    records[index].decoded.traits = traits;
}

TEST(a_register_branch_takes_two_slots_with_the_target_first)
{
    make_chip("power8", NULL);
    make_branch(0, 0);
    make_branch(1, IS_INDIRECT); // never seen before, so mispredicted
    chip_run(chip, records, 3, true);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), (CODE + 0x140) | 2 | 1);
    ck_assert_uint_eq(chip_read_bhrb(chip, 1), CODE + 0x100);
    ck_assert_uint_eq(chip_read_bhrb(chip, 2), CODE);
    ck_assert_uint_eq(chip_read_bhrb(chip, 3), 0);
    chip_clear_bhrb(chip);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), 0);
}

TEST(nothing_is_recorded_while_an_alert_is_outstanding)
{
    make_chip("power8", NULL);
    make_branch(0, 0);
    chip_set_interrupts(chip, false, NEVER);
    chip_write_register(chip, SPR_MMCR0, MMCR0_FC | MMCR0_PMAO);
    chip_run(chip, records, 2, true);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), 0);
}

TEST(ibs_tags_the_op_that_reaches_the_limit)
{
    make_chip("zen3", NULL);
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | OP_COUNT_OPS | 48 / 16 | field_put(5, OP_COUNT));
    ck_assert(chip_run(chip, records, LENGTH, true).interrupted);
    ck_assert(peek(MSR_IBS_OP_CTL) & OP_VALID);
    ck_assert_uint_eq(peek(MSR_IBS_OP_RIP), records[48 - 5 - 1].address);
}

TEST_EACH(zen2_reloads_the_fetch_count_only_when_the_enable_bit_rises, 2)
{
    make_chip(_i ? "zen2" : "zen3", NULL);
    chip_write_register(chip, MSR_IBS_FETCH_CTL, FETCH_ENABLE | 2);
    ck_assert(chip_run(chip, records, LENGTH, true).interrupted);
    chip_write_register(chip, MSR_IBS_FETCH_CTL, FETCH_ENABLE | 2);
    ck_assert_uint_eq(field_get(peek(MSR_IBS_FETCH_CTL), FETCH_COUNT), _i ? 2 : 0);
}
