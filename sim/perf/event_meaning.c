#include "sim/perf/event_meaning.h"

#include "models/power/events.h"
#include "models/power/generation.h"
#include "sim/error.h"

#include <inttypes.h>
#include <string.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE(cache, operation, result)                                                                      \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |              \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

// What each generic event means, unless the next table says otherwise.
static const struct generic_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    enum signal signal;
} generic_events[] = {
    {"cycles", HARDWARE(CPU_CYCLES), SIGNAL_CYCLE},
    {"instructions", HARDWARE(INSTRUCTIONS), SIGNAL_INSTRUCTION},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), SIGNAL_BRANCH},
    {"branch-misses", HARDWARE(BRANCH_MISSES), SIGNAL_MISPREDICT},
    {"cache-references", HARDWARE(CACHE_REFERENCES), SIGNAL_LOAD_MISS},
    {"cache-misses", HARDWARE(CACHE_MISSES), SIGNAL_DATA_L2_MISS},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), SIGNAL_EMPTY},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), SIGNAL_STALL},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), SIGNAL_LOAD},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), SIGNAL_LOAD_MISS},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS), SIGNAL_STORE},
    {"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS), SIGNAL_STORE_MISS},
    {"L1-icache-loads", CACHE(L1I, READ, ACCESS), SIGNAL_FETCH},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS), SIGNAL_L1I_MISS},
    {"LLC-loads", CACHE(LL, READ, ACCESS), SIGNAL_DATA_L2_MISS},
    {"LLC-load-misses", CACHE(LL, READ, MISS), SIGNAL_DATA_FROM_MEMORY},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS), SIGNAL_DTLB_MISS},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS), SIGNAL_ITLB_MISS},
    {"branch-loads", CACHE(BPU, READ, ACCESS), SIGNAL_BRANCH},
    {"branch-load-misses", CACHE(BPU, READ, MISS), SIGNAL_MISPREDICT},
};

enum {
    ON_POWER = (1 << PMU_AMD_IBS) - 1,
    LAST_LEVEL_IS_L2 = (1 << PMU_POWER8) - 1,
    LAST_LEVEL_IS_L3 = ON_POWER & ~LAST_LEVEL_IS_L2,
};

struct chip_meaning {
    uint32_t generations; // a bit for each
    uint32_t type;
    uint64_t config;
    enum signal signal;
};

// perf leaves it to each architecture which cache these are about. On POWER the plain names mean the L1, and
// the LLC is the L2 until POWER8, whose L3 sees no stores but the L2's.
static const struct chip_meaning chip_meanings[] = {
    {ON_POWER, HARDWARE(CACHE_REFERENCES), SIGNAL_LOAD},
    {ON_POWER, HARDWARE(CACHE_MISSES), SIGNAL_LOAD_MISS},
    {LAST_LEVEL_IS_L2, CACHE(LL, READ, ACCESS), SIGNAL_LOAD_MISS},
    {LAST_LEVEL_IS_L2, CACHE(LL, READ, MISS), SIGNAL_DATA_L2_MISS},
    {LAST_LEVEL_IS_L3, CACHE(LL, READ, ACCESS), SIGNAL_DATA_FROM_L3},
    {ON_POWER, CACHE(LL, WRITE, ACCESS), SIGNAL_STORE},
    {ON_POWER, CACHE(LL, WRITE, MISS), SIGNAL_STORE_L2_MISS},
    {0},
};

// Where Linux's own driver counts something else, and what.
static const struct chip_meaning stock_choices[] = {
    {1 << PMU_POWER6, HARDWARE(BRANCH_INSTRUCTIONS), SIGNAL_CONDITIONAL_BRANCH},
    {1 << PMU_POWER6, CACHE(DTLB, READ, MISS), SIGNAL_DERAT_MISS},
    {1 << PMU_POWER6, CACHE(ITLB, READ, MISS), SIGNAL_IERAT_MISS},
    {1 << PMU_POWER10, CACHE(LL, READ, ACCESS), SIGNAL_DATA_FROM_L2},
    {0},
};

// Fields of a raw code on POWER8 and later.
static const struct register_field CODE_SAMPLING_MODE = {24, 2};
static const struct register_field CODE_ELIGIBILITY = {26, 3};
static const struct register_field CODE_THRESHOLD_EVENT = {29, 3};
static const struct register_field CODE_THRESHOLD_START_STOP = {32, 8};

enum {
    THRESHOLD_COUNTS_CYCLES = 1,
    // What the driver's mem-loads and mem-stores use; both are taken to mean from issue to finish.
    POWER9_MEMORY_START_STOP = 0x34,
    POWER10_MEMORY_START_STOP = 0x35,
    IBS_COUNT_OPS_BIT = 19,
    AMD_RETIRED_OPS = 0xc1, // with :p, Linux samples this raw event by IBS
};

const char *generic_event_name(size_t index)
{
    return index < sizeof generic_events / sizeof generic_events[0] ? generic_events[index].name : NULL;
}

static enum pmu_generation generation_of(const struct perf_core *core)
{
    return (enum pmu_generation)core->config->chip.cpu.pmu;
}

static enum signal find_in(const struct chip_meaning *rows, enum pmu_generation generation,
                           const struct perf_event_attr *attr)
{
    for (const struct chip_meaning *row = rows; row->generations; row++)
        if (row->generations >> generation & 1 && row->type == attr->type && row->config == attr->config)
            return row->signal;
    return SIGNAL_UNMODELLED;
}

static enum signal generic_signal(enum pmu_generation generation, const struct perf_event_attr *attr)
{
    enum signal signal = find_in(chip_meanings, generation, attr);
    for (size_t index = 0; signal == SIGNAL_UNMODELLED && generic_event_name(index); index++)
        if (generic_events[index].type == attr->type && generic_events[index].config == attr->config)
            signal = generic_events[index].signal;
    return signal;
}

