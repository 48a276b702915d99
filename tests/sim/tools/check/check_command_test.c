// pmusim check's options and reports, and software filters.
#include "tests/sim/tools/check/tree.h"

#include <stdlib.h>
#include <string.h>

static void write_filter(const char *path, const char *preamble)
{
    write_file("preamble", preamble);
    write_file("name", path);
    shell_ok("cat preamble \"$SOURCE/tests/sim/tools/check/inputs/filter.c\" >\"$(cat name)\"");
}

TEST(a_refusal_fails_only_if_the_filter_is_required)
{
    const char *command = "pmusim check --sw-filter none --cpu power8 --cpu power7 --only 'branches-[as]*'";
    assert_contains(shell_ok("%s", command), "3 passed, 5 rightly refused");
    shell_ok("%s --require any_call", command);
    struct shell_result result = shell("%s --require any_ret,save_type", command);
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.out, "FAILED branches-any_ret on power8\n");
    assert_contains(result.out, "FAILED branches-save_type on power8\n");
    assert_contains(result.out, " 2 failed");
    ck_assert_int_eq(shell("pmusim check --cpu power8 --only branches-u --require u").status, 1);
}
END_TEST

TEST(a_correct_filter_passes)
{
    write_filter("filter.c", "");
    shell_ok("pmusim check --cpu power9 --sw-filter filter.c --only 'branches-*' --only filter-words");
}
END_TEST

static const char *const filter_faults[][3] = {
    {"#define RETURNS_BY_MASK\n", "-j any_ret,u removes this branch", "0x4e800420: bctr"},
    {"#define RETURNS_ALONE\n", "-j any_ret,ind_call,u keeps this branch", "0x4e800421: bctrl"},
};

TEST_EACH(a_faulty_filter_fails_on_the_words_and_in_a_real_run, COUNT_OF(filter_faults))
{
    write_filter("filter.c", filter_faults[_i][0]);
    struct shell_result result = shell(
        "pmusim check --cpu power8 --sw-filter filter.c --only 'branches-any_ret*' --only filter-words");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.out, filter_faults[_i][1]);
    assert_contains(result.out, filter_faults[_i][2]);
    assert_contains(result.out, "FAILED branches-any_ret+ind_call on power8");
}
END_TEST

TEST(a_filter_that_crashes_fails_only_the_scenarios_that_call_it)
{
    write_file("filter.c",
               "int pmusim_branch_filter(uint32_t word, uint64_t request) { __builtin_trap(); }\n");
    struct shell_result result =
        shell("pmusim check --cpu power8 --sw-filter filter.c --only branches-cond --only 'periods*'");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.out, "FAILED branches-cond on power8\n  crash");
    assert_contains(result.out, "2 passed, 0 rightly refused, 0 with known faults, 1 failed");
}
END_TEST

TEST(an_awkward_name_stays_text_in_the_command_and_the_reports)
{
    write_filter("it's <a> $(touch oops) & \"b\"\x01.c", "#define RETURNS_BY_MASK\n");
    ck_assert_int_eq(
        shell("pmusim check --cpu power8 --only branches-any_ret --sw-filter \"$(cat name)\" --json "
              "-o report --junit junit.xml")
            .status,
        1);
    json_t *report = json_load_file("report", 0, NULL);
    ck_assert_uint_eq(count_at(report, "format"), 1);
    ck_assert_uint_eq(count_at(report, "summary.failed"), 1);
    ck_assert_str_eq(json_string_value(json_at(report, "recipe.sw_filter")), read_file("name"));

    // The command ends with the sample that failed.
    shell_ok("%s && test ! -e oops", json_string_value(json_at(report, "results.0.command")));
    ck_assert_uint_eq(strtoull(shell_ok("perf script -F ip | wc -l"), NULL, 10),
                      count_at(report, "results.0.failures.0.sample"));
    assert_contains(shell_ok("xmllint --xpath 'string(//testcase[@classname=\"power8\"]/failure)' junit.xml"),
                    "--sw-filter 'it'\\''s <a> $(touch oops) & \"b\"?.c'");
    json_decref(report);
}
END_TEST

TEST(what_cannot_be_judged_is_refused_and_leaves_the_last_report)
{
    write_file("report", "earlier");
    write_file("broken.c", "int pmusim_branch_filter(");
    assert_refused("matches no scenario", "check --only periods --only peroids");
    assert_refused("matches no scenario", "check --cpu power8 --only 'ibs-*'");
    assert_refused("power99", "check --cpu power99");
    assert_refused("any_retrun", "check --require any_retrun");
    assert_refused("cannot read the Linux tree", "check --kernel nowhere -o report");
    assert_refused("would be overwritten", "check --sw-filter broken.c --junit broken.c");
    struct shell_result result = shell("pmusim check --sw-filter broken.c -o report");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "does not compile");

    edit_tree((struct edit){IBS, "perf_ibs_init", "s/ENOENT/ENOSUCHTHING/"});
    result = shell("pmusim check --cpu zen3 --kernel tree -o report");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "ENOSUCHTHING");
    assert_contains(result.err, "6.1, 6.12");
    ck_assert_str_eq(read_file("report"), "earlier");
}
END_TEST

TEST(list_checks_shows_the_scenarios_of_a_cpu)
{
    assert_contains(shell_ok("pmusim list checks"), "ibs-op-bias");
    const char *power7 = shell_ok("pmusim list checks --cpu power7");
    assert_contains(power7, "user-cycles");
    ck_assert(!strstr(power7, "ibs-") && !strstr(power7, "branches-cond"));
}
END_TEST
