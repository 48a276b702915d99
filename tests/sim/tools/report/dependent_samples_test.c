// Intervals for samples that depend on their neighbours, and the test for resonance.
#include "sim/tools/report/skew_report.h"
#include "tests/support/pmusim.h"

#include <math.h>
#include <string.h>

// Means of 1, 2, 3 and 6 have a standard error of sqrt(14 / 3 / 4), and t is 3.182 for three degrees.
TEST(batch_means_and_the_jackknife_are_as_worked_by_hand)
{
    const struct batch_sum batches[] = {{10, 10}, {20, 10}, {0, 0}, {30, 10}, {60, 10}};
    assert_near(batch_reach(batches, 5), 3.43695, 1e-4);
    ck_assert_double_eq(batch_reach(batches, 1), 0);
    assert_near(jackknife_reach((const double[]){11.0 / 3, 10.0 / 3, NAN, 3, 2}, 5), 3.43695, 1e-4);
}

// The furthest of 98 at 0 and 2 at 50 is 49 from their mean: 1.96 sqrt(2) 49 / 100.
TEST(a_mean_allows_for_two_more_outliers)
{
    struct tally skews = {0};
    tally_add(&skews, 0, 0, 98);
    tally_add(&skews, 50, 0, 2);
    assert_near(outlier_reach(&skews, 10), 1.35819, 1e-4);
    assert_near(outlier_reach(&skews, 100), 2.77181, 1e-4);
    tally_free(&skews);
}

// Two files without symbols stand for two functions.
enum {
    FIRST = 0x1000,
    SECOND = 0x2000,
    SAMPLES = 2000,
    RUNS = 200
};

struct bench {
    struct truth truth;
    struct truth_event event;
    struct skew skew;
};

static void start(struct bench *bench)
{
    *bench = (struct bench){.event.in_privilege[PRIVILEGE_USER] = true};
    struct code_map *code = bench->truth.flow.code = code_map_create(ISA_X86_64, NULL);
    code_map_add(code, 0, FIRST, FIRST, 0, "first");
    code_map_add(code, 0, SECOND, FIRST, 0, "second");
    bench->skew = (struct skew){.truth = &bench->truth, .event = &bench->event};
}

// A period of 100 events, of which `in_first` are in the first function.
static void add(struct bench *bench, uint64_t in_first, uint64_t trigger, uint64_t reported)
{
    static struct sample_truth truth;
    tally_add(&bench->event.profile, code_map_locate(bench->truth.flow.code, FIRST), 0, in_first);
    tally_add(&bench->event.profile, code_map_locate(bench->truth.flow.code, SECOND), 0, 100 - in_first);
    truth.trigger = (struct truth_point){.known = true, .address = trigger};
    truth.nip = (struct truth_point){.known = true, .seq = reported == trigger ? 0 : 10, .address = reported};
    skew_add(&bench->skew, &(struct skew_sample){.truth = &truth, .reported = &truth.nip, .period = 100});
}

static struct source_summary finish(struct bench *bench)
{
    const struct skew_source *source = &bench->skew.sources[SOURCE_REPORTED];
    struct source_summary summary = {.source = source,
                                     .wrong_function = (double)source->wrong_function / SAMPLES};
    skew_find_intervals(&bench->skew, SOURCE_REPORTED, &(struct tally){0}, &summary);
    skew_free(&bench->skew);
    tally_free(&bench->event.profile);
    code_map_destroy(bench->truth.flow.code);
    return summary;
}

static bool covers(struct interval interval, double value)
{
    return interval.low <= value && value <= interval.high;
}

// Half of the samples skid into the second function, in spells of 20 on average. That makes the variance 19
// times that of independent samples, whose intervals would be right in about a third of the runs.
TEST(intervals_cover_the_mean_when_samples_come_in_spells)
{
    static struct bench bench;
    uint16_t random[3] = {1, 2, 3};
    size_t covered[3] = {0};
    double effective = 0;
    for (size_t run = 0; run < RUNS; run++) {
        start(&bench);
        bool skids = erand48(random) < 0.5;
        for (size_t sample = 0; sample < SAMPLES; sample++) {
            skids ^= erand48(random) < 0.05;
            add(&bench, 100, FIRST, skids ? SECOND : FIRST);
        }
        struct source_summary summary = finish(&bench);
        covered[0] += covers(summary.intervals.wrong_function, 0.5);
        covered[1] += covers(summary.intervals.instructions.mean, 5);
        covered[2] += covers(summary.intervals.function_error, 0.5);
        effective += summary.effective_samples / RUNS;
    }
    for (size_t figure = 0; figure < 3; figure++) {
        ck_assert_uint_ge(covered[figure], RUNS * 90 / 100);
        ck_assert_uint_lt(covered[figure], RUNS);
    }
    assert_near(effective, SAMPLES / 19.0, 15);
}

TEST(a_programs_phases_are_not_taken_for_noise_in_the_profile)
{
    static struct bench bench;
    start(&bench);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        uint64_t place = sample < SAMPLES / 3 ? FIRST : SECOND;
        add(&bench, place == FIRST ? 100 : 0, place, place);
    }
    ck_assert(!skew_find_resonance(&bench.skew).detected);
    struct source_summary summary = finish(&bench);
    ck_assert_double_lt(summary.intervals.function_error.high, 0.01);
    ck_assert_double_eq(summary.effective_samples, SAMPLES);
}

// Each pass has four loads, and the counter is frozen for none: a sync holds the next one back until the
// interrupt has come. So a period of 40 always ends on the same load, and misplaces three quarters of them.
TEST(resonance_is_reported_in_text_json_and_page)
{
    assemble_power("loop", "li r3, 2000\nmtctr r3\n1: .rept 4\nld r5, 0(r1)\nsync\n.rept 8\ndivd r5, r5, "
                           "r5\n.endr\nsync\n.endr\nbdnz 1b");
    const char *job = "--cpu power9 -e L1-dcache-loads:u -c %d --html page.html -- ./loop";
    const json_t *report = pmusim_json("skew", job, 41);
    ck_assert(json_is_false(json_at(report, "resonance.detected")));
    ck_assert_ptr_null(strstr(read_file("page.html"), "resonates"));
    report = pmusim_json("skew", job, 40);
    ck_assert(json_is_true(json_at(report, "resonance.detected")));
    assert_near(number_at(report, "resonance.trigger_error"), 0.75, 0.01);
    const char *warning = json_string_value(json_at(report, "resonance.warning"));
    assert_contains(read_file("page.html"), warning);
    assert_contains(shell("pmusim skew --cpu power9 -e L1-dcache-loads:u -c 40 -- ./loop").err, warning);
}

TEST_EACH(seeds_and_near_periods_agree_within_the_intervals, 2)
{
    shell_ok("\"$SOURCE\"/tests/bench/intervals.sh 20 300 %s >&2", _i ? "zen3:calls-x86" : "power9:calls");
}
