#include "sim/tools/report/statistics.h"
#include "sim/truth/skew.h"
#include "tests/support/pmusim.h"

#include <math.h>
#include <stdlib.h>

enum {
    RUNS = 1000
};

// 20 of 100: (0.2 + 0.019207 -+ 1.96 sqrt(0.0016 + 0.00009604)) / 1.038415. None of 100: 3.8415 / 103.8415.
TEST(a_share_has_wilsons_interval)
{
    assert_near(share_interval(0.2, 100).low, 0.13337, 1e-5);
    assert_near(share_interval(0.2, 100).high, 0.28883, 1e-5);
    ck_assert_double_eq(share_interval(0, 100).low, 0);
    assert_near(share_interval(0, 100).high, 0.03699, 1e-5);
    ck_assert_double_eq(share_interval(1, 100).high, 1);
    // One or more come with a chance of 2.5% if -ln(0.975) are due.
    assert_near(share_interval(0.01, 100).low, 0.000253, 1e-6);
    assert_near(share_interval(0.99, 100).high, 1 - 0.000253, 1e-6);
    ck_assert_double_nan(share_interval(NAN, 0).low);
}
END_TEST

// 50 at -1 and 50 at 3: the mean is 1, with a reach of 1.96 sqrt(400 / 99 / 100). The absolute values have
// a mean of 2 and half that reach.
TEST(a_mean_has_the_normal_interval_from_thirty_samples_on)
{
    struct tally skews = {0};
    tally_add(&skews, (uint64_t)-1, 0, 29);
    ck_assert_double_nan(mean_interval(&skews, false).low);
    tally_add(&skews, (uint64_t)-1, 0, 21);
    tally_add(&skews, 3, 0, 50);
    assert_near(mean_interval(&skews, false).low, 1 - 0.39397, 1e-5);
    assert_near(mean_interval(&skews, false).high, 1 + 0.39397, 1e-5);
    assert_near(mean_interval(&skews, true).high, 2 + 0.19698, 1e-5);
    tally_free(&skews);
}
END_TEST

TEST(a_perfect_samplers_error_is_as_worked_by_hand)
{
    struct tally exact = {0};
    tally_add(&exact, 1, 0, 7);
    ck_assert_double_eq(perfect_distance(&exact, 10), 0);
    tally_add(&exact, 2, 0, 7);
    // Two tosses of a coin agree half the time, and are then wrong by a half. Many: 1 / sqrt(2 pi n).
    assert_near(perfect_distance(&exact, 2), 0.25, 1e-12);
    assert_near(perfect_distance(&exact, 1000000), 0.000398942, 1e-9);
    // One sample of shares 1/4, 1/4 and 1/2 is wrong by all the rest: 1 - (1/16 + 1/16 + 1/4).
    tally_add(&exact, 3, 0, 14);
    assert_near(perfect_distance(&exact, 1), 0.625, 1e-12);
    ck_assert_double_nan(perfect_distance(&exact, 0));
    tally_free(&exact);
}
END_TEST

static const struct {
    uint64_t places, samples;
    uint64_t shifted; // one sample in this many lands on the next place; 0 for none
} samplers[] = {{4, 400, 0}, {4, 400, 2}, {60, 400, 1}, {60, 400, 0}, {3000, 100, 3}};

// Place i has 1 + 4 (i % 4) events.
static struct tally draw(int32_t sampler, uint16_t random[3])
{
    static const uint64_t quarter_of[28] = {0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2,
                                            2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3};
    struct tally sampled = {0};
    for (uint64_t sample = 0; sample < samplers[sampler].samples; sample++) {
        uint64_t place = (uint64_t)(erand48(random) * (double)samplers[sampler].places) / 4 * 4;
        place += quarter_of[(size_t)(erand48(random) * 28)];
        place += samplers[sampler].shifted && erand48(random) * (double)samplers[sampler].shifted < 1;
        tally_add(&sampled, place, 0, 1);
    }
    return sampled;
}

TEST_EACH(simulated_samplers_bear_out_the_perfect_error_and_the_interval, COUNT_OF(samplers))
{
    static struct interval intervals[RUNS];
    uint16_t random[3] = {1, 2, 3};
    struct tally exact = {0};
    for (uint64_t place = 0; place < samplers[_i].places; place++)
        tally_add(&exact, place, 0, 1 + 4 * (place % 4));
    double mean = 0;
    double squares = 0;
    double reach = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct tally sampled = draw(_i, random);
        double distance = profile_distance(&sampled, &exact);
        intervals[run] = distance_interval(&sampled, &exact, (double)samplers[_i].samples);
        mean += distance / RUNS;
        squares += distance * distance / RUNS;
        reach += (intervals[run].high - distance) / RUNS;
        tally_free(&sampled);
    }
    double deviation = sqrt(squares - mean * mean);
    size_t covered = 0;
    for (size_t run = 0; run < RUNS; run++)
        covered += intervals[run].low <= mean && mean <= intervals[run].high;
    ck_assert_uint_ge(covered, RUNS * 93 / 100);
    // Nor is it needlessly wide, save for the two samples' worth that it keeps when all agree.
    ck_assert_double_le(reach, fmax(3.8 * deviation, 3 / (double)samplers[_i].samples));
    if (!samplers[_i].shifted)
        assert_near(perfect_distance(&exact, samplers[_i].samples), mean, 4 * deviation / sqrt(RUNS));
    tally_free(&exact);
}
END_TEST

// Each of the loop's four instructions has a quarter of the events.
TEST(the_json_and_the_text_carry_the_intervals_and_the_perfect_error)
{
    const char *job = "--cpu power8 -e instructions:u -c 4001 -- $WORKLOADS/count-loop 400000";
    json_t *report = pmusim_json("skew", "%s", job);
    double samples = number_at(report, "samples");
    double perfect = number_at(report, "sources.nip.perfect_profile_error.instruction");
    // Half of four normal deviations, each sqrt(2 / pi) sqrt(p q / n).
    assert_near(perfect, 2 * sqrt(2 / M_PI * 3 / 16 / samples), 0.0003);
    ck_assert_double_eq(number_at(report, "sources.nip.exact"), 0);
    assert_near(number_at(report, "sources.nip.intervals.exact.1"), 3.841459 / (samples + 3.841459), 1e-6);
    double error = number_at(report, "sources.nip.profile_error.instruction");
    ck_assert_double_lt(number_at(report, "sources.nip.intervals.profile_error.instruction.0"), error);
    ck_assert_double_gt(number_at(report, "sources.nip.intervals.profile_error.instruction.1"), error);
    assert_near(number_at(report, "sources.nip.intervals.cycles.mean_skew.0") +
                    number_at(report, "sources.nip.intervals.cycles.mean_skew.1"),
                2 * number_at(report, "sources.nip.cycles.mean_skew"), 1e-6);
    assert_contains(json_string_value(json_at(report, "confidence.method")), "independent");
    shell_ok("pmusim skew %s 2>&1 | grep 'of a perfect sampler .* %.2f%%$'", job, 100 * perfect);
}
END_TEST
