#include "tests/support/test.h"

#include <stdlib.h>

#define WORKLOADS BUILD_DIR "/traces/workloads/"
// With these options and QEMU_STEPWISE, qemu-user logs one line for each instruction that it executes.
#define EACH_INSTRUCTION " -d exec,nochain -D log "

static const char *const programs[] = {
    "branch-forms",     "calls",
    "count-loop",       "memory-mix",
    "pointer-chase",    "system-calls",
    "sprintf-rand",     "calls-x86",
    "count-loop-x86",   "ibs-loop-x86",
    "memory-mix-x86",   "pointer-chase-x86",
    "system-calls-x86", "sprintf-rand-x86",
    "two-tasks",        "uneven-calls",
    "no-frames",        "no-frames-x86",
};

static const char *emulator_of(const char *program)
{
    return strstr(program, "-x86") ? "qemu-x86_64" : "qemu-ppc64le";
}

TEST_EACH(a_workload_takes_a_decimal_count_and_refuses_any_other, COUNT_OF(programs))
{
    const char *emulator = emulator_of(programs[_i]);
    shell_ok("%s " WORKLOADS "%s 1024", emulator, programs[_i]);
    static const char *const bad_arguments[] = {"0", "12x", "-1", "''"};
    for (int32_t i = 0; i < COUNT_OF(bad_arguments); i++) {
        struct shell_result result = shell("%s " WORKLOADS "%s %s", emulator, programs[_i], bad_arguments[i]);
        ck_assert_int_eq(result.status, 2);
        assert_contains(result.err, "above 0");
    }
}

TEST_EACH(a_workload_holds_no_path_of_the_machine_that_built_it, COUNT_OF(programs))
{
    ck_assert_str_eq(
        shell("grep -acE -e \"$SOURCE/traces|$BUILD\" -e '\\bcc[[:alnum:]]{6}\\.[os]\\b' " WORKLOADS "%s",
              programs[_i])
            .out,
        "0\n");
}

TEST(count_loop_executes_the_count_worked_out_in_its_source)
{
    ck_assert_int_eq(strtol(shell_ok(QEMU_STEPWISE "qemu-ppc64le" EACH_INSTRUCTION WORKLOADS
                                                   "count-loop 250 && wc -l <log"),
                            NULL, 10),
                     4 * 250 + 20 + 8 * 3);
    ck_assert_int_eq(strtol(shell_ok(QEMU_STEPWISE "qemu-x86_64" EACH_INSTRUCTION WORKLOADS
                                                   "count-loop-x86 250 && wc -l <log"),
                            NULL, 10),
                     4 * 250 + 16 + 9 * 3);
}

TEST(sprintf_rand_prints_the_same_on_both_isas)
{
    // The last digits of rand()'s first values, 1804289383 and 846930886, are '3' and '6': 51 * 31 + 54.
    ck_assert_str_eq(shell_ok("qemu-ppc64le " WORKLOADS "sprintf-rand 2"), "checksum 1635\n");
    ck_assert_str_eq(shell_ok(WORKLOADS "sprintf-rand-x86 2"), "checksum 1635\n");
}

TEST_EACH(pointer_chase_visits_every_line_before_it_repeats_one, 2)
{
    static const struct {
        const char *program, *pointer;
        int32_t line_size;
    } chases[] = {{"pointer-chase", "GPR00.*", 128}, {"pointer-chase-x86", "RDI=[0-9a-f]*", 64}};
    const char *program = chases[_i].program;
    shell_ok("load=$(readelf -sW " WORKLOADS "%s | awk '$NF == \"chase_load\" {print $2}') &&" QEMU_STEPWISE
             "%s -d cpu,nochain -dfilter 0x$load+1 -D log " WORKLOADS "%s %d 150 &&"
             "grep -o '%s' log | awk '{print $NF}' >lines",
             program, emulator_of(program), program, 100 * chases[_i].line_size, chases[_i].pointer);
    ck_assert_str_eq(shell_ok("wc -l <lines; head -100 lines | sort -u | wc -l; sort -u lines | wc -l"),
                     "150\n100\n100\n");
    ck_assert_int_ne(shell("head -100 lines | sort -c").status, 0);
}

TEST(branch_forms_holds_every_form)
{
    // Direct: 9 BO values with AA and LK (36), and b with both (4). To LR and TAR: 9 with LK (36). To CTR: 3
    // (6).
    ck_assert_str_eq(
        shell_ok("powerpc64le-linux-gnu-objdump -d -Mraw --no-show-raw-insn " WORKLOADS "branch-forms |"
                 "awk -F '[ \\t,]+' '$3 ~ /^bc/ {print $3, $4} $3 ~ /^bl?a?$/ {print $3}' | sort -u | wc -l"),
        "82\n");
}
