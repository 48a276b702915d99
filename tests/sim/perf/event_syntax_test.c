#include "sim/base/error.h"
#include "sim/perf/event_syntax.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    IBS_OP_TYPE = 11
};

static const char *const formats[][3] = {
    {"cpu", "event", "config:0-49"},      {"cpu", "mark", "config:8"},
    {"cpu", "split", "config:0-3,32-35"}, {"cpu", "thresh_cmp", "config1:0-17"},
    {"ibs_op", "cnt_ctl", "config:19"},   {NULL},
};

static const char *const names[][3] = {
    {"cpu", "mem-loads", "event=0x34340401e0"},
    {"cpu", "PM_LD_MISS_L1", "event=0x3e054"},
    {NULL},
};

static bool give(const char *const (*rows)[3], const char *pmu, size_t index, const char **name,
                 const char **text)
{
    for (; (*rows)[0]; rows++) {
        if (strcmp((*rows)[0], pmu) == 0 && index-- == 0) {
            *name = (*rows)[1];
            *text = (*rows)[2];
            return true;
        }
    }
    return false;
}

static bool give_pmu(const void *context, size_t index, const char **name, uint32_t *type)
{
    (void)context;
    *name = index == 0 ? "cpu" : "ibs_op";
    *type = index == 0 ? PERF_TYPE_RAW : IBS_OP_TYPE;
    return index < 2;
}

static bool give_format(const void *context, const char *pmu, size_t index, const char **name,
                        const char **bits)
{
    (void)context;
    return give(formats, pmu, index, name, bits);
}

static bool give_event(const void *context, const char *pmu, size_t index, const char **name,
                       const char **terms)
{
    (void)context;
    return give(names, pmu, index, name, terms);
}

static const struct event_catalog catalog = {NULL, give_pmu, give_format, give_event, NULL};
static struct event_list list;

static void parse(const char *text)
{
    ck_assert_msg(event_list_parse(&list, text, &catalog) == 0, "%s", failure());
}

static const struct {
    const char *text;
    uint32_t type;
    uint64_t config, config1;
} events[] = {
    {"CYCLES", PERF_TYPE_HARDWARE, 0, 0},
    {"l1-DCACHE-store-misses", PERF_TYPE_HW_CACHE, 0x10100, 0},
    {"rc00000000001001e", PERF_TYPE_RAW, 0xc00000000001001e, 0},
    {"r0x1e", PERF_TYPE_RAW, 0x1e, 0},
    {"pm_ld_miss_l1:u", PERF_TYPE_RAW, 0x3e054, 0},
    {"mem-loads/thresh_cmp=30/", PERF_TYPE_RAW, 0x34340401e0, 30},
    {"cpu/mem-loads/u", PERF_TYPE_RAW, 0x34340401e0, 0},
    {"cpu/mark,event=0x400e0/:u", PERF_TYPE_RAW, 0x401e0, 0},
    {" cpu/ event = 010 , config1=0xFF / ", PERF_TYPE_RAW, 10, 255},
    {"cpu/split=0xab/", PERF_TYPE_RAW, 0xa0000000b, 0},
    {"cpu/config=0xffffffffffffffff/", PERF_TYPE_RAW, UINT64_MAX, 0},
    {"cpu/r1e,mark=1/", PERF_TYPE_RAW, 0x11e, 0},
    {"cpu/instructions/", PERF_TYPE_HARDWARE, 1, 0},
    {"ibs_op//", IBS_OP_TYPE, 0, 0},
    {"ibs_op/cnt_ctl=1/p", IBS_OP_TYPE, 0x80000, 0},
};

TEST_EACH(an_event_gets_its_type_and_config, COUNT_OF(events))
{
    parse(events[_i].text);
    ck_assert_uint_eq(list.count, 1);
    ck_assert_uint_eq(list.events[0].attr.type, events[_i].type);
    ck_assert_uint_eq(list.events[0].attr.config, events[_i].config);
    ck_assert_uint_eq(list.events[0].attr.config1, events[_i].config1);
}

TEST(groups_keep_their_leader_name_and_text_across_options)
{
    parse("cycles:P");
    parse("hot{r1e:k, cpu/event=2,name='a, b',freq=99/}:SD,branches/period=1000/u");
    ck_assert_uint_eq(list.count, 4);
    static const char *const texts[] = {"cycles:P", "r1e:k", "a, b", "branches/period=1000/u"};
    static const size_t leaders[] = {0, 1, 1, 3};
    for (size_t i = 0; i < list.count; i++) {
        const struct parsed_event *event = &list.events[i];
        bool grouped = leaders[i] == 1;
        ck_assert_str_eq(event->text, texts[i]);
        ck_assert_uint_eq(event->leader, leaders[i]);
        ck_assert_pstr_eq(event->group_name, grouped ? "hot" : NULL);
        ck_assert_pstr_eq(event->group, grouped ? "hot{r1e:k,cpu/event=2,name='a, b',freq=99/}:SD" : NULL);
        ck_assert_int_eq(event->sample_read, grouped);
        ck_assert_int_eq(event->precise_maximum, i == 0);
        ck_assert_int_eq(event->attr.pinned, i == 1);
        ck_assert_int_eq(event->attr.freq, i == 2);
    }
    ck_assert_uint_eq(list.events[2].attr.sample_freq, 99);
    ck_assert_uint_eq(list.events[3].attr.sample_period, 1000);
    event_list_free(&list);
}

