// Events go by name or code into the real driver, and must come out of its registers as their own signal.
#include "models/pmu/power/events.h"
#include "sim/config/config.h"
#include "sim/perf/event_syntax.h"
#include "tests/sim/driver/bench.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MMCR3 = 754,
    SAMPLING_ENABLED = 1,
    MOST_COUNTERS = 8,
    RANDOM_SETS = 2000,
    // POWER9 takes no L2 event without one on PMC4.
    POWER9_L2_ON_PMC4 = 0x46080,
    POWER9_L2_UNIT = 6,
};

static struct config config;
static struct bench *bench;
static const struct power_event *table;
static size_t table_size;

static struct driver_event *running[MOST_COUNTERS + 1];
static size_t running_count;

// The first CPUs are the POWER ones, in the order of their generations.
static void boot(int32_t generation)
{
    ck_assert_int_eq(config_load(&config, config_cpus[generation], NULL, 0), 0);
    ck_assert_uint_eq(config.chip.cpu.pmu, generation);
    bench = bench_boot(.pvr = (uint32_t)config.chip.cpu.pvr);
    table = power_events(generation, &table_size);
}

// Returns NULL if the driver refuses. Check's assertions are too slow for these loops.
static struct driver_event *start_in(struct perf_event_attr attr, struct driver_event *leader)
{
    struct driver_event *event = NULL;
    bench->accesses[0] = '\0';
    if (driver_event_create(bench->driver, &attr, sizeof attr, leader, bench->task, bench, &event) != 0)
        return NULL;
    driver_event_set(bench->driver, event, DRIVER_FIELD_STATE, DRIVER_STATE_ACTIVE);
    if (driver_event_call(bench->driver, event, DRIVER_EVENT_ADD, DRIVER_FLAG_START) != 0) {
        driver_event_destroy(bench->driver, event);
        return NULL;
    }
    running[running_count++] = event;
    return event;
}

static struct driver_event *start_code(uint64_t code, bool user_only)
{
    struct driver_event *leader = NULL;
    if (config.chip.cpu.pmu == PMU_POWER9 && (code >> 12 & 0xf) == POWER9_L2_UNIT &&
        (code >> 16 & 0xf) != POWER9_L2_ON_PMC4 >> 16)
        leader = start_in(ATTR(.type = PERF_TYPE_RAW, .config = POWER9_L2_ON_PMC4), NULL);
    return start_in(
        ATTR(.type = PERF_TYPE_RAW, .config = code, .exclude_kernel = user_only, .exclude_hv = user_only),
        leader);
}

static void stop_all(void)
{
    while (running_count > 0) {
        struct driver_event *event = running[--running_count];
        driver_event_call(bench->driver, event, DRIVER_EVENT_DEL, 0);
        driver_event_destroy(bench->driver, event);
    }
}

static struct signal_choice counted_by(struct driver_event *event)
{
    const uint64_t *registers = bench->registers;
    struct power_selectors selectors = {registers[MMCR0], registers[MMCR1], registers[MMCR2],
                                        registers[MMCR3]};
    uint64_t pmc = driver_event_get(bench->driver, event, DRIVER_FIELD_COUNTER);
    return power_decode_selectors(&config.chip, &selectors, (uint32_t)pmc);
}

static void assert_counts(struct driver_event *event, uint64_t code, struct signal_choice expected)
{
    struct signal_choice choice = counted_by(event);
    if (choice.signal != expected.signal || choice.marked != expected.marked)
        ck_abort_msg("%s: %#" PRIx64 " gave signal %d, not %d, with MMCR1 %#" PRIx64, config.name, code,
                     choice.signal, expected.signal, bench->registers[MMCR1]);
}

// Starts as many of the events as the driver takes, and returns how many.
static size_t check_together(const size_t *rows, size_t count, bool user_only)
{
    struct driver_event *events[MOST_COUNTERS];
    size_t taken = 0;
    bench->log[0] = '\0';
    for (size_t i = 0; i < count; i++)
        events[i] = start_code(table[rows[i]].code, user_only);
    // The POWER5+ driver's constraints let two events have PMC5, or two PMC6. It then programs nothing.
    bool gave_up = config.chip.cpu.pmu == PMU_POWER5_PLUS && strstr(bench->log, "compute_mmcr failed");
    for (size_t i = 0; i < count && !gave_up; i++) {
        if (events[i]) {
            assert_counts(events[i], table[rows[i]].code, table[rows[i]].choice);
            taken++;
        }
    }
    stop_all();
    return taken;
}

