#include "tests/support/pmusim.h"

static const struct {
    const char *cpu, *event;
    uint64_t period;
    const char *job;
} periodic[] = {
    {"power7", "instructions:u", 997, "sprintf-rand 300"},
    {"power7", "cycles", 1009, "sprintf-rand 300"},
    {"power7", "L1-dcache-load-misses:u", 11, "memory-mix 3000"},
    {"power8", "instructions:u", 1, "count-loop 2000"},
    {"power8", "instructions:u", 61, "system-calls 300"},
    {"power8", "branch-misses:u", 7, "branch-forms 300"},
    {"power9", "stalled-cycles-backend:u", 503, "memory-mix 1000"},
    {"power10", "cycles:u", 307, "system-calls 500"},
};

TEST_EACH(overflow_k_falls_on_event_k_times_the_period, COUNT_OF(periodic))
{
    uint64_t period = periodic[_i].period;
    const char *command = "--cpu %s -e %s -c %lu -- $WORKLOADS/%s";
    struct recording recording =
        pmusim_record(command, periodic[_i].cpu, periodic[_i].event, period, periodic[_i].job);
    const json_t *report =
        pmusim_json("skew", command, periodic[_i].cpu, periodic[_i].event, period, periodic[_i].job);
    ck_assert_uint_gt(recording.count, 40);
    uint64_t before = 0;
    FOR_EACH_SAMPLE (each, recording) {
        uint64_t counted = count_at(each->truth, "counted");
        ck_assert_uint_eq(counted % period, 0);
        ck_assert_uint_gt(counted, before);
        ck_assert_uint_eq(each->sample.period, period);
        ck_assert_uint_eq(each->sample.ip, address_at(each->truth, "ip"));
        before = counted;
    }
    uint64_t overflows = recording.count;
    const char *reason = NULL;
    const json_t *dropped = NULL;
    json_object_foreach (json_at(report, "dropped"), reason, dropped)
        overflows += (uint64_t)json_integer_value(dropped);
    ck_assert_uint_eq(overflows, count_at(report, "events.counted") / period);
    ck_assert_uint_eq(count_at(report, "events.counted") + count_at(report, "events.missed_while_frozen"),
                      count_at(report, "events.truth"));
}

TEST(the_trigger_is_the_instruction_that_counting_by_hand_gives)
{
    // After the 20 + 8 x 5 - 3 instructions of start-up, the loop's four follow in turn.
    uint64_t loop = find_symbol("$WORKLOADS/count-loop", "loop").address;
    struct recording recording = pmusim_record("-e instructions:u -c 1001 -- $WORKLOADS/count-loop 50000");
    ck_assert_uint_gt(recording.count, 100);
    FOR_EACH_SAMPLE (each, recording) {
        uint64_t ordinal = count_at(each->truth, "counted") + count_at(each->truth, "missed");
        ck_assert_uint_eq(address_at(each->truth, "trigger.addr"), loop + 4 * ((ordinal - 1 - 57) % 4));
        uint64_t to_nip = count_at(each->truth, "nip.seq") - count_at(each->truth, "trigger.seq");
        ck_assert_uint_eq(address_at(each->truth, "nip.addr"), loop + 4 * ((ordinal + to_nip - 1 - 57) % 4));
    }
    const json_t *report = pmusim_json("skew", "-e instructions:u -c 1001 -- $WORKLOADS/count-loop 50000");
    ck_assert_uint_eq(count_at(report, "events.counted") + count_at(report, "events.missed_while_frozen"),
                      4 * 50000 + 20 + 8 * 5);
}

static uint64_t return_address(const char *caller, int32_t nth)
{
    return 4 + strtoull(shell_ok("powerpc64le-linux-gnu-objdump -d --disassemble=%s $WORKLOADS/calls | grep "
                                 "-E '\\s(bl|bctrl)\\b' | sed -n %dp",
                                 caller, nth),
                        NULL, 16);
}

