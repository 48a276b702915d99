// The stacks of work() in guests/stacks.cpp, as read from its source.
#include "sim/base/error.h"
#include "sim/symbols/symbols.h"
#include "tests/support/pmusim.h"

#include <string.h>

#define FROM_START " main __libc_start_call_main __libc_start_main"

static const char *const programs[] = {BUILD_DIR "/tests/sim/truth/stacks-powerpc64le",
                                       BUILD_DIR "/tests/sim/truth/stacks-x86_64"};
static const char *const events[] = {"instructions:u", "ibs_op/cnt_ctl=1/"};

static const struct stack_case {
    const char *argument, *options;
    const char *stacks[2]; // each must be seen, and no other
} cases[] = {
    {"longjmp", "", {" jumping" FROM_START}},
    {"exception", "", {" throwing throwing" FROM_START}},
    {"signal", "", {" faulting signals" FROM_START}},
    {"altstack", "", {" faulting signals" FROM_START}},
    {"local-altstack", "", {" faulting signals" FROM_START}},
    {"coroutines", "", {" yielding coroutine", " schedule" FROM_START}},
    {"local-coroutines", "", {" yielding coroutine", " schedule" FROM_START}},
    {"threads", "", {" yielding coroutine", " schedule" FROM_START}},
    {"passing", "", {" pass partner", " pass passing" FROM_START}},
    {"tail", "", {FROM_START}},
    {"fork", "", {" child forking" FROM_START}},
    {"clone", "", {" child clone"}},
    {"longjmp", "--start-at work", {" jumping" FROM_START}},
    {"coroutines", "--start-at work --skip 20000", {" yielding coroutine", " schedule" FROM_START}},
};

// Names differ in their aliases and at the outermost call, which on POWER is a tail call.
static char *names_of(const struct symbols *symbols, const json_t *stack)
{
    char *names = keep(format_text("%s", ""));
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach (stack, index, entry) {
        const struct function *function =
            symbols_function_at(symbols, strtoull(json_string_value(entry), NULL, 16) - 1);
        const char *name = function ? function->name : "?";
        name = strstr(name, "libc_start_main") ? "__libc_start_main" : strstr(name, "clone") ? "clone" : name;
        if (strcmp(name, "_start") != 0)
            names = keep(format_text("%s %s", names, name));
    }
    return names;
}

TEST_EACH(a_true_stack_holds_the_calls_that_are_open, 2 * COUNT_OF(cases))
{
    const struct stack_case *each = &cases[_i / 2];
    const char *program = programs[_i % 2];
    struct recording recording =
        pmusim_record("-e %s -c 701 %s -- %s %s", events[_i % 2], each->options, program, each->argument);
    struct symbols *symbols = symbols_open(program);
    struct symbol work = find_symbol(program, "work");
    size_t seen[2] = {0};
    FOR_EACH_SAMPLE (sample, recording) {
        if (!is_in(work, address_at(sample->truth, "trigger.addr")))
            continue;
        const char *names = names_of(symbols, json_at(sample->truth, "stack"));
        size_t which = each->stacks[1] && strcmp(names, each->stacks[1]) == 0;
        ck_assert_str_eq(names, each->stacks[which]);
        seen[which]++;
    }
    ck_assert(seen[0] && (seen[1] || !each->stacks[1]));
    symbols_close(symbols);
}

// Every instruction is a trigger sooner or later, the jumps themselves too.
TEST_EACH(stacks_do_not_depend_on_symbols_or_on_the_quantum, 4)
{
    const char *argument = _i / 2 ? "passing" : "coroutines";
    shell_ok("cp %s whole && %s-linux-gnu-strip whole -o naked", programs[_i % 2],
             _i % 2 ? "x86_64" : "powerpc64le");
    const char *job = "pmusim record -e %s -c 211 %s --truth truth -- ./%s %s && tail -n +2 truth >%s.jsonl";
    shell_ok(job, events[_i % 2], "", "whole", argument, "whole");
    shell_ok(job, events[_i % 2], "--quantum 7", "naked", argument, "naked");
    shell_ok("cmp whole.jsonl naked.jsonl");
}

TEST_EACH(following_calls_through_a_fast_forward_changes_no_sample, 2)
{
    const char *job = "pmusim record -c 701 --skip 30000 %s -o - -- %s threads | perf script -i - >%s";
    shell_ok(job, "", programs[_i], "plain");
    shell_ok(job, "--truth truth", programs[_i], "followed");
    shell_ok("test -s plain && cmp plain followed");
}
