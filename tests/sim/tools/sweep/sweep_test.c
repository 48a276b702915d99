#include "tests/support/pmusim.h"

#include <stdlib.h>

#define LOOP "-- $WORKLOADS/count-loop 5000"
#define STEPS "source $SOURCE/tests/sim/tools/sweep/steps.bash; "

// The named columns of out/results.csv, by way of Python's reader, as pandas would see them.
static char *columns(const char *names)
{
    return shell_ok("python3 -c 'import csv, sys\n"
                    "for row in csv.DictReader(open(\"out/results.csv\", newline=\"\"), strict=True):\n"
                    "    assert None not in row and None not in row.values()\n"
                    "    print(*(row[name] for name in sys.argv[1:]), sep=\"|\")' %s",
                    names);
}

static double last_figure(const char *name)
{
    char *lines = columns(name);
    lines[strlen(lines) - 1] = '\0';
    return strtod(strrchr(lines, '\n') + 1, NULL);
}

TEST(figures_are_those_of_skew_with_the_same_options)
{
    shell_ok(
        "pmusim sweep --out out -F 99 --set pmu.interrupt_delay=1 -g --vary cpu=power7,power9 --vary seed=5 "
        "--vary event=instructions --vary period=1K --vary ip=siar --vary pmu.interrupt_delay=90 "
        "-- $WORKLOADS/sprintf-rand 100");
    json_t *skew = pmusim_json("skew", "--cpu power9 --seed 5 -e instructions -c 1000 --ip siar -g "
                                       "--set pmu.interrupt_delay=90 -- $WORKLOADS/sprintf-rand 100");
    static const char *const same[][2] = {
        {"samples", "sources.siar.samples"},
        {"exact", "sources.siar.exact"},
        {"exact_high", "sources.siar.intervals.exact.1"},
        {"mean_skew", "sources.siar.mean_skew"},
        {"mean_abs_skew_low", "sources.siar.intervals.mean_abs_skew.0"},
        {"mean_skew_cycles", "sources.siar.cycles.mean_skew"},
        {"wrong_function", "sources.siar.wrong_function"},
        {"impossible_stacks", "sources.siar.impossible_stacks"},
        {"instruction_error", "sources.siar.profile_error.instruction"},
        {"function_error_low", "sources.siar.intervals.profile_error.function.0"},
        {"perfect_function_error", "sources.siar.perfect_profile_error.function"},
        {"overhead", "overhead"},
    };
    ck_assert_uint_gt(count_at(skew, "samples"), 50);
    shell_ok("sed -i '$d' out/results.csv");
    assert_contains(columns("cpu source"), "power9|reported\npower9|siar\n");
    for (int32_t index = 0; index < COUNT_OF(same); index++)
        ck_assert_msg(last_figure(same[index][0]) == number_at(skew, same[index][1]), "%s", same[index][0]);
}
END_TEST

// The loops execute 4 N + 20 + 8 D and 4 N + 16 + 9 D instructions for an argument of D digits.
TEST(points_file_pairs_each_cpu_with_its_program_and_event)
{
    write_file("p.csv", "cpu,program,arguments,event,l2.size\n"
                        "power9,,,\"cpu/event=0x1e,period=700/\",1M\n"
                        ",./x86,100,,\n"
                        ",,x,,\n"
                        "zen3,,,,2M\n");
    struct shell_result sweep =
        shell("cp $WORKLOADS/count-loop-x86 x86; pmusim sweep --out out --points p.csv -c 512 " LOOP);
    ck_assert_int_eq(sweep.status, 0);
    assert_contains(sweep.err, "1 of 4 points failed; the first is point 4");
    ck_assert_str_eq(columns("point cpu arguments event period l2.size status source"),
                     "1|power9|5000|cpu/event=0x1e,period=700/|700|1048576|0|reported\n"
                     "1|power9|5000|cpu/event=0x1e,period=700/|700|1048576|0|siar\n"
                     "1|power9|5000|cpu/event=0x1e,period=700/|700|1048576|0|nip\n"
                     "2|zen3|100|ibs_op//|512|524288|0|reported\n"
                     "2|zen3|100|ibs_op//|512|524288|0|nip\n"
                     "3|power8|x|cycles|512|524288|2|reported\n"
                     "3|power8|x|cycles|512|524288|2|siar\n"
                     "3|power8|x|cycles|512|524288|2|nip\n"
                     "4|zen3|5000||512|2097152||\n");
    assert_contains(columns("point instructions"), "1|20052\n2|443\n");
    assert_contains(columns("error"), "is a POWER program, which zen3 cannot run");
    assert_contains(read_file("out/index.html"), "1 of 4 points failed");
    assert_contains(read_file("out/points/3.log"), "arguments must be decimal");
    ck_assert_str_eq(sweep.out, "");
    ck_assert_ptr_null(strstr(sweep.err, "decimal"));
}
END_TEST