TEST_EACH(chains_and_true_stacks_hold_the_calls_of_the_source, COUNT_OF(power_cpus))
{
    struct symbol leaf = find_symbol("$WORKLOADS/calls", "indirect_leaf");
    const uint64_t expected[] = {return_address("middle", 2), return_address("outer", 1),
                                 return_address("_start", 2)};
    struct recording recording = pmusim_record(
        "--cpu %s -g -e instructions/period=211/u,instructions/period=173/u -- $WORKLOADS/calls 3000",
        power_cpus[_i]);
    size_t triggers = 0;
    size_t chains = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (is_in(leaf, address_at(each->truth, "trigger.addr"))) {
            ck_assert_uint_eq(json_array_size(json_at(each->truth, "stack")), 3);
            ck_assert_uint_eq(address_at(each->truth, "stack.0"), expected[0]);
            ck_assert_uint_eq(address_at(each->truth, "stack.1"), expected[1]);
            ck_assert_uint_eq(address_at(each->truth, "stack.2"), expected[2]);
            triggers++;
        }
        if (is_in(leaf, each->sample.ip) && each->sample.ip == address_at(each->truth, "nip.addr")) {
            ck_assert_uint_eq(each->sample.chain[0], (uint64_t)PERF_CONTEXT_USER);
            ck_assert_uint_eq(each->sample.chain[1], each->sample.ip);
            ck_assert_mem_eq(&each->sample.chain[2], expected, sizeof expected);
            chains++;
        }
    }
    ck_assert_uint_gt(triggers, 0);
    ck_assert_uint_gt(chains, 0);
    const json_t *report = pmusim_json("skew", "--cpu %s -g -c 997 -- $WORKLOADS/calls 3000", power_cpus[_i]);
    ck_assert_uint_gt(count_at(report, "samples"), 50);
    ck_assert_uint_eq(count_at(report, "sources.nip.impossible_stacks"), 0);
}

TEST_EACH(the_true_stack_survives_longjmp, 2)
{
    write_file("jump.c",
               "#include <setjmp.h>\njmp_buf top;\n"
               "void down(int n) { if (n) down(n - 1); else longjmp(top, 1); }\n"
               "int main(void) { for (volatile int i = 0; i < 3000; i++) if (!setjmp(top)) down(3); }\n");
    shell_ok("%sgcc -static jump.c -o jump", _i ? "" : "powerpc64le-linux-gnu-");
    struct recording recording = pmusim_record("-c 1008 -- ./jump");
    ck_assert_uint_gt(recording.count, 100);
    FOR_EACH_SAMPLE (each, recording)
        ck_assert_uint_lt(json_array_size(json_at(each->truth, "stack")), 16);
}

TEST(a_chain_leads_through_a_signal_frame)
{
    write_file("signal.c", "#include <signal.h>\n"
                           "void handler(int s) { for (volatile int i = 0; i < 20000; i++); }\n"
                           "void sender(void) { raise(SIGUSR1); }\n"
                           "int main(void) { signal(SIGUSR1, handler); sender(); }\n");
    shell_ok("powerpc64le-linux-gnu-gcc -static signal.c -o signal");
    pmusim_record("-g -e cycles:u -- ./signal");
    assert_contains(shell_ok("perf script -F ip,sym | awk -v RS= '$2 == \"handler\" {print $6; exit}'"),
                    "pthread_kill");
}

TEST(a_frequency_gives_that_many_samples_a_second)
{
    struct recording recording =
        pmusim_record("--set core.frequency=10M -F 1000 -e cycles:u -- $WORKLOADS/count-loop 2000000");
    ck_assert_uint_gt(recording.count, 300);
    const struct recorded_sample *last = &recording.samples[recording.count - 1];
    assert_near((double)(last->sample.origin.time - last[-100].sample.origin.time), 100 * 1e6, 2e6);
}

TEST(throttling_holds_the_rate_down_and_is_recorded)
{
    const char *job = "--set core.frequency=10M --set kernel.hz=100 -c 2000 -- $WORKLOADS/count-loop 500000";
    struct recording free_running = pmusim_record("%s", job);
    struct recording throttled = pmusim_record("--set kernel.max_sample_rate=1000 %s", job);
    size_t ticks = throttled.records_of_type[PERF_RECORD_UNTHROTTLE];
    ck_assert_uint_eq(free_running.records_of_type[PERF_RECORD_THROTTLE], 0);
    ck_assert_uint_gt(ticks, 5);
    ck_assert_uint_ge(throttled.count, 10 * ticks);
    ck_assert_uint_le(throttled.count, 10 * (ticks + 1));
}

