#include "tests/support/pmusim.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define VIEWS "--vcd pmu.vcd --kanata pipeline.log"

static const struct {
    int32_t sample;
    const char *sampled, *job;
} jobs[] = {
    {0, "siar", "--cpu power7 -c 1009 --max-samples 9 -- $WORKLOADS/sprintf-rand 500"},
    {7, "siar", "--cpu power8 -e PM_MRK_INST_CMPL -c 20 --max-samples 9 -- $WORKLOADS/sprintf-rand 500"},
    {5, "siar", "--cpu power9 -e PM_LD_MISS_L1 -c 7 --max-samples 9 -- $WORKLOADS/sprintf-rand 500"},
    {8, "tagged", "--cpu zen3 -c 1024 --max-samples 9 -- $WORKLOADS/sprintf-rand-x86 500"},
    {3, "tagged", "--cpu zen4 -e ibs_fetch// -c 256 --max-samples 9 -- $WORKLOADS/sprintf-rand-x86 500"},
};

// The one instruction whose notes hold the word.
static const json_t *row_noted(const json_t *explanation, const char *word)
{
    const json_t *rows = json_at(explanation, "instructions");
    const json_t *found = NULL;
    for (size_t index = 0; index < json_array_size(rows); index++) {
        if (strstr(json_string_value(json_at(json_array_get(rows, index), "notes")), word)) {
            ck_assert_ptr_null(found);
            found = json_array_get(rows, index);
        }
    }
    ck_assert_msg(found, "no instruction is marked %s", word);
    return found;
}

