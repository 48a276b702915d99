#include "tests/support/pmusim.h"

#define LOOP "--cpu power9 -e cycles:u -c 1009 --set kernel.handler_cycles=200 -- $WORKLOADS/count-loop 30000"

static const json_t *find_run(const json_t *report, const char *parameter, const char *value)
{
    const json_t *runs = json_at(report, "sensitivity.runs");
    for (size_t index = 0; index < json_array_size(runs); index++) {
        const json_t *run = json_array_get(runs, index);
        if (strcmp(json_string_value(json_at(run, "parameter")), parameter) == 0 &&
            (!value || strcmp(json_string_value(json_at(run, "value")), value) == 0))
            return run;
    }
    return NULL;
}

TEST(sensitivity_gives_the_range_and_the_parameter_that_moves_a_figure_most)
{
    json_t *report =
        pmusim_json("skew", "--sensitivity --jobs 2 --sampler tip --set pmu.interrupt_delay=80 " LOOP);
    json_t *doubled = pmusim_json("skew", "--set pmu.interrupt_delay=160 " LOOP);
    double most = number_at(doubled, "sources.nip.cycles.mean_skew");
    const json_t *range = json_at(report, "sensitivity.sources.nip.mean_skew_cycles");
    ck_assert_str_eq(json_string_value(json_at(range, "parameter")), "pmu.interrupt_delay");
    ck_assert(json_is_true(json_at(range, "beyond_noise")));
    assert_near(number_at(range, "high"), most, 1e-6);
    assert_near(number_at(range, "value"), most - 80, 5);
    assert_near(number_at(range, "low"), most - 120, 5);
    assert_near(number_at(find_run(report, "pmu.interrupt_delay", "160"), "sources.nip.mean_skew_cycles"),
                most, 1e-6);
    ck_assert_ptr_nonnull(json_at(report, "sensitivity.sources.tip.instruction_error_gain.low"));
    ck_assert_ptr_nonnull(json_at(report, "observer_effect"));
    // The first is measured, and the loop touches no memory.
    ck_assert_ptr_null(find_run(report, "core.window", NULL));
    ck_assert_ptr_null(find_run(report, "memory.latency", NULL));
}
END_TEST

// Every interrupt empties the pipeline, and the instruction that it lands on pays for the refill.
TEST(the_observer_effect_grows_with_the_rate_of_samples)
{
    const char *job = "--observer-effect --cpu power9 -e cycles:u --set noise.interval=0";
    json_t *never = pmusim_json("skew", "%s -c 1000000000 -- $WORKLOADS/calls 2000", job);
    json_t *often = pmusim_json("skew", "%s -c 200 -- $WORKLOADS/calls 2000", job);
    ck_assert_double_lt(number_at(never, "observer_effect.distance.instruction"), 0.001);
    assert_near(number_at(never, "observer_effect.slowdown"), 1, 0.01);
    ck_assert_double_gt(number_at(often, "observer_effect.distance.instruction"), 0.03);
    ck_assert_double_gt(number_at(often, "observer_effect.slowdown"), 1.2);
}
END_TEST

TEST(a_program_that_does_other_work_the_second_time_gives_no_observer_effect)
{
    write_file("reads.c",
               "#include <stdio.h>\nint main(void) { while (getchar() != EOF); puts(\"done\"); }\n");
    shell_ok("gcc -O1 -static reads.c -o reads && seq 5000 >input");
    struct shell_result piped =
        shell("cat input | pmusim skew --observer-effect --json -o piped.json -- ./reads");
    ck_assert_int_eq(piped.status, 125);
    assert_contains(piped.err, "use --stdin FILE");
    ck_assert_str_eq(shell_ok("jq -c '[has(\"sources\"), has(\"observer_effect\")]' piped.json"),
                     "[true,false]\n");
    ck_assert_str_eq(shell_ok("pmusim skew --observer-effect -- ./reads <input"), "done\n");
    assert_refused("use --max-instructions", "skew --observer-effect --max-samples 5 -- ./reads");
}
END_TEST

static const char *const compilers[] = {"powerpc64le-linux-gnu-gcc -static", "gcc -static", "gcc -fPIE -pie"};

TEST_EACH(autofdo_reads_the_exact_count_of_each_line, COUNT_OF(compilers))
{
    write_file("hot.c", "volatile int sink;\n"
                        "__attribute__((noinline)) void hot(int i) {\n"
                        "    if (i % 4 == 0)\n"
                        "        sink += i;\n"
                        "}\n"
                        "int main(void) { for (int i = 0; i < 1000; i++) hot(i); }\n");
    shell_ok("%s -O0 -gdwarf-4 hot.c -o hot && pmusim skew --autofdo exact.txt -- ./hot && "
             "create_gcov --binary=hot --profiler=text --profile=exact.txt --gcov=profile",
             compilers[_i]);
    const char *profile = shell_ok("dump_gcov profile");
    assert_contains(profile, "  1: 1000\n  2: 250\n");
    // The tool knows no calls to POWER's local entry points.
    if (_i)
        assert_contains(profile, " head:1000\n");
}
END_TEST
