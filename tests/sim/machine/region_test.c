#include "tests/support/pmusim.h"

static uint64_t instructions(const char *options, const char *job)
{
    const json_t *report = pmusim_json("stat", "-e instructions:u %s -- %s", options, job);
    ck_assert_uint_eq(count_at(report, "counts.0.value"), count_at(report, "counts.0.truth"));
    return count_at(report, "counts.0.value");
}

TEST_EACH(the_region_is_counted_in_the_programs_own_instructions, 2)
{
    const char *job = _i ? "$WORKLOADS/count-loop-x86 10000" : "$WORKLOADS/count-loop 10000";
    uint64_t all = 40000 + (_i ? 16 + 9 * 5 : 20 + 8 * 5);
    ck_assert_uint_eq(instructions("--skip 1000", job), all - 1000);
    ck_assert_uint_eq(instructions("--skip 1000 --warmup 234", job), all - 1234);
    ck_assert_uint_eq(instructions("--warmup 234 --max-instructions 777", job), 777);
    // The loop, and the three instructions that exit.
    ck_assert_uint_eq(instructions("--start-at loop", job), 40003);
    ck_assert_uint_eq(instructions("--start-at loop --skip 3", job), 40000);
    ck_assert_uint_eq(instructions("--stop-at loop", job), all - 40003);
}

TEST(a_function_is_found_in_a_library_and_at_its_local_entry)
{
    write_file("main.c", "#include <stdio.h>\nint n;\nvoid local(void) { n++; }\nint main(void) { local(); "
                         "puts(\"a\"); fflush(0); puts(\"b\"); }\n");
    shell_ok("powerpc64le-linux-gnu-gcc main.c -o main");
    ck_assert_str_eq(shell_ok("pmusim run --stop-at fflush -- ./main"), "");
    ck_assert_str_eq(shell_ok("pmusim run --start-at local --stop-at exit -- ./main"), "a\n");
}

TEST(warming_up_fills_the_caches)
{
    // 128 lines, of which the first pass misses each.
    const char *command = "--set prefetch.streams=0 -e L1-dcache-load-misses:u --start-at chase %s -- "
                          "$WORKLOADS/pointer-chase 16384 1000";
    ck_assert_uint_eq(count_at(pmusim_json("stat", command, ""), "counts.0.value"), 128);
    ck_assert_uint_eq(count_at(pmusim_json("stat", command, "--warmup 300"), "counts.0.value"), 0);
}

TEST(a_limit_on_samples_stops_cleanly)
{
    ck_assert_uint_eq(
        pmusim_record("--max-samples 5 -e cycles,cycles -c 1000 -- $WORKLOADS/count-loop 1000000000").count,
        5);
    ck_assert_str_eq(shell_ok("perf script | wc -l"), "5\n");
}

TEST(a_region_that_never_begins_is_refused)
{
    assert_refused("--start-at nowhere: neither",
                   "stat --start-at nowhere -- $WORKLOADS/count-loop 1000000000000");
    assert_refused("--stop-at nowhere: neither",
                   "stat --stop-at nowhere -- $WORKLOADS/count-loop 1000000000000");
    assert_refused("ended without reaching it", "stat --start-at bad_argument -- $WORKLOADS/count-loop 1");
    assert_refused("nothing was measured", "stat --skip 1000 -- $WORKLOADS/count-loop 1");
}