// What the wire holds in that cycle of pmu.vcd.
static uint64_t wire_at(const char *name, uint64_t cycle)
{
    char code[16] = "";
    uint64_t value = UINT64_MAX;
    char *rest = NULL;
    for (char *line = strtok_r(read_file("pmu.vcd"), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char its_code[16];
        char its_name[32];
        if (sscanf(line, "$var wire %*d %15s %31s", its_code, its_name) == 2 && strcmp(its_name, name) == 0)
            memcpy(code, its_code, sizeof code);
        else if (line[0] == '#' && strtoull(line + 1, NULL, 10) > cycle)
            break;
        else if (*code && strchr("b01", line[0]) && strstr(line, code))
            value = line[0] == 'b' ? strtoull(line + 1, NULL, 2) : line[0] == '1';
    }
    ck_assert_msg(value != UINT64_MAX, "%s has no value in cycle %" PRIu64, name, cycle);
    return value;
}

static void assert_rises(const char *name, uint64_t cycle)
{
    ck_assert_msg(!wire_at(name, cycle - 1) && wire_at(name, cycle), "%s does not rise in cycle %" PRIu64,
                  name, cycle);
}

TEST_EACH(the_explanation_agrees_with_the_truth_file, COUNT_OF(jobs))
{
    const struct recorded_sample sample = pmusim_record("%s", jobs[_i].job).samples[jobs[_i].sample];
    json_t *report = pmusim_json("skew", "--explain %d " VIEWS " %s", jobs[_i].sample, jobs[_i].job);
    const json_t *explanation = json_at(report, "explanation");
    shell_ok("pmusim skew --explain %d -o text %s", jobs[_i].sample, jobs[_i].job);
    ck_assert_uint_eq(address_at(explanation, "ip"), sample.sample.ip);
    const char *const keys[] = {"trigger", "nip", jobs[_i].sampled};
    const char *const marks[] = {"trigger", "NIP", *jobs[_i].sampled == 's' ? "SIAR" : "tagged"};
    for (int32_t index = 0; index < COUNT_OF(keys); index++) {
        const json_t *point = json_at(sample.truth, keys[index]);
        const json_t *row = row_noted(explanation, marks[index]);
        ck_assert_uint_eq(count_at(row, "seq"), count_at(point, "seq"));
        ck_assert_uint_eq(address_at(row, "addr"), address_at(point, "addr"));
        shell_ok("grep '^%s *seq %" PRIu64 ", cycle %" PRIu64 ", 0x%" PRIx64 " ' text && grep '^ *%" PRIu64
                 " .*<==.*%s' text",
                 marks[index], count_at(point, "seq"), count_at(point, "cycle"), address_at(point, "addr"),
                 count_at(point, "seq"), marks[index]);
        shell_ok("grep -P '^L\\t\\d+\\t0\\t%" PRIx64 ": .*%s' pipeline.log", address_at(point, "addr"),
                 marks[index]);
    }
    ck_assert_str_eq(shell_ok("sed -n 's/^--* cycle [0-9]*, \\([a-z]* *[a-z]*\\).*/\\1/p' text | xargs"),
                     "overflow alert the interrupt the core\n");
    assert_rises("overflow", count_at(sample.truth, "cycle"));
    assert_rises("frozen", count_at(sample.truth, "cycle"));
    assert_rises("alert", count_at(explanation, "alert"));
    assert_rises("interrupt", count_at(explanation, "interrupt"));
    assert_rises("in_handler", count_at(sample.truth, "nip.cycle"));
    ck_assert_uint_eq(wire_at(jobs[_i].sampled, count_at(explanation, "alert")),
                      address_at(json_at(sample.truth, jobs[_i].sampled), "addr"));
}
END_TEST

TEST_EACH(no_view_depends_on_the_quantum_and_looking_changes_nothing, COUNT_OF(jobs))
{
    shell_ok(
        "for quantum in 1 37 100000; do mkdir $quantum && (cd $quantum &&\n"
        "  pmusim skew --quantum $quantum --explain %d -o text --html page.html --profile profile.csv " VIEWS
        " %s) || exit\n"
        "done; diff -r 1 37 && diff -r 1 100000 && pmusim skew --html page.html %s && cmp page.html "
        "1/page.html",
        jobs[_i].sample, jobs[_i].job, jobs[_i].job);
}
END_TEST

TEST(the_waveform_follows_the_configured_delays_and_holds_what_the_driver_read)
{
    json_t *report = pmusim_json(
        "skew", "--cpu power8 -e instructions -c 1000 --set pmu.alert_delay=7 --set pmu.interrupt_delay=23 "
                "--explain 2 --trace-driver trace " VIEWS " -- $WORKLOADS/count-loop 2000");
    uint64_t overflow = count_at(report, "explanation.trigger.cycle");
    assert_rises("pmao", overflow);
    assert_rises("alert", overflow + 7);
    assert_rises("interrupt", overflow + 30);
    ck_assert_uint_eq(wire_at("counter", overflow), 0x80000000);
    ck_assert_uint_eq(wire_at("counter", overflow + 30), 0x80000000);
    ck_assert_uint_lt(wire_at("counter", overflow - 8), wire_at("counter", overflow - 1));
    for (uint64_t cycle = overflow - 8; cycle < overflow; cycle++)
        ck_assert_uint_eq(wire_at("counter", cycle) - wire_at("counter", cycle - 1),
                          wire_at("completions", cycle));
    uint64_t taken = count_at(report, "explanation.nip.cycle");
    assert_rises("flush", taken);
    assert_rises("privilege", taken + 1);
    const char *siar = shell_ok("awk '$1 > %" PRIu64 " && $3 == \"SIAR\" { print $4; exit }' trace", taken);
    ck_assert_uint_eq(wire_at("siar", overflow + 7), strtoull(siar, NULL, 16));
    // The handler has loaded the next period, and let the counter go.
    ck_assert_uint_eq(
        wire_at("frozen", UINT64_MAX) + wire_at("alert", UINT64_MAX) + wire_at("interrupt", UINT64_MAX), 0);
    ck_assert_uint_lt(wire_at("counter", UINT64_MAX) - (0x80000000 - 1000), 100);
    ck_assert_int_eq(shell("grep -iE 'date|version|accellera|/' pmu.vcd").status, 1);
}
END_TEST

// Reads the log back by the format's rules: ids in order, time forwards, and each instruction ended once.
TEST_EACH(the_kanata_log_holds_the_same_stages, COUNT_OF(jobs))
{
    json_t *report = pmusim_json("skew", "--explain %d " VIEWS " %s", jobs[_i].sample, jobs[_i].job);
    const json_t *rows = json_at(report, "explanation.instructions");
    const char *log =
        shell_ok("awk -F'\\t' 'NR == 1 { if ($0 != \"Kanata\\t0004\") exit 1; next }\n"
                 "  $1 == \"C=\" { now = $2; next } $1 == \"C\" { if ($2 < 1) exit 1; now += $2; next }\n"
                 "  $1 == \"I\" { if ($2 != ids++) exit 1; live[$2] = 1; text[$2] = $3 } !live[$2] || NF != "
                 "4 { exit 1 }\n"
                 "  $1 == \"S\" { text[$2] = text[$2] \" \" $4 now }\n"
                 "  $1 == \"R\" { live[$2] = 0; text[$2] = text[$2] ($4 ? \" flushed\" : \" R\" now) }\n"
                 "  END { for (id = 0; id < ids; id++) print text[id] }' pipeline.log");
    static const char *const stages[] = {"fetch", "dispatch", "issue", "finish", "complete"};
    char *expected = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&expected, &size);
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        fprintf(stream, "%" PRIu64, count_at(row, "seq"));
        if (json_is_null(json_at(row, "fetch")))
            fprintf(stream, " F%" PRIu64, count_at(report, "explanation.nip.cycle"));
        for (int32_t stage = 0; stage < COUNT_OF(stages); stage++)
            if (!json_is_null(json_at(row, stages[stage])))
                fprintf(stream, " %c%" PRIu64, "FDXCR"[stage], count_at(row, stages[stage]));
        fputs(json_is_null(json_at(row, "complete")) ? " flushed\n" : "\n", stream);
    }
    fclose(stream);
    ck_assert_uint_gt(json_array_size(rows), 8);
    ck_assert_msg(strcmp(log, keep(expected)) == 0, "read %.900s\nnot %.900s", log, expected);
}
END_TEST