TEST_EACH(every_modelled_event_counts_alone_and_turns_marking_on_if_it_is_marked, PMU_AMD_IBS)
{
    boot(_i);
    for (size_t i = 0; i < table_size; i++) {
        struct driver_event *event = start_code(table[i].code, false);
        ck_assert_msg(event, "%s refused %s", config.name, table[i].name);
        assert_counts(event, table[i].code, table[i].choice);
        ck_assert_msg((bench->registers[MMCRA] & SAMPLING_ENABLED) == table[i].choice.marked, "%s: %s",
                      config.name, table[i].name);
        stop_all();
    }
}

TEST_EACH(every_modelled_event_counts_beside_every_other, PMU_AMD_IBS)
{
    boot(_i);
    size_t pairs = 0;
    for (size_t first = 0; first < table_size; first++)
        for (size_t second = 0; second < table_size; second++)
            pairs += check_together((size_t[]){first, second}, 2, false) == 2;
    ck_assert_uint_gt(pairs, table_size * table_size / 2);
}

TEST_EACH(events_keep_their_signals_on_a_full_pmu, PMU_AMD_IBS)
{
    boot(_i);
    uint16_t state[3] = {1, 2, 3};
    size_t most = 0;
    for (size_t set = 0; set < RANDOM_SETS; set++) {
        size_t rows[MOST_COUNTERS];
        for (size_t i = 0; i < MOST_COUNTERS; i++)
            rows[i] = (size_t)nrand48(state) % table_size;
        size_t taken = check_together(rows, MOST_COUNTERS, set % 2 != 0);
        most = taken > most ? taken : most;
    }
    ck_assert_uint_ge(most, _i == PMU_PPC970 ? 7 : 5);
}

static void check_tree_event(const char *name, uint64_t code)
{
    for (size_t i = 0; i < table_size; i++)
        if (strcasecmp(table[i].name, name) == 0 && table[i].code != code)
            ck_abort_msg("%s: the tree has %#" PRIx64 " for %s", config.name, code, name);
    const struct power_event *modelled = power_event_by_code(config.chip.cpu.pmu, code);
    struct driver_event *event = start_code(code, false);
    if (event && (code & 0xff) != 0)
        assert_counts(event, code,
                      modelled ? modelled->choice : (struct signal_choice){SIGNAL_UNMODELLED, false});
    stop_all();
}

TEST_EACH(the_trees_events_have_our_codes_and_the_rest_decode_as_unmodelled, PMU_AMD_IBS - PMU_POWER7)
{
    boot(PMU_POWER7 + _i);
    size_t named_count = 0;
    const struct driver_named_event *named = driver_named_events(bench->driver, &named_count);
    for (size_t i = 0; i < named_count; i++)
        check_tree_event(named[i].name, named[i].code);
    size_t count = 0;
    const struct driver_attribute *attributes = driver_attributes(bench->driver, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(attributes[i].group, "events") == 0)
            check_tree_event(attributes[i].name, strtoull(strchr(attributes[i].text, '=') + 1, NULL, 0));
    ck_assert_uint_gt(named_count + count, 400);
}

static struct perf_event_attr parse(const char *text)
{
    struct event_list list = {0};
    ck_assert_msg(event_list_parse_for_driver(&list, text, bench->driver, &config) == 0, "%s", failure());
    struct perf_event_attr attr = list.events[0].attr;
    event_list_free(&list);
    return attr;
}

