// Programs that use POWER's PMU, and check what they get themselves: see guests/power.c.
#include "tests/support/pmusim.h"

#include <stdlib.h>

#define GUEST "-- $BUILD/tests/sim/perf/power-powerpc64le "
#define MANY_SWITCHES "--set kernel.time_slice=5003 --set kernel.multiplex_interval=10007 "

static const char *const cpus[] = {"power8", "power9", "power10"};

static const char *const cases[] = {
    "instructions_are_counted_exactly_across_switches",
    "failed_conditional_stores_are_counted_with_their_retries",
    "children_add_to_an_inherited_count",
    "events_take_turns_and_a_pinned_one_without_room_reads_nothing",
    "the_driver_checks_a_group_under_a_software_leader",
    "the_user_page_and_a_pmc_give_the_count",
    "samples_come_once_a_period",
    "mmcr0_decides_what_a_program_may_touch",
    "a_program_counts_its_instructions_through_event_based_branches",
    "no_branch_is_lost_at_a_switch",
};

TEST_EACH(a_program_uses_the_pmu, COUNT_OF(cases) * COUNT_OF(cpus))
{
    ck_assert_str_eq(shell_ok("pmusim run --cpu %s " MANY_SWITCHES GUEST "%s 2>&1 >/dev/null",
                              cpus[_i % COUNT_OF(cpus)], cases[_i / COUNT_OF(cpus)]),
                     "");
}

TEST(power10_gives_a_program_its_indirect_calls)
{
    shell_ok("pmusim run --cpu power10 " GUEST "power10_filters_indirect_calls_in_hardware");
}

TEST_EACH(a_program_gets_the_extended_registers, 2)
{
    shell_ok("pmusim run --cpu %s " GUEST "samples_hold_the_extended_registers", cpus[1 + _i]);
}

TEST(older_chips_have_no_event_based_branches)
{
    shell_ok("pmusim run --cpu power7 " GUEST "older_chips_only_let_a_program_read");
}

TEST(a_program_counts_exactly_while_pmusim_counts_too)
{
    json_t *report = pmusim_json("stat", "-e instructions:u " GUEST "%s", cases[0]);
    ck_assert_uint_gt(count_at(report, "counts.0.value"), 2222220);
    ck_assert_uint_eq(count_at(report, "counts.0.value"), count_at(report, "counts.0.truth"));
}

TEST_EACH(event_based_branches_do_not_depend_on_the_quantum, 2)
{
    const char *name = cases[COUNT_OF(cases) - 1 - _i];
    const char *expected = shell_ok("pmusim run " MANY_SWITCHES GUEST "%s", name);
    ck_assert_str_eq(shell_ok("pmusim run --quantum 7 " MANY_SWITCHES GUEST "%s", name), expected);
}

TEST(the_software_branch_filter_is_for_programs_only_on_request)
{
    ck_assert_str_eq(shell_ok("pmusim run " GUEST "branch_filter"), "Operation not supported\n");
    ck_assert_str_eq(shell_ok("pmusim run --sw-filter builtin " GUEST "branch_filter"), "opened\n");
}

TEST(an_event_that_the_model_lacks_is_named_once)
{
    ck_assert_str_eq(shell_ok("pmusim run " GUEST "unmodelled_event 2>&1 | grep -c '0x84918f.*not modelled'"),
                     "1\n");
}

TEST(an_ignored_control_bit_is_named_once)
{
    ck_assert_str_eq(
        shell_ok("pmusim run " GUEST "sets_an_unmodelled_control_bit 2>&1 | grep -c 'BESCR.*0x200000000'"),
        "1\n");
    ck_assert_str_eq(
        shell_ok("pmusim stat --cpu power10 -e cpu/PM_CYC,radix_scope=1/ -- $WORKLOADS/two-tasks 9 "
                 "2>&1 | grep -c 'MMCR1.*RADIX_SCOPE_QUAL'"),
        "1\n");
}

TEST(a_reload_event_that_includes_prefetches_is_refused)
{
    assert_refused("not modelled", "stat --cpu power8 -e PM_DATA_ALL_FROM_L2 -- $WORKLOADS/calls 1");
    assert_refused("not modelled",
                   "stat --cpu power9 -e cpu/PM_DATA_FROM_L2,cache_sel=2/ -- $WORKLOADS/calls 1");
}

static size_t steps_back(const char *options)
{
    char *values = shell_ok("pmusim run --cpu power7 --set prefetch.streams=0 %s --trace-driver trace " GUEST
                            "a_speculative_count_never_steps_back && awk '$2 == \"read\" && $3 == \"PMC4\" "
                            "{ print $4 }' trace",
                            options);
    size_t steps = 0;
    for (uint64_t last = 0; *values; values++) {
        uint64_t value = strtoull(values, &values, 16);
        steps += value < last;
        last = value;
    }
    return steps;
}

TEST(the_driver_hides_power7s_rollback)
{
    ck_assert_uint_gt(steps_back("--set errata.one_in=1"), 50);
    ck_assert_uint_eq(steps_back("--set errata.count_rollback=off"), 0);
}

static const struct {
    const char *options, *outcome;
    bool works_round;
} pmao_runs[] = {
    {"", "1 taken, MMCR0 0x4000000\n", false},
    {"--set errata.pmao_write_ignored=on --set cpu.pvr=0x004b0201", "1 taken, MMCR0 0x4000000\n", true},
    // The driver sees no reason for its workaround, so the counters stay frozen with the alert unanswered.
    {"--set errata.pmao_write_ignored=on", "0 taken, MMCR0 0x80000080\n", false},
};

TEST_EACH(the_driver_raises_a_lost_alert_again_on_power8e, COUNT_OF(pmao_runs))
{
    ck_assert_str_eq(
        shell_ok("pmusim run %s --trace-driver trace " GUEST "alert_before_a_switch", pmao_runs[_i].options),
        pmao_runs[_i].outcome);
    ck_assert_int_eq(shell("grep -q 'write PMC6 *0x7ffffffe' trace").status == 0, pmao_runs[_i].works_round);
}
