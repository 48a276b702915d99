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

static const struct generic_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    enum signal signal;
    bool on_every_chip; // so a driver that picks another code for it is wrong
} generic_events[] = {
    {"cycles", HARDWARE(CPU_CYCLES), SIGNAL_CYCLE, true},
    {"instructions", HARDWARE(INSTRUCTIONS), SIGNAL_INSTRUCTION, true},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), SIGNAL_BRANCH, false},
    {"branch-misses", HARDWARE(BRANCH_MISSES), SIGNAL_MISPREDICT, false},
    {"cache-references", HARDWARE(CACHE_REFERENCES), SIGNAL_LOAD_MISS, false}, // on AMD, of the L2
    {"cache-misses", HARDWARE(CACHE_MISSES), SIGNAL_DATA_L2_MISS, false},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), SIGNAL_EMPTY, false},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), SIGNAL_STALL, false},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), SIGNAL_LOAD, false},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), SIGNAL_LOAD_MISS, false},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS), SIGNAL_STORE, false},
    {"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS), SIGNAL_STORE_MISS, false},
    {"L1-icache-loads", CACHE(L1I, READ, ACCESS), SIGNAL_FETCH, false},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS), SIGNAL_L1I_MISS, false},
    {"LLC-loads", CACHE(LL, READ, ACCESS), SIGNAL_DATA_L2_MISS, false},
    {"LLC-load-misses", CACHE(LL, READ, MISS), SIGNAL_DATA_FROM_MEMORY, false},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS), SIGNAL_DTLB_MISS, false},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS), SIGNAL_ITLB_MISS, false},
    {"branch-loads", CACHE(BPU, READ, ACCESS), SIGNAL_BRANCH, false},
    {"branch-load-misses", CACHE(BPU, READ, MISS), SIGNAL_MISPREDICT, false},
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
};

const char *generic_event_name(size_t index)
{
    return index < sizeof generic_events / sizeof generic_events[0] ? generic_events[index].name : NULL;
}

static const struct generic_event *find_generic(const struct perf_event_attr *attr)
{
    for (size_t index = 0; generic_event_name(index); index++)
        if (generic_events[index].type == attr->type && generic_events[index].config == attr->config)
            return &generic_events[index];
    return NULL;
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

static int32_t power_meaning(const struct perf_core *core, const struct perf_event *event,
                             struct signal_choice *choice)
{
    enum pmu_generation generation = (enum pmu_generation)core->config->chip.cpu.pmu;
    uint64_t code = driver_event_get(core->driver, event->hardware, DRIVER_FIELD_CODE);
    const struct power_event *known = power_event_by_code(generation, code);
    if (!known)
        return fail("(code 0x%" PRIx64 ") is not modelled on %s", code, core->config->name);
    *choice = known->choice;
    if (!choice->marked || !power_generation_of(generation)->has_isa207)
        return 0;
    return check_sampling_fields(code, choice->signal == SIGNAL_THRESHOLD_MET ||
                                           (event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE));
}

int32_t event_meaning(const struct perf_core *core, const struct perf_event *event,
                      struct event_meaning *meaning)
{
    const struct generic_event *generic = find_generic(&event->attr);
    *meaning = (struct event_meaning){{SIGNAL_UNMODELLED, false}, UNIT_COUNTERS};
    if (generic && (generic->on_every_chip || !event->hardware)) {
        meaning->choice.signal = generic->signal;
        return 0;
    }
    if (!event->hardware)
        return fail("is not modelled on %s", core->config->name);
    if (config_is_power(core->config))
        return power_meaning(core, event, &meaning->choice);
    size_t count = 0;
    if (strcmp(driver_pmus(core->driver, &count)[event->pmu].name, "ibs_fetch") == 0)
        *meaning = (struct event_meaning){{SIGNAL_FETCH, false}, UNIT_IBS_FETCH};
    else
        *meaning = (struct event_meaning){
            {event->attr.config >> IBS_COUNT_OPS_BIT & 1 ? SIGNAL_OP : SIGNAL_CYCLE, false}, UNIT_IBS_OP};
    return 0;
}
