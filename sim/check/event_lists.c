// Lists of events that differ from chip to chip, and what their names promise.
#include "models/power/events.h"
#include "models/stream.h"
#include "sim/check/scenarios.h"
#include "sim/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(signal) SIGNAL_BIT(SIGNAL_##signal)

// Where the chips' nearest events differ, any of them will do.
static const struct generic_event {
    const char *name;
    enum cpu_set cpus;
    uint64_t signals;
} generic_events[] = {
    {"cycles", ON_POWER, IS(CYCLE)},
    {"instructions", ON_POWER, IS(INSTRUCTION)},
    {"branches", ON_POWER, IS(BRANCH) | IS(CONDITIONAL_BRANCH)},
    {"branch-misses", ON_POWER, IS(MISPREDICT)},
    {"branch-loads", ON_POWER, IS(BRANCH)},
    {"branch-load-misses", ON_POWER, IS(MISPREDICT)},
    {"cache-references", ON_POWER, IS(LOAD)},
    {"cache-misses", ON_POWER, IS(LOAD_MISS)},
    {"stalled-cycles-frontend", ON_POWER7 | ON_POWER8 | ON_POWER9, IS(EMPTY)},
    {"stalled-cycles-backend", ON_POWER7 | ON_POWER8 | ON_POWER9, IS(STALL)},
    {"L1-dcache-loads", ON_POWER, IS(LOAD)},
    {"L1-dcache-load-misses", ON_POWER, IS(LOAD_MISS)},
    {"L1-dcache-stores", ON_PPC970 | ON_POWER5 | ON_POWER6, IS(STORE)},
    {"L1-dcache-store-misses", ON_POWER, IS(STORE_MISS)},
    {"L1-icache-loads", SINCE_POWER8, IS(FETCH)},
    {"L1-icache-load-misses", ON_POWER6 | ON_POWER7 | SINCE_POWER8, IS(L1I_MISS)},
    {"LLC-loads", ON_POWER6 | ON_POWER7 | ON_POWER8 | ON_POWER9, IS(LOAD_MISS) | IS(DATA_FROM_L3)},
    {"LLC-load-misses", ON_POWER7 | SINCE_POWER8, IS(DATA_L2_MISS) | IS(DATA_FROM_MEMORY)},
    {"LLC-stores", ON_POWER6 | ON_POWER7 | ON_POWER8, IS(STORE)},
    {"LLC-store-misses", ON_POWER6 | ON_POWER7 | ON_POWER8, IS(STORE_L2_MISS)},
    {"dTLB-load-misses", ON_POWER, IS(DTLB_MISS) | IS(DERAT_MISS)},
    {"iTLB-load-misses", ON_POWER, IS(ITLB_MISS) | IS(IERAT_MISS)},
    {0},
};

static const struct power_event *events_of(const struct config *config, size_t *count)
{
    return power_events((enum pmu_generation)config->chip.cpu.pmu, count);
}

// Only user state is counted, which keeps the events off POWER5+'s limited counters and their known fault.
static void append(char **list, const char *name)
{
    char *longer = format_text("%s%s%s:u", *list ? *list : "", *list ? "," : "", name);
    free(*list);
    *list = longer;
}

char *generic_events_of(const struct config *config)
{
    char *list = NULL;
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (event->cpus & cpu_set_of(config))
            append(&list, event->name);
    return list;
}

static char *list_modelled(const struct config *config, bool by_name)
{
    char *list = NULL;
    size_t count = 0;
    const struct power_event *events = events_of(config, &count);
    for (const struct power_event *event = events; event < events + count; event++) {
        // POWER9 takes these only beside an event that is not modelled.
        if (cpu_set_of(config) == ON_POWER9 && strncmp(event->name, "PM_L2_", strlen("PM_L2_")) == 0)
            continue;
        char code[sizeof "rffffffffffffffff"];
        snprintf(code, sizeof code, "r%" PRIx64, event->code);
        append(&list, by_name ? event->name : code);
    }
    return list;
}

char *modelled_codes_of(const struct config *config)
{
    return list_modelled(config, false);
}

char *modelled_names_of(const struct config *config)
{
    return list_modelled(config, true);
}

static char *name_of_marked(const struct config *config, enum signal signal)
{
    size_t count = 0;
    const struct power_event *events = events_of(config, &count);
    for (const struct power_event *event = events; event < events + count; event++)
        if (event->choice.marked && event->choice.signal == signal)
            return format_text("%s", event->name);
    return NULL;
}

char *marked_instructions_of(const struct config *config)
{
    return name_of_marked(config, SIGNAL_INSTRUCTION);
}

char *marked_loads_of(const struct config *config)
{
    return name_of_marked(config, SIGNAL_LOAD_MISS);
}

static bool is_named(const char *text, const char *name)
{
    size_t length = strcspn(text, ":/");
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

uint64_t signals_meant_by(const struct config *config, const char *name, bool *marked)
{
    *marked = false;
    if (!config_is_power(config))
        return 0;
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (is_named(name, event->name))
            return event->signals;
    size_t count = 0;
    const struct power_event *events = events_of(config, &count);
    uint64_t code = name[0] == 'r' ? strtoull(name + 1, NULL, 16) : 0;
    for (const struct power_event *event = events; event < events + count; event++) {
        if (is_named(name, event->name) || (code && event->code == code)) {
            *marked = event->choice.marked;
            return SIGNAL_BIT(event->choice.signal);
        }
    }
    return 0;
}
