#include "tests/support/pmusim.h"

#include <inttypes.h>
#include <stdlib.h>

// Loads page.html in Chromium with a script of ours after it, and gives the value of the expression.
static json_t *ask_browser(const char *expression)
{
    write_file("question.js", expression);
    const char *answer = shell_ok(
        "{ cat page.html; echo '<script>const all = s => [...document.querySelectorAll(s)];'\n"
        "  echo 'const texts = s => all(s).map(e => e.textContent);'\n"
        "  echo \"document.body.textContent = 'ANSWER' + btoa(JSON.stringify($(<question.js)))</script>\"\n"
        "} >asked.html\n"
        "flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking\n"
        "       --disable-component-update --disable-sync --user-data-dir=profile --window-size=1280,900)\n"
        "((EUID)) || flags+=(--no-sandbox)\n"
        "HOME=$PWD chromium \"${flags[@]}\" --dump-dom asked.html | sed -n 's/.*>ANSWER\\([^<]*\\).*/\\1/p' "
        "| base64 -d");
    json_t *json = json_loads(answer, 0, NULL);
    ck_assert_msg(json, "the browser answered \"%s\"", answer);
    return json;
}

static const char *text_at(const json_t *json, const char *path)
{
    return json_string_value(json_at(json, path));
}

static const struct {
    const char *job;
    uint64_t samplers;
} jobs[] = {
    {"--cpu power7 -g -c 2003 -- $WORKLOADS/sprintf-rand 4000", 0},
    {"--sampler all --cpu zen3 -c 2000 -- $WORKLOADS/sprintf-rand-x86 4000", 4},
};

TEST_EACH(a_browser_shows_the_figures_of_the_json, COUNT_OF(jobs))
{
    json_t *report = pmusim_json("skew", "--html page.html %s", jobs[_i].job);
    json_t *page = ask_browser(
        "({scripts: all('script').length, fetches: all('[src],link,[href]:not([href^=\"#\"])').length,"
        "  broken: all('a').filter(a => !document.getElementById(a.hash.slice(1))).length,"
        "  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,"
        "  figures: all('.figures tr').map(r => [...r.cells].map(c => "
        "parseFloat(c.firstChild?.textContent))),"
        "  interval: texts('.figures tr:nth-child(9) span')[0],"
        "  binned: all('svg').map(p => [...p.querySelectorAll('rect title')]"
        "      .reduce((sum, tip) => sum + parseInt(tip.textContent.split(': ')[1]), 0)),"
        "  colours: all('svg').map(p => [...p.querySelectorAll('.steps')].map(l => "
        "getComputedStyle(l).stroke)"
        "      .join()),"
        "  keys: all('.figures .key').map(k => getComputedStyle(k).backgroundColor).join(),"
        "  stacks: all('.stack').map(s => [...s.children].reduce((sum, i) => sum + "
        "parseFloat(i.style.width), 0)),"
        "  verdicts: all('.verdict').length,"
        "  edges: all('#edges ~ .wide td:nth-child(2)').map(c => +c.textContent)[0] || 0,"
        "  assumed: all('.assumed').length, lines: texts('.line').join()})");
    ck_assert_uint_eq(count_at(page, "scripts"), 1); // ours
    ck_assert_uint_eq(count_at(page, "fetches") + count_at(page, "broken") + count_at(page, "overflow"), 0);
    double samples = number_at(report, "sources.reported.samples");
    ck_assert_double_eq(number_at(page, "figures.1.1"), samples);
    assert_near(number_at(page, "figures.3.1"), number_at(report, "sources.reported.mean_skew"), 0.0051);
    assert_near(number_at(page, "figures.8.1"),
                100 * number_at(report, "sources.reported.profile_error.instruction"), 0.0051);
    assert_near(number_at(page, "figures.9.1"),
                100 * number_at(report, "sources.reported.perfect_profile_error.instruction"), 0.0051);
    assert_near(strtod(text_at(page, "interval"), NULL),
                100 * number_at(report, "sources.reported.intervals.profile_error.instruction.0"), 0.0051);
    double all_samples = 0;
    const char *name = NULL;
    json_t *source = NULL;
    json_object_foreach (json_at(report, "sources"), name, source)
        all_samples += number_at(source, "samples");
    assert_near(number_at(page, "binned.0"), all_samples, all_samples / 100 + 0.5);
    assert_near(number_at(page, "binned.2"), all_samples, all_samples / 100 + 0.5);
    ck_assert_uint_eq(json_array_size(json_at(page, "colours")), 4);
    for (size_t plot = 0; plot < 4; plot++)
        ck_assert(json_equal(json_array_get(json_at(page, "colours"), plot), json_at(page, "keys")));
    ck_assert_uint_gt(json_array_size(json_at(page, "stacks")), 10);
    for (size_t row = 0; row < json_array_size(json_at(page, "stacks")); row++)
        assert_near(json_number_value(json_array_get(json_at(page, "stacks"), row)), 100, 0.1);
    ck_assert_uint_eq(count_at(page, "verdicts"), jobs[_i].samplers);
    ck_assert(_i || count_at(page, "edges") > 0);
    ck_assert_uint_eq(count_at(page, "assumed"), json_array_size(json_at(report, "recipe.assumed")));
    assert_contains(text_at(page, "lines"), "sprintf-rand.c:");
    json_decref(page);
}
END_TEST