static int32_t check_sampling_fields(uint64_t code, bool uses_latency)
{
    uint32_t mode = (uint32_t)field_get(code, CODE_SAMPLING_MODE);
    uint32_t eligibility = (uint32_t)field_get(code, CODE_ELIGIBILITY);
    uint64_t start_stop = field_get(code, CODE_THRESHOLD_START_STOP);
    if (!power_eligible_signals(mode, eligibility))
        return fail("has sampling mode %" PRIu32 " with eligibility %" PRIu32 ", which is not modelled", mode,
                    eligibility);
    if (uses_latency &&
        (field_get(code, CODE_THRESHOLD_EVENT) > THRESHOLD_COUNTS_CYCLES ||
         (start_stop && start_stop != POWER9_MEMORY_START_STOP && start_stop != POWER10_MEMORY_START_STOP)))
        return fail(
            "has a threshold that is not modelled; only cycles from issue to finish are (thresh_sel=1, "
            "thresh_start=3, and thresh_stop=4 or 5)");
    return 0;
}

// Marked instructions, where only loads may be marked, are marked loads.
static struct signal_choice choice_of_code(enum pmu_generation generation, const struct power_event *known,
                                           uint64_t code)
{
    struct signal_choice choice = known->choice;
    if (!choice.marked || choice.signal != SIGNAL_INSTRUCTION || !power_generation_of(generation)->has_isa207)
        return choice;
    uint64_t eligible = power_eligible_signals((uint32_t)field_get(code, CODE_SAMPLING_MODE),
                                               (uint32_t)field_get(code, CODE_ELIGIBILITY));
    if (__builtin_popcountll(eligible) == 1)
        choice.signal = (enum signal)__builtin_ctzll(eligible);
    return choice;
}

static int32_t code_meaning(const struct perf_core *core, const struct perf_event *event, uint64_t code,
                            struct signal_choice *choice)
{
    const struct power_event *known = power_event_by_code(generation_of(core), code);
    if (!known)
        return fail("(code 0x%" PRIx64 ") is not modelled on %s", code, core->config->name);
    *choice = choice_of_code(generation_of(core), known, code);
    if (!choice->marked || !power_generation_of(generation_of(core))->has_isa207)
        return 0;
    return check_sampling_fields(code, choice->signal == SIGNAL_THRESHOLD_MET ||
                                           (event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE));
}

static uint64_t code_of(const struct perf_core *core, const struct perf_event *event)
{
    return driver_event_get(core->driver, event->hardware, DRIVER_FIELD_CODE);
}

static struct event_meaning ibs_meaning(const struct perf_core *core, const struct perf_event_attr *asked)
{
    size_t count = 0;
    const struct driver_pmu *pmus = driver_pmus(core->driver, &count);
    for (size_t index = 0; index < count; index++)
        if (pmus[index].type == asked->type && strcmp(pmus[index].name, "ibs_fetch") == 0)
            return (struct event_meaning){{SIGNAL_FETCH, false}, UNIT_IBS_FETCH};
    bool ops = asked->type >= PERF_TYPE_MAX
                   ? asked->config >> IBS_COUNT_OPS_BIT & 1
                   : asked->type == PERF_TYPE_RAW && asked->config == AMD_RETIRED_OPS;
    return (struct event_meaning){{ops ? SIGNAL_OP : SIGNAL_CYCLE, false}, UNIT_IBS_OP};
}

int32_t event_meaning(const struct perf_core *core, const struct perf_event_attr *asked,
                      const struct perf_event *event, struct event_meaning *meaning)
{
    *meaning = (struct event_meaning){{generic_signal(generation_of(core), asked), false}, UNIT_COUNTERS};
    if (event->hardware && !config_is_power(core->config)) {
        *meaning = ibs_meaning(core, asked);
        return 0;
    }
    if (event->hardware && asked->type == PERF_TYPE_RAW &&
        code_meaning(core, event, asked->config, &meaning->choice))
        return -1;
    // The model could give no value for a code that it does not know.
    struct signal_choice drivers;
    if (event->hardware && code_meaning(core, event, code_of(core, event), &drivers))
        return -1;
    return meaning->choice.signal == SIGNAL_UNMODELLED ? fail("is not modelled on %s", core->config->name)
                                                       : 0;
}

struct driver_choice event_driver_choice(const struct perf_core *core, const struct perf_event *event,
                                         struct signal_choice asked)
{
    if (!event->hardware || !config_is_power(core->config))
        return (struct driver_choice){0};
    enum pmu_generation generation = generation_of(core);
    uint64_t code = code_of(core, event);
    const struct power_event *known = power_event_by_code(generation, code);
    if (!known)
        return (struct driver_choice){
            true, false, code, SIGNAL_UNMODELLED, "unknown", "Nothing that is modelled"};
    struct signal_choice choice = choice_of_code(generation, known, code);
    return (struct driver_choice){
        .differs = choice.signal != asked.signal || choice.marked != asked.marked,
        .as_stock = !choice.marked && choice.signal == find_in(stock_choices, generation, &event->attr),
        .code = code,
        .signal = choice.signal,
        .name = known->name,
        .meaning = known->meaning,
    };
}

char *driver_choice_describe(const struct driver_choice *choice)
{
    return format_text("the driver counts another event than was asked for%s: code 0x%" PRIx64
                       ", which is %s (%.*s)",
                       choice->as_stock ? ", as it does in stock Linux" : "", choice->code, choice->name,
                       (int)strcspn(choice->meaning, ";"), choice->meaning);
}