static const char *const refusals[][2] = {
    {"", "an event is missing"},
    {"cycles,", "an event is missing"},
    {"{}", "an event is missing"},
    {"cylces", "did you mean cycles?"},
    {"cylces:u", "did you mean cycles?"},
    {"cycles instructions", "no event 'cycles instructions'"},
    {"PM_LD_MIS_L1", "did you mean PM_LD_MISS_L1?"},
    {"L1-dcache-load-mises", "did you mean L1-dcache-load-misses?"},
    {"iTLB-stores", "no event 'iTLB-stores'"},
    {"r10000000000000000", "no event"},
    {"ibs_op", "as in ibs_op//"},
    {"ibs-op//", "did you mean ibs_op?"},
    {"cycles,page-faults", "page-faults is a software event"},
    {"sched:sched_switch", "tracepoints and breakpoints are not modelled"},
    {"mem:0x1000/8:w", "tracepoints and breakpoints are not modelled"},
    {"cycles:", "a modifier must follow"},
    {"cycles:x", "'x' are not modifiers"},
    {"cycles:G", "'G' is not modelled"},
    {"cycles:uu", "given twice"},
    {"{cycles:pp}:pp", "at most three"},
    {"{cycles,branches:D}", "only a whole group can be pinned"},
    {"{cycles", "closing '}'"},
    {"cycles}", "expected a comma"},
    {"{cycles}u", "expected a comma"},
    {"cycles:u{branches}", "a comma is missing"},
    {"{cycles,{branches}}", "cannot hold a group"},
    {"cpu/event=1", "closing '/'"},
    {"cpu/name='a/", "closing quote"},
    {"cpu'/event=1/", "quotes belong only"},
    {"cpu/evnet=1/", "did you mean event?"},
    {"cpu/event=1e/", "decimal or with 0x"},
    {"cpu/event=1,,mark/", "is empty"},
    {"cpu/event=1,event=2/", "given twice"},
    {"cpu/mark=2/", "the most is 0x1"},
    {"cpu/mem-loads,PM_LD_MISS_L1/", "names a second event"},
    {"cpu/mark,cycles/", "cannot be combined"},
    {"cycles/config=1/", "takes only period"},
    {"cycles/period=0/", "at least 1"},
    {"cycles/period/", "needs a value"},
    {"cycles/period=5,freq=5/", "not both"},
    {"cycles/name=/", "name needs a word"},
    {"cycles/call-graph=fp/", "'call-graph' is not supported"},
    {"branch\xe2\x80\x93misses", "pasted dash"},
};

TEST_EACH(a_bad_list_is_refused_with_its_cause_and_adds_nothing, COUNT_OF(refusals))
{
    parse("instructions");
    ck_assert_int_eq(event_list_parse(&list, refusals[_i][0], &catalog), -1);
    assert_contains(failure(), refusals[_i][1]);
    ck_assert_uint_eq(list.count, 1);
}

TEST(lists_have_limits)
{
    for (size_t i = 0; i < MAX_PARSED_EVENTS; i++)
        parse("r1");
    ck_assert_int_eq(event_list_parse(&list, "r1", &catalog), -1);
    assert_contains(failure(), "more than 256 events");
    char *text = format_text("%*s", MAX_EVENT_LIST_LENGTH + 1, "r1");
    ck_assert_int_eq(event_list_parse(&list, text, &catalog), -1);
    assert_contains(failure(), "16384 characters");
    free(text);
}

// perf prints the attr of a list's first event before it tries to open it, so this needs no PMU.
static const char *const lists_for_perf[] = {
    "idle-cycles-backend:k",  "branches:hI",
    "ref-cycles:ukD",         "branch-misses:ppp",
    "L1-icache-load-misses",  "l1d-write-miss:u",
    "LLC-prefetches",         "Data-TLB-misses",
    "btb-load-misses",        "node-store-refs",
    "r1340000001c040",        "instructions/period=77/kh",
    "{cache-misses:k,r1}:up", "{cache-references,r1}:hD",
    "{r2:p,r1}:pp",
};

static uint64_t field_from_perf(const char *dump, const char *name)
{
    char *label = format_text("\n  %s ", name);
    const char *line = strstr(dump, label);
    uint64_t value = line ? strtoull(line + strlen(label), NULL, 0) : 0;
    free(label);
    return value;
}

TEST_EACH(attributes_equal_those_of_stock_perf, COUNT_OF(lists_for_perf))
{
    const char *dump =
        shell_ok("perf stat -vv -e '%s' true 2>&1 | awk '/^perf_event_attr/ { n++ } n == 1'; true",
                 lists_for_perf[_i]);
    assert_contains(dump, "perf_event_attr");
    parse(lists_for_perf[_i]);
    const struct perf_event_attr *attr = &list.events[0].attr;
    ck_assert_uint_eq(attr->type, field_from_perf(dump, "type"));
    ck_assert_uint_eq(attr->config, field_from_perf(dump, "config"));
    ck_assert_uint_eq(attr->exclude_user, field_from_perf(dump, "exclude_user"));
    ck_assert_uint_eq(attr->exclude_kernel, field_from_perf(dump, "exclude_kernel"));
    ck_assert_uint_eq(attr->exclude_hv, field_from_perf(dump, "exclude_hv"));
    ck_assert_uint_eq(attr->exclude_idle, field_from_perf(dump, "exclude_idle"));
    ck_assert_uint_eq(attr->precise_ip, field_from_perf(dump, "precise_ip"));
    ck_assert_uint_eq(attr->pinned, field_from_perf(dump, "pinned"));
}
