// The perf core keeps the rules of Linux's kernel/events/core.c, from which the expected values are worked
// out.
#include "tests/support/pmusim.h"

#define GUEST "$BUILD/tests/sim/perf/core-powerpc64le"

static const char *const cases[] = {
    "pinned_groups_after_one_that_failed_fail_too",      "a_crowded_cpu_does_not_keep_out_a_tasks_event",
    "an_exclusive_group_gives_way_only_to_its_own_kind", "a_waiting_group_gets_free_room_only_at_a_rotation",
    "the_user_page_holds_the_counts_of_ended_children",  "the_event_of_an_ended_task_leads_no_group",
};

TEST_EACH(a_program_meets_linuxs_rules, COUNT_OF(cases))
{
    shell_ok("pmusim run --cpu power9 --set kernel.multiplex_interval=100000000 -- " GUEST " %s", cases[_i]);
}
END_TEST

// The period that suits the first phase is longer than all of the second. It shrinks by an eighth at each
// tick, and what is left of the old one is dropped once it is eight times too long.
TEST(a_frequency_follows_the_program_into_a_slow_phase)
{
    struct recording recording =
        pmusim_record("--cpu power9 --set kernel.hz=100000 -F 100000 -e branches:u --start-at spin -- " GUEST
                      " two_phases");
    struct symbol slow = find_symbol(GUEST, "rare_branches");
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t samples = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (is_in(slow, each->sample.ip) && each->sample.period < 20) {
            first = samples++ ? first : each->sample.origin.time;
            last = each->sample.origin.time;
        }
    }
    ck_assert_uint_gt(samples, 50);
    assert_near((double)(last - first) / (double)samples, 10000, 3000);
}
END_TEST

// Each thread executes a little over 200,000 instructions.
TEST(a_sample_reads_its_own_threads_counts)
{
    struct recording recording = pmusim_record(
        "--set kernel.time_slice=20011 -e '{instructions,cycles}:uS' -c 60000 -- " GUEST " three_threads");
    uint64_t samples[4] = {0};
    FOR_EACH_SAMPLE (each, recording) {
        uint32_t thread = each->sample.origin.tid - each->sample.origin.pid;
        ck_assert_uint_lt(thread, 4);
        assert_near((double)each->sample.reading.counts[0].value, 60000.0 * (double)++samples[thread], 1000);
    }
    for (size_t thread = 1; thread < 4; thread++)
        ck_assert_uint_eq(samples[thread], 3);
    ck_assert_str_eq(
        shell_ok("perf script -F event,period | awk '/instructions/ { print int($1 / 2000 + 0.5) }' | uniq"),
        "30\n");
}
END_TEST

#define THROTTLED "--set kernel.max_sample_rate=750 -e instructions:u -c 1009 "

// At 250 ticks a second that allows three samples a tick, and the run is shorter than one.
TEST(throttle_comes_before_the_sample_that_caused_it)
{
    pmusim_record(THROTTLED "-- $WORKLOADS/count-loop 5000");
    ck_assert_str_eq(
        shell_ok("perf report -D | grep -oE 'PERF_RECORD_(SAMPLE|(UN)?THROTTLE)' | cut -c 13- | xargs"),
        "SAMPLE SAMPLE THROTTLE SAMPLE\n");
}
END_TEST

TEST(a_switch_between_threads_does_not_end_throttling)
{
    struct recording recording =
        pmusim_record(THROTTLED "--set kernel.time_slice=5003 -- " GUEST " three_threads");
    // Only a thread's exit can.
    ck_assert_uint_le(recording.records_of_type[PERF_RECORD_UNTHROTTLE], 3);
    ck_assert_uint_ge(recording.records_of_type[PERF_RECORD_THROTTLE], 1);
}
END_TEST

TEST(exit_names_the_parent_of_the_process)
{
    pmusim_record("-- " GUEST " the_event_of_an_ended_task_leads_no_group");
    ck_assert_str_eq(shell_ok("perf report -D | grep -o 'EXIT(.*'"),
                     "EXIT(1001:1001):(1000:1000)\nEXIT(1000:1000):(1:1)\n");
}
END_TEST
