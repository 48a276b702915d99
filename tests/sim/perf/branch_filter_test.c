#include "sim/base/error.h"
#include "sim/perf/branch_filter.h"
#include "tests/support/test.h"

#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// Every word of primary opcode 19 with a branch's extended opcode, and every BO, AA and LK of bc and b.
static void write_branch_words(const char *path)
{
    static const uint32_t extended_opcodes[] = {16, 528, 560};
    FILE *stream = fopen(path, "w");
    for (uint32_t fields = 0; fields < 1 << 15; fields++)
        for (int32_t i = 0; i < 2 * COUNT_OF(extended_opcodes); i++)
            fwrite(&(uint32_t){19 << 26 | fields << 11 | extended_opcodes[i / 2] << 1 | i % 2}, 4, 1, stream);
    for (uint32_t bo = 0; bo < 32; bo++)
        for (uint32_t i = 0; i < 8; i++)
            fwrite(&(uint32_t){(i < 4 ? 16 : 18) << 26 | bo << 21 | 0x100 | i % 4}, 4, 1, stream);
    fclose(stream);
}

// What the mnemonics of each filter look like, once "bc 20,..." has been spelled as the "b" that it is.
static const struct {
    uint64_t request;
    const char *mnemonics;
} filters[] = {
    {PERF_SAMPLE_BRANCH_ANY, "^b"},
    {PERF_SAMPLE_BRANCH_ANY_CALL, "la?$"},
    {PERF_SAMPLE_BRANCH_ANY_RETURN, "lr$"},
    {PERF_SAMPLE_BRANCH_IND_CALL, "(lr|ctr|tar)l$"},
    {PERF_SAMPLE_BRANCH_COND, "^b(d|c(l?a?|(lr|ctr|tar)l?)$|lt|le|gt|ge|eq|ne|so|ns)"},
    {PERF_SAMPLE_BRANCH_IND_JUMP, "(ctr|tar)$"},
    {PERF_SAMPLE_BRANCH_CALL, "[^r]la?$"},
};

static uint64_t filters_matching(const char *mnemonic)
{
    static regex_t patterns[COUNT_OF(filters)];
    static bool compiled;
    uint64_t matching = 0;
    for (int32_t i = 0; i < COUNT_OF(filters); i++) {
        if (!compiled)
            ck_assert_int_eq(regcomp(&patterns[i], filters[i].mnemonics, REG_EXTENDED | REG_NOSUB), 0);
        if (regexec(&patterns[i], mnemonic, 0, NULL, 0) == 0)
            matching |= filters[i].request;
    }
    compiled = true;
    return matching;
}

TEST(each_filter_and_each_pair_agree_with_objdumps_mnemonics)
{
    write_branch_words("words");
    shell_ok("powerpc64le-linux-gnu-objdump -D -b binary -m powerpc:common64 -EL -Mpower10 words |"
             "awk '$6 ~ /^b/ {sub(/[-+]/, \"\", $6); if ($7 ~ /^20,/) sub(/^bc/, \"b\", $6);"
             "                print $5 $4 $3 $2, $6}' >mnemonics");
    FILE *stream = fopen("mnemonics", "r");
    int32_t checked = 0;
    for (char line[64]; fgets(line, sizeof line, stream); checked++) {
        char *mnemonic = NULL;
        line[strcspn(line, "\n")] = '\0';
        uint32_t word = strtoul(line, &mnemonic, 16);
        uint64_t matching = filters_matching(mnemonic + 1);
        for (int32_t pair = 0; pair < COUNT_OF(filters) * COUNT_OF(filters); pair++) {
            uint64_t request =
                filters[pair / COUNT_OF(filters)].request | filters[pair % COUNT_OF(filters)].request;
            if (branch_filter_builtin(word, request | PERF_SAMPLE_BRANCH_USER) != ((request & matching) != 0))
                ck_abort_msg("%s under %s", line, branch_filter_describe(request));
        }
    }
    // objdump names 17 BO values of an XL form, each with any BI, BH and LK; 25 of bc; and every b.
    ck_assert_int_eq(checked, 3 * 17 * 32 * 4 * 2 + 25 * 4 + 32 * 4);
}

// objdump names no word with a reserved bit set, so each word is compared with one that it does name.
TEST(reserved_bits_and_hints_do_not_change_the_answer)
{
    write_branch_words("words");
    FILE *stream = fopen("words", "r");
    for (uint32_t word = 0; fread(&word, sizeof word, 1, stream) == 1;) {
        uint32_t bo = word >> 21 & 0x1f;
        uint32_t hints = (bo & 0x14) == 0x14 ? 0x0b : bo & 0x10 ? 0x09 : bo & 0x04 ? 0x03 : 0x01;
        uint32_t plain = word & ~(hints << 21 | 0xf800);
        for (int32_t i = 0; i < COUNT_OF(filters); i++)
            if (branch_filter_builtin(word, filters[i].request) !=
                branch_filter_builtin(plain, filters[i].request))
                ck_abort_msg("%08x and %08x differ under %s", word, plain,
                             branch_filter_describe(filters[i].request));
    }
}

