#include "tests/support/pmusim.h"

#include <math.h>

TEST(the_driver_still_gives_impossible_stacks_in_the_kernel_where_it_keeps_siar)
{
    const char *job =
        "--cpu power7 --set pmu.interrupt_delay=10 -e cycles:%s -g -c 307 -- $WORKLOADS/system-calls 1000";
    ck_assert_uint_gt(count_at(pmusim_json("skew", job, "k"), "sources.reported.impossible_stacks"), 0);
    ck_assert_uint_eq(count_at(pmusim_json("skew", job, "u"), "sources.reported.impossible_stacks"), 0);
}

TEST_EACH(stock_perf_reads_the_file_without_a_warning, 2)
{
    shell_ok("pmusim record -g -c 1009 -- $WORKLOADS/sprintf-rand%s 1000", _i ? "-x86" : "");
    const char *const commands[] = {
        "report --stdio", "script",
        _i ? "annotate --stdio -s _itoa_word"
           : "annotate --stdio -s _itoa_word --objdump=powerpc64le-linux-gnu-objdump"};
    for (int32_t index = 0; index < COUNT_OF(commands); index++) {
        struct shell_result result = shell("perf %s", commands[index]);
        ck_assert_int_eq(result.status, 0);
        ck_assert_str_eq(result.err, "");
        assert_contains(result.out, index < 2 ? "_itoa_word" : _i ? "mul " : "mulhdu");
    }
}

// One dependent chain on a core that completes singly: an instruction completes every 2 cycles.
static const json_t *chain_skew(int32_t alert_delay, int32_t interrupt_delay)
{
    assemble_power("chain", ".rept 4000\naddi r5, r5, 1\n.endr");
    return pmusim_json("skew",
                       "--cpu power9 --set latency.fixed=2 --set memory.latency=40 --set pmu.alert_delay=%d "
                       "--set pmu.interrupt_delay=%d "
                       "-e instructions:u -c 500 --max-samples 5 -- ./chain",
                       alert_delay, interrupt_delay);
}

TEST(skew_is_the_delay_divided_by_the_pace)
{
    // NIP follows the instruction that completes after the interrupt is seen.
    const json_t *report = chain_skew(6, 20);
    ck_assert_uint_eq(count_at(report, "sources.siar.histogram.3"), 5);
    ck_assert_uint_eq(count_at(report, "sources.siar.cycles.histogram.6"), 5);
    ck_assert_double_eq(number_at(report, "sources.nip.mean_skew"), 3 + 10 + 2);
    ck_assert_double_eq(number_at(report, "sources.nip.cycles.mean_skew"), 6 + 20 + 2);
    ck_assert_double_eq(number_at(report, "sources.siar.exact"), 0);
    report = chain_skew(0, 60);
    ck_assert_double_eq(number_at(report, "sources.siar.exact"), 1);
    ck_assert_double_eq(number_at(report, "sources.reported.mean_skew"), 30 + 2);
}

// Each pass has a long chain of divisions, and then a load that misses without waiting for them.
static double siar_skew_of_a_young_miss(const char *options)
{
    assemble_power(
        "miss",
        "lis r4, 0x100\nmap_memory\nli r4, 3000\nmtctr r4\nli r6, 1\n"
        "1: .rept 8\ndivd r5, r5, r6\n.endr\n.rept 10\nnop\n.endr\nld r7, 0(r3)\naddi r3, r3, 128\nbdnz 1b");
    return number_at(
        pmusim_json("skew",
                    "--cpu power7 --set prefetch.streams=0 %s -e L1-dcache-load-misses:u -c 23 -- ./miss",
                    options),
        "sources.siar.mean_skew");
}

TEST(a_miss_under_an_older_division_has_negative_siar_skew_that_grows_with_the_window)
{
    double narrow = siar_skew_of_a_young_miss("--set core.window=30");
    double wide = siar_skew_of_a_young_miss("--set core.window=100");
    ck_assert_double_lt(narrow, -10);
    ck_assert_double_ge(narrow, -30 - 6);
    ck_assert_double_lt(wide, narrow - 50);
    ck_assert_double_ge(wide, -100 - 6);
}

TEST(a_period_in_step_with_a_loop_gives_a_profile_error_worked_by_hand)
{
    // One of four periods in a row keeps step with the loop, and puts all samples on a quarter of the work.
    const char *command =
        "--cpu power9 --set pmu.alert_delay=0 --set pmu.interrupt_delay=0 -e instructions:u -c %d -- ./loop";
    assemble_power("loop",
                   "load32 r3, 200000\nmtctr r3\n1: addi r5, r5, 1\naddi r5, r5, 1\naddi r5, r5, 1\nbdnz 1b");
    double most = 0;
    for (int32_t period = 3997; period <= 4000; period++) {
        const json_t *report = pmusim_json("skew", command, period);
        most = fmax(most, number_at(report, "sources.siar.profile_error.instruction"));
        ck_assert_double_eq(number_at(report, "sources.siar.profile_error.function"), 0);
    }
    assert_near(most, 0.75, 0.01);
}

TEST(the_text_report_has_histograms_figures_and_instructions)
{
    const char *report = shell("pmusim skew --cpu power7 -g -- $WORKLOADS/sprintf-rand 3000").err;
    assert_contains(report, "SIAR, in instructions after the trigger");
    assert_contains(report, "NIP, in instructions after the trigger");
    assert_contains(report, "impossible stacks");
    assert_contains(report, "These figures are the model's");
    ck_assert_ptr_nonnull(strstr(strstr(report, "__random+0x"), "sync"));
}