static const char *const refusals[][2] = {
    {"--vary perod=1,2 " LOOP, "did you mean period?"},
    {"--vary l2.sise=1M " LOOP, "l2.size"},
    {"--vary seed " LOOP, "expected KEY=A,B"},
    {"--vary seed=1,,2 " LOOP, "a value is empty"},
    {"--vary period=10,007 " LOOP, "without separators"},
    {"--vary seed=1 --vary SEED=2 " LOOP, "seed is varied twice"},
    {"--vary period=1 --vary freq=2 " LOOP, "a period and a frequency"},
    {"--vary seed=$(seq -s, 101) --vary period=$(seq -s, 100) " LOOP, "at most 10000 points"},
    {"--vary seed=1", "name a program"},
    {LOOP, "say what to vary"},
    {"--points none.csv " LOOP, "cannot read none.csv"},
    {"--vary seed=1 --jobs 2 --slurm " LOOP, "--jobs and --slurm"},
    {"--vary seed=1 --stdin <(echo) " LOOP, "must be a regular file"},
    {"--vary seed=1 --trace-driver log " LOOP, "--trace-driver"},
};

TEST_EACH(bad_request_is_refused_before_anything_is_made, COUNT_OF(refusals))
{
    assert_refused(refusals[_i][1], "sweep --out out %s", refusals[_i][0]);
    ck_assert_str_eq(shell_ok("ls"), "");
}
END_TEST

TEST(sweep_without_any_figures_fails)
{
    assert_refused("every point failed", "sweep --out out --vary event=no_such,nor_this " LOOP);
    ck_assert_str_eq(columns("point event"), "1|no_such\n2|nor_this\n");
}
END_TEST

static const char *const changes[][3] = {
    {"", "--vary period=1K,2K", "of 4 points where this one has"},
    {"", "-g", "differs in its options"},
    {"", "--set l2.size=1M", "differs in its options"},
    {"cp $WORKLOADS/calls program", "", "differs in its program"},
    {"echo 'latency = 13' >>my.ini", "", "differs in its config"},
    {"echo more >>input", "", "differs in its standard input"},
};

TEST_EACH(folder_of_another_sweep_is_refused, COUNT_OF(changes))
{
    const char *sweep = "sweep --out out --cpu my.ini --stdin input --vary seed=1,2";
    write_file("my.ini", "[cpu]\nbase = power8\n[l2]\n");
    shell_ok("touch input; cp $WORKLOADS/count-loop program; pmusim %s %s -- ./program 9", sweep,
             _i == 0 ? changes[_i][1] : "");
    const char *before = read_file("out/results.csv");
    shell_ok("true; %s", changes[_i][0]);
    assert_refused(changes[_i][2], "%s %s -- ./program 9", sweep, _i == 0 ? "" : changes[_i][1]);
    ck_assert_str_eq(read_file("out/results.csv"), before);
}
END_TEST

static const struct {
    const char *change, *printed;
} file_changes[] = {
    {"echo 7 >one", "7\n"},
    {"ln -sf two link", "2\n"},
    {"touch flag", "1\nflag\n"},
    {"touch folder/new", "1\nfolder/new\n"},
    {"touch one; echo 3 >two; rm written", NULL},
};

TEST_EACH(result_is_used_again_only_while_the_programs_files_are_the_same, COUNT_OF(file_changes))
{
    write_file("script", "read n <link; echo $n; echo $n >written; [ -e flag ] && echo flag\n"
                         "for f in folder/n*; do [ -e $f ] && echo $f; done\n");
    const char *sweep = "pmusim sweep --out out --vary seed=1 -- sh script";
    shell_ok("echo 1 >one; echo 2 >two; ln -s one link; mkdir folder; %s", sweep);
    shell_ok("echo old >out/points/1.log; %s; %s", file_changes[_i].change, sweep);
    ck_assert_str_eq(read_file("out/points/1.log"),
                     file_changes[_i].printed ? file_changes[_i].printed : "old\n");
}
END_TEST

