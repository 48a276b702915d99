// Programs AMD's core counters and LBR by hand, and feeds the core made-up instructions.
#include "models/control_bits.h"
#include "models/pmu/amd_core/registers.h"
#include "tests/models/bare_chip.h"

#define CYCLES (0x76 | PERF_CTL_ENABLE)
#define INSTRUCTIONS (0xc0 | PERF_CTL_ENABLE | PERF_CTL_USER)
#define BEFORE_OVERFLOW(events) ((UINT64_C(1) << 48) - (events))

static void program(uint32_t index, uint64_t value, uint64_t control)
{
    ck_assert(chip_write_register(chip, MSR_PERF_CTR + 2 * index, value));
    ck_assert(chip_write_register(chip, MSR_PERF_CTL + 2 * index, control));
}

TEST_EACH(the_nmi_is_due_the_interrupt_delay_after_the_overflow_and_the_counter_runs_on, CORE_COUNTERS)
{
    make_chip("zen3", NULL);
    program(_i, BEFORE_OVERFLOW(100), CYCLES | PERF_CTL_USER | PERF_CTL_INT);
    uint64_t enabled = chip_cycle(chip) - 5;
    chip_wait(chip, 94);
    ck_assert_uint_eq(chip_interrupt_due(chip), NEVER);
    chip_wait(chip, 8);
    ck_assert_uint_eq(chip_interrupt_due(chip), enabled + 100 + 30);
    ck_assert_uint_eq(peek(MSR_PERF_CTR + 2 * _i), 7);
    chip_wait(chip, 23);
    chip_acknowledge_interrupt(chip);
    ck_assert_uint_eq(chip_interrupt_due(chip), NEVER);
}

static const struct {
    uint64_t bits;
    uint64_t cycles; // of 10 in the program and 100 in the kernel
} states[] = {
    {PERF_CTL_USER, 10},
    {PERF_CTL_OS, 100},
    {0, 0},
    {PERF_CTL_USER | PERF_CTL_OS | PERF_CTL_HOST_ONLY, 110},
    {PERF_CTL_USER | PERF_CTL_OS | PERF_CTL_GUEST_ONLY, 0},
    {PERF_CTL_USER | PERF_CTL_OS | PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY, 110},
};

TEST_EACH(a_counter_counts_in_the_states_that_its_bits_name, COUNT_OF(states))
{
    make_chip("zen4", NULL);
    program(0, 0, CYCLES | states[_i].bits);
    chip_wait(chip, 5);
    chip_set_privilege(chip, PRIVILEGE_KERNEL);
    chip_wait(chip, 100);
    ck_assert_uint_eq(peek(MSR_PERF_CTR), states[_i].cycles);
}

TEST(the_global_control_gates_each_counter_and_the_status_holds_until_it_is_cleared)
{
    make_chip("zen4", NULL);
    chip_write_register(chip, MSR_GLOBAL_CTL, 0x4);
    program(1, BEFORE_OVERFLOW(10), INSTRUCTIONS);
    program(2, BEFORE_OVERFLOW(10), INSTRUCTIONS);
    ck_assert(!chip_run(chip, records, LENGTH, true).interrupted);
    ck_assert_uint_eq(peek(MSR_PERF_CTR + 2), BEFORE_OVERFLOW(10));
    ck_assert_uint_eq(peek(MSR_PERF_CTR + 4), LENGTH - 10);
    ck_assert_uint_eq(peek(MSR_GLOBAL_STATUS), 0x4);
    chip_write_register(chip, MSR_GLOBAL_STATUS_SET, 0x1);
    chip_write_register(chip, MSR_GLOBAL_STATUS_CLR, 0x4);
    ck_assert_uint_eq(peek(MSR_GLOBAL_STATUS), 0x1);
}

TEST(zen3_has_neither_the_global_control_nor_an_lbr)
{
    make_chip("zen3", NULL);
    ck_assert(!chip_write_register(chip, MSR_GLOBAL_CTL, 0));
    ck_assert(!chip_write_register(chip, MSR_LBR_SELECT, 0));
}