#define ODD_NAME "=<script>alert('a&amp;b')</script>,\"x\""
#define ODD_FILE "<script>'a'&lt;\"b\""
#define ODD_LINE "sink += round; // </td><script>alert(\"&amp;\")</script>"

// The source is under a relative path, so that only the folder of the build leads to it.
static void build_odd_program(void)
{
    write_file("name", ODD_FILE);
    write_file("symbol", ODD_NAME);
    write_file("odd.c", "volatile long sink;\n"
                        "__attribute__((noinline)) void work(void) {\n"
                        "    for (long round = 0; round < 20000; round++)\n"
                        "        " ODD_LINE "\r\n"
                        "}\n"
                        "int main(void) { work(); }\n");
    shell_ok("name=$(<name) && mkdir source && mv odd.c \"source/$name.c\" && gcc -O1 -g -static "
             "\"source/$name.c\" -o plain && "
             "objcopy --redefine-sym \"work=$(<symbol)\" plain \"./$name\"");
}

TEST(symbols_paths_and_source_stay_text)
{
    build_odd_program();
    shell_ok("pmusim skew -c 1024 --html page.html --profile profile.csv --env \"A=$(<symbol)\" -- "
             "\"./$(<name)\"");
    json_t *page = ask_browser("({scripts: all('script').length, title: document.title, cells: "
                               "texts('.functions tr:nth-child(2) td').slice(-2),"
                               "  lines: texts('.line td.code').map(t => t.replace('\\u2002', ' "
                               "')).join('|'), recipe: texts('td code')})");
    ck_assert_uint_eq(count_at(page, "scripts"), 1);
    assert_contains(text_at(page, "title"), ODD_FILE);
    ck_assert_str_eq(text_at(page, "cells.0"), ODD_NAME);
    ck_assert_str_eq(text_at(page, "cells.1"), ODD_FILE);
    assert_contains(text_at(page, "lines"), ODD_FILE ".c:4 " ODD_LINE "|");
    ck_assert_str_eq(text_at(page, "recipe.0"), "./" ODD_FILE);
    json_decref(page);
    assert_contains(read_file("profile.csv"), "\ninstruction,\"<script>'a'&lt;\"\"b\"\"\",0x");
    assert_contains(read_file("profile.csv"), ",\"'=<script>alert('a&amp;b')</script>,\"\"x\"\"\",0,");
}
END_TEST