TEST(folder_of_someone_elses_files_is_refused)
{
    write_file("index.html", "mine");
    assert_refused("index.html would be overwritten", "sweep --out . --vary seed=1 " LOOP);
    ck_assert_str_eq(read_file("index.html"), "mine");
}
END_TEST

TEST(damaged_result_is_made_again)
{
    shell_ok("sweep() { pmusim sweep --out out --vary seed=1,2,3 -c 1000 " LOOP "; }\n"
             "sweep && mv out/results.csv whole.csv && truncate -s 100 out/points/1.json &&"
             "cp out/points/3.json out/points/2.json && sweep && cmp whole.csv out/results.csv &&"
             "! cmp -s out/points/2.json out/points/3.json");
}
END_TEST

TEST(second_sweep_in_a_folder_is_refused_while_the_first_runs)
{
    assert_contains(
        shell_ok(STEPS "start_two_waiting_points; two_points 2>&1 || echo $?; open_gate; wait $sweep"),
        "another sweep is running in out; wait for it, or choose another --out\n125\n");
}
END_TEST

TEST(killed_worker_is_a_row_and_is_tried_again)
{
    ck_assert_str_eq(shell_ok(STEPS "start_two_waiting_points; kill -9 $(workers | head -1); open_gate;"
                                    "wait $sweep || echo $?"),
                     "125\n");
    assert_contains(columns("error"), "pmusim was killed by signal 9\n");
    shell_ok(STEPS "two_points");
    ck_assert_str_eq(columns("point status error"), "1|0|\n1|0|\n2|0|\n2|0|\n");
}
END_TEST

TEST(program_that_is_rebuilt_meanwhile_gives_no_result)
{
    ck_assert_str_eq(shell_ok(STEPS
                              "start_two_waiting_points; cp --remove-destination /bin/true sh; open_gate;"
                              "wait $sweep || echo $?; ls out/points"),
                     "125\n1.log\n2.log\n");
    assert_contains(read_file("out/points/1.log"), "its program changed after the sweep began");
}
END_TEST

// ls asks whether its output is a terminal, and cat would read the sweep's own input.
TEST(terminal_shows_progress_and_changes_no_result)
{
    write_file("p.csv", "program,arguments\n/bin/ls,-d /bin\n/bin/cat,\n");
    const char *screen = shell_ok("script -qec 'pmusim sweep --out shown --points p.csv -c 4096' /dev/null");
    assert_contains(screen, "pmusim: 1 of 2 points\r");
    ck_assert_ptr_null(strstr(screen, "/bin"));
    const char *piped = shell_ok("echo text | pmusim sweep --out out --points p.csv -c 4096 2>&1");
    ck_assert_str_eq(piped, "pmusim: wrote out/results.csv and out/index.html\n");
    shell_ok("pmusim sweep --out closed --points p.csv -c 4096 <&- >&- && diff -r out shown && diff -r out "
             "closed");
}
END_TEST

TEST(users_text_stays_text_in_the_table_and_the_plots)
{
    write_file("p.csv", "label\n\"<script>\"\"&,\"\n=1+1\n");
    shell_ok("pmusim sweep --out out --points p.csv -c 1000 --env 'A=<script>' " LOOP);
    assert_contains(columns("label"), "<script>\"&,\n'=1+1\n");
    ck_assert_ptr_null(strstr(read_file("out/index.html"), "<script"));
    assert_contains(shell_ok("python3 -c 'import xml.etree.ElementTree as tree;"
                             "print(*tree.parse(\"out/plots/exact-1.svg\").getroot().itertext())'"),
                    "<script>\"&,");
}
END_TEST

// Each bar's tip names its place and its figure.
TEST(plots_put_each_point_in_its_series_and_panel)
{
    shell_ok(
        "pmusim sweep --out out --vary cpu=power7,power9 --vary ip=siar,nip --vary pmu.interrupt_delay=9,99 "
        "-c 1009 " LOOP);
    json_t *skew = pmusim_json("skew", "--cpu power7 --ip nip --set pmu.interrupt_delay=99 -c 1009 " LOOP);
    char tip[64];
    snprintf(tip, sizeof tip, "power7, ip = nip: %.4g<", number_at(skew, "sources.reported.mean_abs_skew"));
    assert_contains(read_file("out/plots/mean_abs_skew-2.svg"), tip);
    ck_assert_ptr_null(strstr(read_file("out/plots/mean_abs_skew-1.svg"), tip));
    assert_contains(read_file("out/index.html"), "<h3>pmu.interrupt_delay = 99</h3>");
}
END_TEST
