// The man page and the completion, against what argp itself says that each command takes.
#include "tests/support/test.h"

static char *long_options(const char *command)
{
    return shell_ok(
        "pmusim %s --usage | grep -o '\\[--[a-z][a-z-]*' | tr -d [ | grep -vxE -e '--help|--usage' | sort",
        command);
}

// `words` end with the one under the cursor.
static char *complete(const char *words)
{
    return shell_ok("source \"$SOURCE/sim/tools/cli/help/completion.bash\"; COMP_WORDS=(pmusim %s); "
                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                    "_pmusim pmusim \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                    "printf '%%s\\n' \"${COMPREPLY[@]}\" | grep -vxE -e '--help|--usage' | sort",
                    words);
}

static void assert_options_match(const char *command)
{
    char *expected = long_options(command);
    assert_contains(expected, "--kernel\n");
    ck_assert_str_eq(
        shell_ok(
            "sed 's/\\\\-/-/g' \"$BUILD/pmusim.1\" | awk '/^\\.S/ { on = /pmusim %s / } on && /^\\.B /' | "
            "grep -o -e '--[a-z-]*' | sort",
            command),
        expected);
    ck_assert_str_eq(complete(shell_ok("printf '%s --'", command)), expected);
}

TEST(the_man_page_and_the_completion_have_exactly_the_options_of_each_command)
{
    char *commands = shell_ok("pmusim --help | awk '/^  / && $1 != \"fixture\" { print $1 }'; "
                              "pmusim fixture --help | awk '/^  / { print \"fixture\", $1 }'");
    assert_contains(commands, "record\n");
    for (char *rest = commands, *command = NULL; (command = strsep(&rest, "\n")) && *command;)
        assert_options_match(command);
}
END_TEST

TEST(the_man_page_has_no_roff_errors)
{
    struct shell_result result = shell("groff -man -ww -Tascii -P-cbou \"$BUILD/pmusim.1\"");
    ck_assert_str_eq(result.err, "");
    assert_contains(result.out, "-e, --event=EVENTS\n");
}
END_TEST

TEST(commands_and_names_are_completed)
{
    ck_assert_str_eq(complete("r"), "record\nrun\n");
    ck_assert_str_eq(complete("fixture ''"), "make\nupdate\nverify\n");
    ck_assert_str_eq(complete("list c"), "cases\nchecks\ncpus\n");
    ck_assert_str_eq(complete("record --cpu zen"), "zen2\nzen3\nzen4\nzen5\n");
    ck_assert_str_eq(complete("fixture make here --case = th"), "throttle\n");
    ck_assert_str_eq(complete("stat --cpu = zen3 --set errata.ibs_11"), "errata.ibs_1197\n");
    ck_assert_str_eq(complete("stat -e PM_MRK_INST_CM"), "PM_MRK_INST_CMPL\n");
    ck_assert_str_eq(complete("record -- program --"), "\n");
}
END_TEST
