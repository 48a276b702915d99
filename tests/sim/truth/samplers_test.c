#include "sim/truth/analysis.h"
#include "tests/support/pmusim.h"

#include <fnmatch.h>
#include <inttypes.h>

// An addition and a mispredicted branch complete in cycle 5. The window is then empty until cycle 12, and two
// more complete in cycle 20.
enum {
    ADD,
    BRANCH,
    THIRD,
    FOURTH,
    LENGTH,
    LAST_CYCLE = 20
};

static const struct record records[LENGTH] = {
    {.address = ADD}, {.address = BRANCH}, {.address = THIRD}, {.address = FOURTH}};
static const struct slot slots[LENGTH] = {
    {.record = &records[ADD], .dispatch = 1, .complete = 5},
    {.record = &records[BRANCH], .signals = SIGNAL_BIT(SIGNAL_MISPREDICT), .dispatch = 1, .complete = 5},
    {.record = &records[THIRD], .fetch = 9, .dispatch = 12, .complete = LAST_CYCLE},
    {.record = &records[FOURTH], .fetch = 9, .dispatch = 15, .complete = LAST_CYCLE},
};

static uint64_t completed_by(struct moment moment)
{
    uint64_t seq = 0;
    while (seq < LENGTH && !is_before(moment, (struct moment){slots[seq].complete, seq + 1}))
        seq++;
    return seq;
}

// In two spans, which meet at the start of the cycle.
static void play(struct truth_event *event, uint64_t cut)
{
    struct code_map *code = code_map_create(ISA_POWER_LITTLE, NULL);
    struct truth truth = {.flow.code = code};
    struct chip_observer observer = truth_observer(&truth);
    const struct moment ends[] = {end_of_cycle(0), {cut, 0}, end_of_cycle(LAST_CYCLE)};
    event->choice.signal = SIGNAL_CYCLE;
    event->in_privilege[PRIVILEGE_USER] = event->enabled = event->keeps_profile = true;
    truth_watch(&truth, event);
    for (size_t part = 0; part < 2; part++) {
        struct span span = {.ring = slots,
                            .ring_mask = LENGTH - 1,
                            .first = completed_by(ends[part]),
                            .completed = completed_by(ends[part + 1]),
                            .end = ends[part + 1].cycle < slots[THIRD].fetch ? THIRD : LENGTH,
                            .from = ends[part],
                            .to = ends[part + 1]};
        observer.span(observer.context, &span);
    }
    code_map_destroy(code);
}

TEST(a_flush_belongs_to_its_cause_and_a_commit_cycle_is_shared)
{
    static const double cycles[LENGTH] = {4.5, 7.5, 7.5, 0.5};
    for (uint64_t cut = 1; cut <= LAST_CYCLE; cut++) {
        struct analysis analysis = {.attribution = ATTRIBUTION_TIP};
        struct truth_event event = {.analysis = &analysis};
        play(&event, cut);
        for (uint64_t seq = 0; seq < LENGTH; seq++)
            ck_assert_double_eq((double)tally_get(&event.profile, seq, 0) / TIP_CYCLE, cycles[seq]);
        tally_free(&event.profile);
    }
}
END_TEST

static void note(void *context, const struct sampler_sample *sample)
{
    ((char *)context)[sample->due_cycle - 1] = (char)('0' + sample->picked.seq);
}

// What each names for a sample in each cycle. Where two complete together, TIP may draw either.
static const struct {
    const struct sampler *sampler;
    const char *pattern;
} picks[] = {
    {&next_commit_sampler, "00000222222222222222"},
    {&last_commit_sampler, ".....111111111111111"},
    {&dispatch_sampler, "022222222222333....."},
    {&tip_sampler, "0000[01]11111112222222[23]"},
};

TEST_EACH(each_sampler_names_what_its_rule_says, COUNT_OF(picks))
{
    size_t index = 0;
    while (sampler_table[index] != picks[_i].sampler)
        index++;
    for (uint64_t cut = 1; cut <= LAST_CYCLE; cut++) {
        char named[] = "....................";
        struct analysis analysis = {
            .bank = {.chosen = 1U << index, .period = 1, .deliver = note, .context = named}};
        struct truth_event event = {.analysis = &analysis};
        play(&event, cut);
        ck_assert_msg(!fnmatch(picks[_i].pattern, named, 0), "cut at %d: %s", (int)cut, named);
        tally_free(&event.profile);
        analysis_free(&analysis);
    }
}
END_TEST

// 20,000 branches on a bit of a linear congruential generator.
static void assemble_random_branch(void)
{
    assemble_power("random", "load32 r3, 20000; mtctr r3; load32 r5, 1103515245\n"
                             "1: mullw r4, r4, r5; addi r4, r4, 12345; andis. r6, r4, 0x400\n"
                             ".globl coin; coin: beq 2f; addi r7, r7, 1\n"
                             "2: bdnz 1b");
}