TEST(the_page_is_the_same_from_any_folder)
{
    build_odd_program();
    // The second program's source has only a relative path, which leads to a file from one of the folders.
    shell_ok(
        "mkdir -p one two/deeper && cp source/*.c one/odd.c &&\n"
        "(cd one && gcc -O1 -g -static -fdebug-prefix-map=\"$PWD\"=. odd.c -o ../relative) &&\n"
        "for folder in one two/deeper; do for program in plain relative; do\n"
        "  cp $program $folder && (cd $folder && pmusim skew --html $program.html -- ./$program) || exit\n"
        "done; done");
    assert_contains(read_file("one/plain.html"), "round++");
    assert_contains(read_file("one/relative.html"), "odd.c:4");
    shell_ok("cmp one/plain.html two/deeper/plain.html && cmp one/relative.html two/deeper/relative.html");
}
END_TEST

// Every name and line is long and made of the character that grows most when escaped.
TEST(a_large_program_gives_a_page_of_bounded_size_that_says_what_it_left_out)
{
    shell_ok("long=$(printf \"'%%.0s\" {1..240})\n"
             "yes \"$long$long\" | head -n 300 >\"$long\"\n"
             "{ echo \".file 1 \\\"$PWD/$long\\\"; .globl _start; _start:\"\n"
             "  for f in {1..100}; do\n"
             "    echo \".type \\\"$long$f\\\", @function; \\\"$long$f\\\":\"\n"
             "    printf '.loc 1 %%d; imul $3, %%%%rax, %%%%rax\\n' {1..300}\n"
             "  done; echo 'mov $60, %%eax; xor %%edi, %%edi; syscall'; } >large.s\n"
             "gcc -static -nostdlib large.s -o large && pmusim skew -e ibs_op/cnt_ctl=1/ -c 160 --html "
             "page.html -- ./large $(seq 20000)");
    const char *page = read_file("page.html");
    ck_assert_uint_gt(strlen(page), 1000000); // or the test does not reach the limits
    ck_assert_uint_lt(strlen(page), 5000000);
    assert_contains(page, "Left out: 73 more functions"); // of the program's 100 and the kernel's 3
    assert_contains(page, "Left out: 180 more instructions of this function");
}
END_TEST

TEST(a_run_without_samples_still_gives_the_exact_profile)
{
    shell_ok("pmusim skew -c 100000000 --html page.html -- $WORKLOADS/count-loop 100");
    assert_contains(read_file("page.html"), "There are no samples to measure");
    assert_contains(read_file("page.html"), "bdnz");
    ck_assert_int_eq(shell("grep -iwE 'nan|inf' page.html").status, 1);
}
END_TEST

// By hand, from count-loop.S with an argument of four digits: the loop runs 1,000 times and goes back 999,
// and parse_count's runs 4 times and goes back 3. In all that is 4 N + 20 + 8 D instructions.
TEST_EACH(the_profile_holds_count_loops_exact_counts, 2)
{
    shell_ok("pmusim skew -e instructions:u -c %d --profile profile.csv -- $WORKLOADS/count-loop 1000",
             _i ? 101 : 100000);
    uint64_t loop = find_symbol("$WORKLOADS/count-loop", "loop").address;
    ck_assert_str_eq(shell_ok("head -n 1 profile.csv"),
                     "kind,file,address,symbol,offset,to_file,to_address,to_symbol,to_offset,count\n");
    for (uint64_t offset = 0; offset < 16; offset += 4)
        shell_ok("grep -Fx 'instruction,\"count-loop\",0x%" PRIx64 ",\"_start\",%" PRIu64
                 ",,,,,1000' profile.csv",
                 loop + offset, 40 + offset);
    shell_ok("grep -Fx 'edge,\"count-loop\",0x%" PRIx64 ",\"_start\",52,\"count-loop\",0x%" PRIx64
             ",\"_start\",40,999' profile.csv",
             loop + 12, loop);
    ck_assert_str_eq(
        shell_ok("awk -F, 'NF != 10 { print } /^instruction/ { sum += $10 } END { print sum }' profile.csv"),
        "4052\n");
    // The jump back in parse_count, its return, the call to it, and the loop.
    ck_assert_str_eq(shell_ok("grep '^edge,\"count-loop' profile.csv | cut -d, -f10 | xargs"), "3 1 1 999\n");
}
END_TEST
