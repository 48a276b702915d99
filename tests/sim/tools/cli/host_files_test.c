// A run loses no file of the user's, and stops as soon as its result is sure to be lost.
#include "tests/support/pmusim.h"

#define JOB " -- $WORKLOADS/count-loop 1000"
#define ENDLESS " -- $WORKLOADS/count-loop 999999999999"

static const struct {
    const char *command, *message;
} clashes[] = {
    {"stat -o mine" JOB " <mine", "standard input"},
    {"record --truth mine" JOB " <mine", "standard input"},
    {"run --trace-driver ./mine" JOB " <mine", "standard input"},
    {"skew -o mine" JOB " >>mine", "standard output"},
    {"stat -o mine -- cat mine", "the program uses mine"},
    {"stat -o mine -- sh -c ': >>mine'", "the program uses mine"},
    {"record -o - --truth /dev/stdout" JOB " >>mine", "two outputs"},
};

TEST_EACH(an_output_replaces_no_file_that_the_run_uses, COUNT_OF(clashes))
{
    write_file("mine", "mine\n");
    assert_refused(clashes[_i].message, "%s", clashes[_i].command);
    ck_assert_str_eq(read_file("mine"), "mine\n");
}
END_TEST

TEST(a_report_on_standard_output_is_not_mixed_with_the_programs)
{
    shell_ok("pmusim stat --json -o /dev/stdout -- echo hello >report.json");
    ck_assert_ptr_nonnull(keep(json_load_file("report.json", 0, NULL)));
}
END_TEST

static const struct {
    const char *command, *message;
} dead_ends[] = {
    {"pmusim record -c 1009 -o -" ENDLESS " | head -c 9000 >/dev/null", "Broken pipe"},
    {"pmusim stat -o -" ENDLESS " | true", "Broken pipe"},
    {"pmusim skew -o /dev/full" ENDLESS, "No space left"},
    {"ulimit -f 2048; pmusim record -c 1009 --truth truth.jsonl" ENDLESS, "File too large"},
    {"ulimit -f 2048; pmusim skew -c 1009 --trace-driver "
     "log" ENDLESS,
     "File too large"},
    {"ulimit -f 2048; pmusim fixture make made -c 1009" ENDLESS, "File too large"},
};

TEST_EACH(an_endless_run_stops_when_it_cannot_write, COUNT_OF(dead_ends))
{
    struct shell_result result = shell("set -o pipefail; %s", dead_ends[_i].command);
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "cannot write");
    assert_contains(result.err, dead_ends[_i].message);
}
END_TEST

// The program says when it has started, and then waits for its input to end.
#define WHILE_IT_RUNS(change)                                                                                \
    "cp /bin/sh program && { until [ -e started ]; do sleep 0.05; done; " change "; } |"                     \
    "pmusim skew -o report -- ./program -c ': >started; read line; exit 0'"

TEST(a_program_that_is_overwritten_is_not_blamed)
{
    struct shell_result result = shell(WHILE_IT_RUNS("cp /bin/true program"));
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "program was changed while");
    shell_ok("test ! -e report && rm started");
    shell_ok(WHILE_IT_RUNS("cp --remove-destination /bin/true program"));
}
END_TEST

TEST(a_program_is_looked_up_in_path)
{
    json_t *report =
        keep(json_loads(shell_ok("PATH=$WORKLOADS:$PATH pmusim stat --json -o - -- count-loop 10"), 0, NULL));
    ck_assert_str_eq(json_string_value(json_at(report, "recipe.command.0")),
                     BUILD_DIR "/traces/workloads/count-loop");
    shell_ok("cp $WORKLOADS/count-loop only-here && pmusim run -- only-here 10");
    assert_contains(shell_ok("cp /bin/false true && pmusim run -- true 2>&1"), "write ./true");
}
END_TEST

TEST(a_terminal_gets_no_binary)
{
    struct shell_result result = shell("script -qec 'pmusim record -o -" JOB "' /dev/null");
    ck_assert_int_eq(result.status, 125);
    ck_assert_ptr_null(strstr(result.out, "PERFILE"));
}
END_TEST

TEST(a_terminal_shows_the_progress_of_a_fixture)
{
    shell_ok("script -qfec 'echo $$ >pid; exec pmusim fixture make made -c 99991" ENDLESS
             "' screen >/dev/null &"
             "until grep -qs 'million instructions' screen; do sleep 0.05; done; kill $(<pid); wait");
}
END_TEST