static double share_of_coin(void)
{
    return strtod(shell_ok("awk -F, '/^instruction/ { all += $10; if ($3 == \"0x%" PRIx64 "\") coin = $10 } "
                           "END { print coin / all }' profile.csv",
                           find_symbol("random", "coin").address),
                  NULL);
}

TEST(tip_is_as_good_as_a_perfect_sampler_and_next_commit_misses_the_flushes)
{
    assemble_random_branch();
    const char *job = "--cpu power9 -e cycles:u -c 199 --set kernel.handler_cycles=100 --profile profile.csv";
    json_t *oldest = pmusim_json("skew", "%s --sampler next-commit -- ./random", job);
    double before = share_of_coin();
    json_t *tip = pmusim_json("skew", "%s --sampler all --attribution tip -- ./random", job);
    ck_assert_double_gt(share_of_coin(), before + 0.1);
    ck_assert_double_eq(number_at(oldest, "sources.next-commit.exact"), 1);
    ck_assert_double_eq(number_at(tip, "sources.tip.exact"), 1);
    double perfect = number_at(tip, "sources.tip.perfect_profile_error.instruction");
    ck_assert_double_lt(number_at(tip, "sources.tip.profile_error.instruction"), perfect + 0.02);
    ck_assert_double_gt(number_at(tip, "sources.next-commit.profile_error.instruction"), perfect + 0.1);
    // They only watch.
    ck_assert(json_equal(json_at(oldest, "events"), json_at(tip, "events")));
    ck_assert(json_equal(json_at(oldest, "sources.nip.cycles"), json_at(tip, "sources.nip.cycles")));
}
END_TEST

TEST_EACH(the_analysis_is_the_same_at_any_quantum, 3)
{
    static const char *const jobs[] = {"--cpu power7 -- $WORKLOADS/sprintf-rand",
                                       "--cpu power9 -- $WORKLOADS/memory-mix",
                                       "--cpu zen3 -- $WORKLOADS/sprintf-rand-x86"};
    shell_ok(
        "for quantum in 7 100000; do pmusim skew --sampler all --attribution tip -c 1024 --quantum $quantum "
        "--html $quantum.html %s 200 || exit; done; cmp 7.html 100000.html",
        jobs[_i]);
}
END_TEST

// The window holds more than a period's worth of these loads, so every interrupt flushes the tagged one.
TEST(an_interrupt_does_not_lose_a_tagged_instruction)
{
    json_t *report = pmusim_json("skew", "--cpu power9 -e cycles:u -c 2003 --sampler tip,dispatch --start-at "
                                         "chase -- $WORKLOADS/pointer-chase 262144 2000");
    ck_assert_double_gt(number_at(report, "sources.dispatch.samples"),
                        0.7 * number_at(report, "sources.tip.samples"));
}
END_TEST

// As PEBS does, it names the instruction after the one that was counted.
TEST(for_instructions_next_commit_is_one_late)
{
    json_t *report = pmusim_json(
        "skew", "-e instructions:u -c 1009 --sampler next-commit,last-commit -- $WORKLOADS/count-loop 20000");
    ck_assert_double_eq(number_at(report, "sources.last-commit.exact"), 1);
    ck_assert_double_eq(number_at(report, "sources.next-commit.mean_skew"), 1);
    ck_assert_ptr_null(json_object_get(json_at(report, "sources"), "tip"));
}
END_TEST

TEST(what_cannot_be_analysed_is_refused)
{
    assert_refused("next-commit is like PEBS", "skew --sampler pebs -- $WORKLOADS/count-loop");
    assert_refused("oldest or tip", "skew --attribution newest -- $WORKLOADS/count-loop");
    assert_refused("does not count every cycle",
                   "skew --attribution tip -e instructions -- $WORKLOADS/count-loop");
}
END_TEST

TEST(a_sweep_plots_the_samplers_side_by_side)
{
    shell_ok("pmusim sweep --out out --vary period=1000,4000,2000,16000 --sampler tip --sampler dispatch -- "
             "$WORKLOADS/count-loop 20000");
    ck_assert_str_eq(shell_ok("grep -c ',\"\\(tip\\|dispatch\\)\",' out/results.csv"), "8\n");
    // On a logarithmic axis, the periods are 1, 2 and 4 steps from the first.
    const char *plot = "out/plots/instruction_error-1.svg";
    assert_contains(read_file(plot), ">dispatch</text>");
    char *text =
        shell_ok("for period in 1000 2000 4000 16000; do grep -o \"translate([0-9.]*[^>]*>$period<\" %s | "
                 "tr '( ' '\\n\\n' | sed -n 2p; done",
                 plot);
    double first = strtod(text, &text);
    double step = strtod(text, &text) - first;
    ck_assert_double_gt(step, 50);
    assert_near(strtod(text, &text), first + 2 * step, 0.5);
    assert_near(strtod(text, &text), first + 4 * step, 0.5);
}
END_TEST