static const struct {
    const char *name;
    enum signal signal;
    enum pmu_generation first, last;
} generic_events[] = {
    {"cycles", SIGNAL_CYCLE, PMU_PPC970, PMU_POWER10},
    {"instructions:u", SIGNAL_INSTRUCTION, PMU_PPC970, PMU_POWER10},
    {"branches", SIGNAL_BRANCH, PMU_PPC970, PMU_POWER5_PLUS},
    {"branches", SIGNAL_CONDITIONAL_BRANCH, PMU_POWER6, PMU_POWER6},
    {"branches", SIGNAL_BRANCH, PMU_POWER7, PMU_POWER10},
    {"branch-loads", SIGNAL_BRANCH, PMU_PPC970, PMU_POWER10},
    {"branch-misses", SIGNAL_MISPREDICT, PMU_PPC970, PMU_PPC970},
    {"branch-misses", SIGNAL_WRONG_DIRECTION, PMU_POWER5_PLUS, PMU_POWER5_PLUS},
    {"branch-misses", SIGNAL_MISPREDICT, PMU_POWER6, PMU_POWER10},
    {"branch-load-misses", SIGNAL_MISPREDICT, PMU_PPC970, PMU_PPC970},
    {"branch-load-misses", SIGNAL_WRONG_DIRECTION, PMU_POWER5_PLUS, PMU_POWER5_PLUS},
    {"branch-load-misses", SIGNAL_MISPREDICT, PMU_POWER6, PMU_POWER10},
    {"cache-references", SIGNAL_LOAD, PMU_PPC970, PMU_POWER10},
    {"cache-misses", SIGNAL_LOAD_MISS, PMU_PPC970, PMU_POWER10},
    {"stalled-cycles-frontend", SIGNAL_EMPTY, PMU_POWER7, PMU_POWER9},
    {"stalled-cycles-backend", SIGNAL_STALL, PMU_POWER7, PMU_POWER9},
    {"L1-dcache-loads", SIGNAL_LOAD, PMU_PPC970, PMU_POWER10},
    {"L1-dcache-load-misses", SIGNAL_LOAD_MISS, PMU_PPC970, PMU_POWER10},
    {"L1-dcache-stores", SIGNAL_STORE, PMU_PPC970, PMU_POWER6},
    {"L1-dcache-store-misses", SIGNAL_STORE_MISS, PMU_PPC970, PMU_POWER10},
    {"L1-dcache-prefetches", SIGNAL_UNMODELLED, PMU_PPC970, PMU_POWER10},
    {"L1-icache-loads", SIGNAL_FETCH, PMU_POWER8, PMU_POWER10},
    {"L1-icache-load-misses", SIGNAL_L1I_MISS, PMU_POWER6, PMU_POWER10},
    {"LLC-loads", SIGNAL_LOAD_MISS, PMU_POWER6, PMU_POWER7_PLUS},
    {"LLC-loads", SIGNAL_DATA_FROM_L3, PMU_POWER8, PMU_POWER9},
    {"LLC-load-misses", SIGNAL_DATA_L2_MISS, PMU_POWER7, PMU_POWER7_PLUS},
    {"LLC-load-misses", SIGNAL_DATA_FROM_MEMORY, PMU_POWER8, PMU_POWER10},
    {"LLC-stores", SIGNAL_STORE, PMU_POWER6, PMU_POWER8},
    {"LLC-store-misses", SIGNAL_STORE_L2_MISS, PMU_POWER6, PMU_POWER8},
    {"dTLB-load-misses", SIGNAL_DTLB_MISS, PMU_PPC970, PMU_POWER5_PLUS},
    {"dTLB-load-misses", SIGNAL_DTLB_MISS, PMU_POWER7, PMU_POWER10},
    {"iTLB-load-misses", SIGNAL_ITLB_MISS, PMU_PPC970, PMU_POWER5_PLUS},
    {"iTLB-load-misses", SIGNAL_ITLB_MISS, PMU_POWER7, PMU_POWER10},
    {"mem_access", SIGNAL_INSTRUCTION, PMU_POWER8, PMU_POWER8},
    {"cpu/mem-loads/", SIGNAL_INSTRUCTION, PMU_POWER9, PMU_POWER10},
    {"mem-stores", SIGNAL_INSTRUCTION, PMU_POWER9, PMU_POWER10},
    {"cpu/event=0x1e/", SIGNAL_CYCLE, PMU_POWER6, PMU_POWER10},
    {"pm_data_from_l2", SIGNAL_DATA_FROM_L2, PMU_PPC970, PMU_POWER10},
    {"PM_FLUSH", SIGNAL_UNMODELLED, PMU_POWER7, PMU_POWER10},
};

TEST_EACH(names_lead_to_the_signals_that_they_promise, PMU_AMD_IBS)
{
    boot(_i);
    for (int32_t i = 0; i < COUNT_OF(generic_events); i++) {
        if (config.chip.cpu.pmu < generic_events[i].first || config.chip.cpu.pmu > generic_events[i].last)
            continue;
        struct driver_event *event = start_in(parse(generic_events[i].name), NULL);
        ck_assert_msg(event && counted_by(event).signal == generic_events[i].signal, "%s: %s", config.name,
                      generic_events[i].name);
        stop_all();
    }
}

TEST(ibs_terms_come_from_the_drivers_formats)
{
    ck_assert_int_eq(config_load(&config, "zen4", NULL, 0), 0);
    bench = bench_boot(.family = 0x19, .model = 0x11, .ibs_capabilities = 0xbff);
    ck_assert_uint_eq(parse("ibs_op/cnt_ctl=1,l3missonly/").config, 1U << 19 | 1U << 16);
    ck_assert_uint_eq(parse("ibs_fetch/rand_en=1/").config, UINT64_C(1) << 57);
    ck_assert_uint_ne(parse("ibs_op//").type, parse("ibs_fetch//").type);
}