static void start_lbr(uint64_t select)
{
    make_chip("zen4", NULL);
    chip_write_register(chip, MSR_LBR_SELECT, select);
    chip_write_register(chip, MSR_DEBUG_EXTN_CFG, DEBUG_EXTN_LBR_ENABLE);
}

static uint64_t source_of(uint32_t entry)
{
    return peek(MSR_LBR_FROM + 2 * entry) & LBR_FROM_ADDRESS;
}

TEST(seventeen_branches_push_out_the_oldest)
{
    start_lbr(0);
    for (uint64_t index = 0; index < 17; index++)
        make_branch(index, 0);
    chip_run(chip, records, 17, true);
    ck_assert_uint_eq(source_of(0), CODE + 0x1000);
    ck_assert_uint_eq(source_of(15), CODE + 0x100);
    ck_assert_uint_eq(peek(MSR_LBR_TO), UINT64_C(0xc000000000000000) | (CODE + 0x1040));
}

// In the order of LbrSelect's bits 2 to 7.
static const uint16_t forms[] = {IS_CONDITIONAL,          IS_CALL,     IS_CALL | IS_INDIRECT,
                                 IS_RETURN | IS_INDIRECT, IS_INDIRECT, 0};

TEST_EACH(each_clear_bit_of_the_filter_lets_one_form_in, COUNT_OF(forms))
{
    start_lbr(0x1fc & ~(4 << _i));
    for (int32_t index = 0; index < COUNT_OF(forms); index++)
        make_branch(index, forms[index]);
    chip_run(chip, records, COUNT_OF(forms), true);
    ck_assert_uint_eq(source_of(0), CODE + 0x100 * _i);
    ck_assert_uint_eq(peek(MSR_LBR_TO + 2), 0);
}

TEST_EACH(a_far_transfer_is_filtered_by_the_privilege_of_its_target, 4)
{
    static const uint64_t selects[] = {0, LBR_TO_USER, LBR_TO_KERNEL, LBR_FAR};
    static const uint64_t newest[][2] = {{0x300, 0x100}, {0x100, 0}, {0x300, 0}, {0, 0}};
    start_lbr(selects[_i]);
    chip_transfer(chip, &(struct transfer){TRANSFER_CALL, 0x100, 0x200, PRIVILEGE_USER, PRIVILEGE_KERNEL});
    chip_transfer(chip, &(struct transfer){TRANSFER_RETURN, 0x300, 0x102, PRIVILEGE_KERNEL, PRIVILEGE_USER});
    ck_assert_uint_eq(source_of(0), newest[_i][0]);
    ck_assert_uint_eq(source_of(1), newest[_i][1]);
}

TEST_EACH(an_overflow_freezes_the_lbr_if_the_debug_control_says_so, 2)
{
    start_lbr(0);
    chip_set_interrupts(chip, false, NEVER);
    chip_write_register(chip, MSR_DEBUG_CTL, _i ? DEBUG_CTL_FREEZE_LBR : 0);
    program(0, BEFORE_OVERFLOW(5), INSTRUCTIONS | PERF_CTL_INT);
    for (uint64_t index = 0; index < 10; index++)
        make_branch(index, 0);
    chip_run(chip, records, 10, true);
    ck_assert_uint_eq(source_of(0), CODE + (_i ? 0x400 : 0x900));
    ck_assert_uint_eq(peek(MSR_GLOBAL_STATUS), _i ? GLOBAL_LBR_FROZEN | 1 : 1);
}

TEST(a_bit_that_does_not_act_has_a_name)
{
    const struct chip_config config = {.cpu.pmu = PMU_AMD_IBS};
    ck_assert_uint_eq(control_ignored_bits(&config, 0xc001020a, 0x1d700c0), 0x1840000);
    ck_assert_str_eq(control_field_of(&config, 0xc001020a, 0x40000).name, "Edge");
    ck_assert_str_eq(control_field_of(&config, 0xc0010200, 0x1000000).name, "CntMask");
    ck_assert_str_eq(control_field_of(&config, 0x1d9, 0x2).name, "BTF");
}
