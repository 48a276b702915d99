#include "models/pmu/power/registers.h"
#include "tests/models/bare_chip.h"

static void run_under(uint64_t mmcr0, uint32_t instructions)
{
    chip_write_register(chip, SPR_MMCR0, mmcr0);
    chip_run(chip, records, instructions, true);
    chip_write_register(chip, SPR_MMCR0, MMCR0_FC);
}

TEST(a_register_branch_takes_two_slots_with_the_target_first)
{
    make_chip("power8", NULL);
    make_branch(0, 0);
    make_branch(1, IS_INDIRECT); // never seen before, so mispredicted
    run_under(MMCR0_PMXE, 3);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), (CODE + 0x140) | 2 | 1);
    ck_assert_uint_eq(chip_read_bhrb(chip, 1), CODE + 0x100);
    ck_assert_uint_eq(chip_read_bhrb(chip, 2) & ~1, CODE);
    ck_assert_uint_eq(chip_read_bhrb(chip, 3), 0);
    chip_clear_bhrb(chip);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), 0);
}

static const struct {
    uint64_t mmcr0;
    enum privilege privilege;
    bool records;
} states[] = {
    {0, PRIVILEGE_USER, false},
    {MMCR0_FC | MMCR0_PMAO, PRIVILEGE_USER, false},
    {MMCR0_PMXE | MMCR0_FC, PRIVILEGE_USER, true},
    {MMCR0_PMXE | MMCR0_FCP, PRIVILEGE_USER, false},
    {MMCR0_PMXE | MMCR0_FCP, PRIVILEGE_KERNEL, true},
    {MMCR0_PMXE | MMCR0_FCS, PRIVILEGE_USER, true},
    {MMCR0_PMXE | MMCR0_FCS, PRIVILEGE_KERNEL, false},
};

TEST_EACH(it_records_under_pmae_in_a_state_that_is_not_frozen, COUNT_OF(states))
{
    make_chip("power9", NULL);
    make_branch(0, 0);
    chip_set_interrupts(chip, false, NEVER);
    chip_set_privilege(chip, states[_i].privilege);
    run_under(states[_i].mmcr0, 2);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0) & ~1, states[_i].records ? CODE : 0);
}

TEST(it_reads_as_zero_under_pmae)
{
    make_chip("power9", NULL);
    make_branch(0, 0);
    run_under(MMCR0_PMXE, 2);
    ck_assert_uint_ne(chip_read_bhrb(chip, 0), 0);
    chip_write_register(chip, SPR_MMCR0, MMCR0_PMXE);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0), 0);
}

TEST_EACH(it_records_until_the_alert_delay_has_passed, 2)
{
    make_chip("power9", _i ? "pmu.alert_delay=1000" : "pmu.alert_delay=0");
    make_branch(0, 0);
    chip_set_interrupts(chip, false, NEVER);
    chip_write_register(chip, SPR_PMC1 + 5, PMC_OVERFLOWED - 1);
    chip_write_register(chip, SPR_MMCR0, MMCR0_PMXE | MMCR0_PMCJCE);
    chip_run(chip, records, 1, true);
    chip_wait(chip, 1000);
    ck_assert_uint_eq(chip_read_bhrb(chip, 0) & ~1, _i ? CODE : 0);
}