TEST(a_long_wait_for_the_interrupt_is_cut_in_the_middle_and_says_so)
{
    const char *job = "--cpu power8 -c 1009 --set kernel.irq_off_loops=40000 --max-samples 12 --explain 11 "
                      "-- $WORKLOADS/system-calls";
    const json_t *explanation = json_at(pmusim_json("skew", VIEWS " %s", job), "explanation");
    const json_t *rows = json_at(explanation, "instructions");
    ck_assert_uint_gt(count_at(row_noted(explanation, "NIP"), "seq") -
                          count_at(row_noted(explanation, "trigger"), "seq"),
                      40000);
    ck_assert_uint_le(json_array_size(rows), 16385);
    for (size_t index = 1; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        ck_assert_uint_eq(count_at(row, "seq") - count_at(json_array_get(rows, index - 1), "seq") - 1,
                          json_integer_value(json_object_get(row, "left_out_before")));
    }
    shell_ok("grep -x \"1$(awk '$5 == \"left_out\" { print $4 }' pmu.vcd)\" pmu.vcd");
    assert_contains(shell("pmusim skew %s", job).err, "since interrupts were off");
}
END_TEST

TEST(a_sample_past_the_end_is_refused_and_no_file_is_left)
{
    const char *job = "-c 100 --max-samples 5 --html page.html -- $WORKLOADS/count-loop 1000";
    assert_refused("there is no sample 5: the run made 5, so give --explain a number from 0 to 4",
                   "skew --explain 5 " VIEWS " %s", job);
    assert_refused("the run made none", "skew --explain 0 -c 99999999 -- $WORKLOADS/count-loop 10");
    assert_refused("choose it with --explain N", "skew " VIEWS " %s", job);
    assert_refused("--explain needs a whole number", "skew --explain -1 %s", job);
    assert_contains(shell("TMPDIR=absent pmusim skew --explain 4 " VIEWS " %s", job).err, "set TMPDIR");
    ck_assert_int_ne(shell("ls page.html || ls pmu.vcd || ls pipeline.log").status, 0);
}
END_TEST
