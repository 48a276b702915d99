// Loops whose cycles are worked out by hand. Each test sets the parameters that its sum uses.
#include "tests/support/pmusim.h"

enum {
    PASSES = 2000
};

// What one more pass of `body` adds to an event: the difference between two runs leaves out the start-up.
static double per_pass(const char *options, const char *event, const char *setup, const char *body)
{
    char source[4096];
    snprintf(source, sizeof source, "begin 1\nmtctr r3\n%s\n.p2align 7\n9:\n%s\nbdnz 9b", setup, body);
    assemble_power("loop", source);
    const char *command = "--set kernel.hz=0 --set noise.interval=0 %s -e %s:u -- ./loop %d";
    double few = number_at(pmusim_json("stat", command, options, event, PASSES), "counts.0.value");
    double many = number_at(pmusim_json("stat", command, options, event, 2 * PASSES), "counts.0.value");
    return (many - few) / PASSES;
}

TEST_EACH(a_dependent_chain_takes_the_sum_of_its_latencies, COUNT_OF(power_cpus))
{
    char options[128];
    snprintf(options, sizeof options, "--cpu %s --set latency.fixed=2 --set latency.multiply=5",
             power_cpus[_i]);
    const char *body = ".rept 8\nadd r5, r5, r6\nmulld r5, r5, r6\n.endr";
    assert_near(per_pass(options, "cycles", "", body), 8 * (2 + 5), 0.01);
}

static const char independent_adds[] = ".irp n, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 16, 17\n"
                                       "add \\n, r20, r21\nadd \\n, r21, r22\n.endr";

TEST(independent_adds_are_limited_by_the_units)
{
    assert_near(per_pass("--cpu power7 --set units.fixed=2", "cycles", "", independent_adds), 24 / 2.0, 0.05);
    assert_near(per_pass("--cpu power7 --set units.fixed=1", "cycles", "", independent_adds), 24 / 1.0, 0.05);
}

TEST(with_units_to_spare_they_are_limited_by_dispatch)
{
    const char *options =
        "--cpu power7 --set units.fixed=8 --set core.dispatch_width=5 --set predictor.taken_cycles=1";
    assert_near(per_pass(options, "cycles", "", independent_adds), 25 / 5.0, 0.05);
}

TEST(an_in_order_core_cannot_overlap_two_chains)
{
    // Out of order, both chains run side by side. In order, the second begins as the first one's last issues.
    const char *body = ".rept 4\nmulld r5, r5, r7\n.endr\n.rept 4\nmulld r6, r6, r7\n.endr";
    const char *options = "--cpu power6 --set latency.multiply=10 --set units.multiply=2";
    assert_near(per_pass(options, "cycles", "", body), 30 + 30, 1.01);
    options = "--cpu power6 --set latency.multiply=10 --set units.multiply=2 --set core.in_order=off";
    assert_near(per_pass(options, "cycles", "", body), 40, 0.05);
}

TEST(a_load_waits_for_the_store_that_it_reads)
{
    const char *options = "--set latency.store_forward=12 --set latency.fixed=2";
    assert_near(per_pass(options, "cycles", "", "ld r5, -8(r1)\naddi r5, r5, 1\nstd r5, -8(r1)"), 12 + 2,
                0.05);
}

static const struct {
    uint32_t bytes;
    double latency;
    const char *event;
} levels[] = {
    {16 << 10, 2, "PM_LD_REF_L1"},
    {128 << 10, 8, "PM_DATA_FROM_L2"},
    {1 << 20, 25, "PM_DATA_FROM_L3"},
    {4 << 20, 350, "PM_DATA_FROM_L3MISS"},
};

TEST_EACH(a_pointer_chase_takes_the_latency_of_its_level, COUNT_OF(levels))
{
    // Twice round the largest cycle, so that the caches hold what they can.
    const int32_t steps = 70000;
    const char *command =
        "--cpu power7 --set kernel.hz=0 --set noise.interval=0 --set predictor.taken_cycles=1 --set "
        "prefetch.streams=0 "
        "--set l1d.latency=2 --set l2.latency=8 --set l3.latency=25 "
        "--set memory.latency=350 --set l3.size=2M -e cycles:u,%s:u -- $WORKLOADS/pointer-chase %u %d";
    const json_t *few = pmusim_json("stat", command, levels[_i].event, levels[_i].bytes, steps);
    const json_t *many = pmusim_json("stat", command, levels[_i].event, levels[_i].bytes, steps + 20000);
    assert_near(number_at(many, "counts.0.value") - number_at(few, "counts.0.value"),
                20000 * levels[_i].latency, 20);
    ck_assert_uint_eq(count_at(many, "counts.1.value") - count_at(few, "counts.1.value"), 20000);
}