static const struct {
    const char *assembly;
    uint32_t type;
} typed[] = {
    {"b .", PERF_BR_UNCOND},       {"bc 20,0,.", PERF_BR_UNCOND},  {"bl .", PERF_BR_CALL},
    {"bcl 20,31,.", PERF_BR_CALL}, {"beq .", PERF_BR_COND},        {"bdnz .", PERF_BR_COND},
    {"beql .", PERF_BR_COND_CALL}, {"blr", PERF_BR_RET},           {"bnelr", PERF_BR_COND_RET},
    {"blrl", PERF_BR_IND_CALL},    {"bctrl", PERF_BR_IND_CALL},    {"bnectrl", PERF_BR_COND_CALL},
    {"bctr", PERF_BR_IND},         {"bctar 20,0", PERF_BR_IND},    {"beqctr", PERF_BR_COND},
    {"sc", PERF_BR_SYSCALL},       {"rfid", PERF_BR_ERET},         {"hrfid", PERF_BR_ERET},
    {"isync", PERF_BR_UNKNOWN},    {"ori 0,0,1", PERF_BR_UNKNOWN},
};

TEST(each_form_has_its_type_and_only_any_keeps_what_is_no_branch)
{
    FILE *source = fopen("a.s", "w");
    for (int32_t i = 0; i < COUNT_OF(typed); i++)
        fprintf(source, "%s\n", typed[i].assembly);
    fclose(source);
    shell_ok(
        "powerpc64le-linux-gnu-as -mpower8 a.s -o a.o && powerpc64le-linux-gnu-objcopy -O binary a.o words");
    const uint32_t *words = (const uint32_t *)read_file("words");
    for (int32_t i = 0; i < COUNT_OF(typed); i++) {
        ck_assert_msg(branch_type(words[i]) == typed[i].type, "%s", typed[i].assembly);
        ck_assert(branch_filter_builtin(words[i], PERF_SAMPLE_BRANCH_ANY));
        if (typed[i].assembly[0] != 'b')
            ck_assert(!branch_filter_builtin(words[i], BRANCH_FILTER_KINDS & ~PERF_SAMPLE_BRANCH_ANY));
    }
}

TEST(a_list_is_parsed_as_perf_spells_it)
{
    uint64_t request = 0;
    ck_assert_int_eq(branch_filter_parse("any_ret, IND_CALL ,u,save_type", &request), 0);
    ck_assert_uint_eq(request, 0x20 | 0x40 | 0x1 | 0x10000);
    ck_assert_int_eq(branch_filter_parse("k,hv", &request), 0);
    ck_assert_uint_eq(request, 0x2 | 0x4 | 0x8);
    ck_assert_str_eq(keep(branch_filter_describe(request)), "any,k,hv");
}

TEST(a_filter_that_is_unknown_or_not_modelled_is_named)
{
    uint64_t request = 0;
    ck_assert_int_eq(branch_filter_parse("any,any_return", &request), -1);
    assert_contains(failure(), "'any_return' is unknown; choose from any,any_call,any_ret,");
    ck_assert_int_eq(branch_filter_parse("in_tx", &request), -1);
    assert_contains(failure(), "'in_tx' is not modelled");
    ck_assert_int_eq(branch_filter_parse("any,", &request), -1);
}

TEST(a_filter_file_is_compiled_and_called_and_leaves_nothing_behind)
{
    setenv("TMPDIR", ".", 1);
    write_file("-my $filter.c", "int pmusim_branch_filter(uint32_t word, uint64_t request)\r\n"
                                "{ return word == 7 && request == PERF_SAMPLE_BRANCH_COND; }\r\n");
    struct branch_filter filter;
    ck_assert_msg(branch_filter_load(&filter, "-my $filter.c") == 0, "%s", failure());
    ck_assert(filter.keeps(7, PERF_SAMPLE_BRANCH_COND) && !filter.keeps(8, PERF_SAMPLE_BRANCH_COND));
    branch_filter_unload(&filter);
    ck_assert_str_eq(shell_ok("ls -A"), "-my $filter.c\n");
}

static const struct {
    const char *source, *message;
} bad_files[] = {
    {NULL, "cannot read the filter file a.c"},
    {"\nint oops(\n", "a.c does not compile:\na.c:"},
    {"int other(void) { return 1; }\n", "a.c must define int pmusim_branch_filter("},
    {"char pmusim_branch_filter(int word) { return 1; }\n", "conflicting types"},
    {"int absent(void);\nint pmusim_branch_filter(uint32_t w, uint64_t r) { return absent(); }\n", "absent"},
};

TEST_EACH(a_bad_filter_file_is_refused_with_the_cause, COUNT_OF(bad_files))
{
    if (bad_files[_i].source)
        write_file("a.c", bad_files[_i].source);
    struct branch_filter filter;
    ck_assert_int_eq(branch_filter_load(&filter, "a.c"), -1);
    assert_contains(failure(), bad_files[_i].message);
}
