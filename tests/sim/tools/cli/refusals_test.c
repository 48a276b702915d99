#include "tests/support/pmusim.h"

#define JOB "-- $WORKLOADS/count-loop 1000"

static const struct {
    const char *arguments, *message;
} refusals[] = {
    {"", "name a command"},
    {"recrod", "there is no command \"recrod\""},
    {"record", "name a program"},
    {"record -- ./missing", "missing"},
    {"record -- $SOURCE/LICENSE", "ELF"},
    {"record --cpu zen3 " JOB, "is a POWER program, which zen3 cannot run"},
    {"record --cpu power8 -- $WORKLOADS/count-loop-x86", "is an x86-64 program"},
    {"record --cpu power12 " JOB, "power12"},
    {"record --set core.widht=4 " JOB, "core.widht"},
    {"record --set core.dispatch_width=0 " JOB, "core.dispatch_width"},
    {"record -e cycels " JOB, "cycles"},
    {"record -e PM_FLUSH " JOB, "PM_FLUSH (code 0x400f8) is not modelled on power8"},
    {"stat --cpu power10 -e PM_ST_FIN " JOB, "PM_ST_FIN is not modelled"},
    {"stat --cpu power10 -e cpu/PM_ST_FIN/ " JOB, "PM_ST_FIN is not modelled"},
    {"stat -e ex_div_busy -- $WORKLOADS/count-loop-x86", "ex_div_busy is not modelled"},
    {"stat -e r7001e " JOB, "the driver refuses r7001e"},
    {"stat -e r1234 -- $WORKLOADS/count-loop-x86", "r1234 (code 0x1234) is not modelled on zen3"},
    {"record -o no/such/folder " JOB, "cannot write no/such/folder"},
    {"record --truth . " JOB, "cannot write ."},
    {"record --trace-driver /proc/trace " JOB, "cannot write /proc/trace"},
    {"record -o /dev/full " JOB, "No space left"},
    {"stat -o /dev/full " JOB, "No space left"},
    {"record -o one --truth ./one " JOB, "named for two outputs"},
    {"record -c 0 " JOB, "-c needs a whole number"},
    {"record -c 10k " JOB, "not \"10k\""},
    {"record --skip -1 " JOB, "--skip needs"},
    {"record -c 10 -F 10 " JOB, "cannot be given together"},
    {"record --call-graph lbr " JOB, "not modelled"},
    {"record --ip pc " JOB, "driver, siar or nip"},
    {"record -Ir1,pc " JOB, "no register \"pc\""},
    {"record --decode " JOB, "IBS"},
    {"record --env NAME " JOB, "NAME=VALUE"},
    {"record --stdin missing " JOB, "missing"},
    {"record --kernel missing " JOB, "missing"},
    {"skew -e cycles,instructions " JOB, "one event at a time"},
    {"list things", "cpus | events | params"},
};

TEST_EACH(a_refusal_is_one_message_and_leaves_an_earlier_file_alone, COUNT_OF(refusals))
{
    write_file("perf.data", "earlier");
    assert_refused(refusals[_i].message, "%s", refusals[_i].arguments);
    ck_assert_str_eq(read_file("perf.data"), "earlier");
    ck_assert_str_eq(shell_ok("ls -A"), "perf.data\n");
}

TEST(an_unknown_option_gives_125)
{
    ck_assert_int_eq(shell("pmusim record --colour " JOB).status, 125);
}

TEST(an_output_may_not_overwrite_the_program)
{
    shell_ok("cp $WORKLOADS/count-loop program");
    assert_refused("would be overwritten", "record -o ./program -- program");
}

TEST(precise_events_get_a_warning_on_power)
{
    assert_contains(shell("pmusim record -e cycles:pp " JOB).err, "use a marked event");
}

TEST_EACH(a_crash_is_named_and_its_samples_are_kept, 2)
{
    write_file("crash.c", "void culprit(int *p) { *p = 1; }\nint main(void) { for (volatile int i = 0; i < "
                          "50000; i++); culprit((int *)0x18); }\n");
    shell_ok("%sgcc -static crash.c -o crash", _i ? "" : "powerpc64le-linux-gnu-");
    struct shell_result result = shell("pmusim record -- ./crash");
    ck_assert_int_eq(result.status, 128 + 11);
    assert_contains(result.err, "killed by SIGSEGV at 0x");
    assert_contains(result.err, "(culprit+0x");
    assert_contains(result.err, "accessing 0x18");
    assert_contains(shell_ok("perf report --stdio"), "main");
}

TEST(the_programs_status_and_output_pass_through)
{
    struct shell_result result = shell("pmusim stat -o report -- $WORKLOADS/sprintf-rand x");
    ck_assert_int_eq(result.status, 2);
    ck_assert_str_eq(result.err, "the argument must be a decimal number above 0\n");
}

TEST(perf_data_can_be_piped_past_the_programs_output)
{
    struct shell_result result =
        shell("pmusim record -o - -- $WORKLOADS/sprintf-rand 1000 | perf report -i - --stdio");
    assert_contains(result.out, "__random");
    assert_contains(result.err, "checksum");
}

// Starts a run that would not end, waits until an output has grown to 100 kB, and sends it a signal.
static struct shell_result signal_a_run(const char *name)
{
    return shell("set -m; pmusim record -c 1000 --truth truth -- $WORKLOADS/count-loop 1000000000000 &\n"
                 "until find /proc/$!/fd -lname \"$PWD/*\" -exec stat -Lc %%s {} + | grep -q ......; do "
                 "sleep 0.02; done\n"
                 "kill -%s $!; wait $!",
                 name);
}

TEST(ctrl_c_keeps_a_valid_file)
{
    ck_assert_int_eq(signal_a_run("INT").status, 128 + 2);
    const char *samples = shell_ok("perf script | wc -l");
    ck_assert_uint_gt(strtoul(samples, NULL, 10), 100);
    ck_assert_str_eq(samples, shell_ok("sed 1d truth | wc -l"));
}

TEST(a_kill_leaves_nothing_under_the_final_name)
{
    ck_assert_int_eq(signal_a_run("KILL").status, 128 + 9);
    shell_ok("test ! -e perf.data && test ! -e truth");
}

TEST(a_file_that_cannot_grow_leaves_the_earlier_one)
{
    write_file("perf.data", "earlier");
    struct shell_result result =
        shell("ulimit -f 2000; pmusim record -c 200 -b -- $WORKLOADS/count-loop 1000000");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "cannot write perf.data");
    ck_assert_str_eq(read_file("perf.data"), "earlier");
}