TEST(translation_misses_come_once_a_page)
{
    // Each pass goes on to a new 64 KiB page and line.
    const char *setup = "lis r4, 0x4000\nmap_memory\nld r3, ARGUMENT_1(r31)\nbl parse_count\nmtctr r3\n"
                        "lis r4, 0x4000\nmap_memory\nmr r20, r3";
    const char *body = "ld r5, 0(r20)\nld r6, 8(r20)\naddis r20, r20, 1";
    assert_near(per_pass("", "dTLB-load-misses", setup, body), 1, 0.001);
    assert_near(per_pass("", "L1-dcache-load-misses", setup, body), 1, 0.001);
}

TEST(a_loop_larger_than_the_instruction_cache_misses_once_a_line)
{
    // 2 KiB of code and the closing branch lie on 17 lines, which pass through 8 entries.
    const char *body = ".rept 512\nnop\n.endr";
    assert_near(per_pass("--set l1i.size=1K --set l1i.ways=8", "L1-icache-load-misses", "", body), 17, 0.001);
    assert_near(per_pass("", "L1-icache-load-misses", "", body), 0, 0.001);
}

TEST(a_random_branch_misses_half_the_time_and_each_miss_costs_the_penalty)
{
    const char *setup = "load64 r20, RANDOM_MULTIPLIER\nli r21, 1";
    const char *body = "mulld r21, r21, r20\naddi r21, r21, 1\ncmpdi r21, 0\nblt 1f\nnop\n1:";
    double misses = per_pass("", "branch-misses", setup, body);
    assert_near(misses, 0.5, 0.04);
    double cheap = per_pass("--set core.mispredict_penalty=16", "cycles", setup, body);
    double dear = per_pass("--set core.mispredict_penalty=46", "cycles", setup, body);
    assert_near(dear - cheap, 30 * misses, 0.05);
}

TEST(an_alternating_branch_is_learnt)
{
    assert_near(per_pass("", "branch-misses", "li r21, 0", "xori r21, r21, 1\ncmpdi r21, 0\nbeq 1f\nnop\n1:"),
                0, 0.001);
}

TEST(returns_deeper_than_the_link_stack_are_mispredicted)
{
    // Twelve nested calls, each from a place of its own.
    const char *body =
        ".rept 12\nbl 1f\nb 2f\n1: push_frame\n.endr\n2: addi r21, r21, 1\ncmpdi r21, 13\nbeq 3f\n"
        "pop_frame\nblr\n3: li r21, 0";
    double deep = per_pass("--set predictor.link_stack=8", "branch-misses", "li r21, 0", body);
    double fitting = per_pass("--set predictor.link_stack=16", "branch-misses", "li r21, 0", body);
    assert_near(deep - fitting, 12 - 8, 0.001);
}

TEST(an_interrupt_does_not_hide_the_misses_of_what_it_flushes)
{
    const char *job =
        "--set prefetch.streams=0 -e L1-dcache-load-misses:u -- $WORKLOADS/pointer-chase 16777216 20000";
    double quiet = number_at(pmusim_json("stat", "%s", job), "counts.0.value");
    assert_near(number_at(pmusim_json("skew", "-c 50 %s", job), "events.truth"), quiet, quiet / 1000);
}

TEST(a_compare_and_its_branch_are_one_op_on_zen)
{
    // Eleven instructions and the fused pair fill two cycles of six; apart, they spill into a third.
    assemble_x86(
        "loop", "begin 1\nmov %rax, %rdx\nxor %eax, %eax\n.p2align 6\n1: add $1, %rax\n.rept 10\nnop\n.endr\n"
                "cmp %rdx, %rax\njne 1b");
    const char *command =
        "--set noise.interval=0 --set core.fetch_width=15 --set core.fusion=%s -e cycles:u -- ./loop %d";
    for (int32_t fused = 0; fused < 2; fused++) {
        double few = number_at(pmusim_json("stat", command, fused ? "on" : "off", 10000), "counts.0.value");
        double many = number_at(pmusim_json("stat", command, fused ? "on" : "off", 22000), "counts.0.value");
        assert_near((many - few) / 12000, fused ? 12 / 6.0 : 13 / 6.0, 0.002);
    }
}

TEST(each_power_generation_from_power7_on_needs_fewer_cycles_than_the_last)
{
    const char *const cpus[] = {"power7", "power8", "power9", "power10"};
    double last = 1e9;
    for (int32_t index = 0; index < COUNT_OF(cpus); index++) {
        const json_t *counts =
            pmusim_json("stat", "--cpu %s -e cycles:u -- $WORKLOADS/sprintf-rand 2000", cpus[index]);
        ck_assert_double_lt(number_at(counts, "counts.0.value"), last);
        last = number_at(counts, "counts.0.value");
    }
}