TEST(a_small_ring_loses_samples_and_says_how_many)
{
    const char *job = "-c 256 -R -- $WORKLOADS/count-loop-x86 200000";
    size_t all = pmusim_record("%s", job).count;
    struct recording recording = pmusim_record("-m 1 %s", job);
    ck_assert_uint_lt(recording.count, all);
    const char *lost = shell_ok(
        "perf script --show-lost-events 2>/dev/null | awk '/PERF_RECORD_LOST/ {sum += $NF} END {print sum}'");
    ck_assert_uint_eq(recording.count + strtoull(lost, NULL, 10), all);
}

TEST(a_leader_samples_the_counts_of_its_group)
{
    struct recording recording =
        pmusim_record("-e '{instructions,branches}:uS' -c 4000 -- $WORKLOADS/count-loop 20000");
    ck_assert_uint_gt(recording.count, 10);
    for (size_t index = 1; index < recording.count; index++) {
        const struct perf_count *counts = recording.samples[index].sample.reading.counts;
        ck_assert_uint_eq(counts[0].value, 4000 * (index + 1));
        ck_assert_uint_eq(counts[1].value - recording.samples[index - 1].sample.reading.counts[1].value,
                          1000);
    }
}

TEST(interrupted_registers_are_those_at_nip)
{
    // The loop counts in r5 at its first instruction, and down in CTR at its last.
    assemble_power("loop",
                   "load32 r3, 30000\nmtctr r3\nli r5, 0\nlabel again\naddi r5, r5, 1\nnop\nbdnz again");
    uint64_t again = find_symbol("loop", "again").address;
    struct recording recording = pmusim_record("-I -e instructions:u -c 1000 -- ./loop");
    ck_assert_uint_gt(recording.count, 50);
    enum {
        NIP = 32,
        CTR = 35
    };
    FOR_EACH_SAMPLE (each, recording) {
        const uint64_t *registers = each->sample.interrupt_registers.values;
        ck_assert_uint_eq(registers[NIP], address_at(each->truth, "nip.addr"));
        // The last interrupt may come after the loop.
        if (each < recording.samples + recording.count - 1)
            ck_assert_uint_eq(registers[5] + registers[CTR], 30000 + (registers[NIP] != again));
    }
}

static uint64_t traced(const char *name)
{
    return strtoull(
        shell_ok(
            "awk '/interrupt/ {inside = 1} inside && $2 == \"read\" && $3 == \"%s\" {print $4; exit}' trace",
            name),
        NULL, 16);
}

TEST_EACH(registers_inside_the_interrupt_match_real_machines, 2)
{
    // The real POWER7+ dump has sampled PR clear, so that sample is of the kernel.
    shell_ok("pmusim record --cpu %s --set kernel.syscall_loops=100000 --max-samples 1 --trace-driver trace "
             "-- $WORKLOADS/system-calls 1",
             _i ? "power7+" : "power9");
    ck_assert_uint_eq(traced("MMCRA"), _i ? 0x60000000 : 0x80000000000);
    assert_contains(read_file("trace"),
                    _i ? "MMCR0=0x82008080 MMCR1=0x1e000000" : "MMCR0=0x82008090 MMCR1=0x1e000000");
}

TEST(samples_follow_threads_and_processes)
{
    write_file("tasks.c",
               "#include <pthread.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
               "void *in_thread(void *p) { for (volatile int i = 0; i < 100000; i++); return p; }\n"
               "void in_child(void) { for (volatile int i = 0; i < 100000; i++); }\n"
               "int main(void) { pthread_t t; if (!fork()) { in_child(); _exit(0); }\n"
               "pthread_create(&t, 0, in_thread, 0); pthread_join(t, 0); wait(0); }\n");
    shell_ok("powerpc64le-linux-gnu-gcc tasks.c -o tasks");
    pmusim_record("-e cycles:u -- ./tasks");
    ck_assert_str_eq(shell_ok("perf script -F pid,tid,ip,sym | awk '/in_/ {split($1, id, \"/\"); print $3, "
                              "id[1] == id[2]}' | sort -u"),
                     "in_child 1\nin_thread 0\n");
    assert_contains(shell_ok("perf report --stdio --sort dso"), "ld64.so.2");
}
