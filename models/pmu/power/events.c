#include "models/pmu/power/events.h"

#include "models/pmu/power/event_tables/selection.h"
#include "models/pmu/power/event_tables/tables.h"

enum {
    PMC4 = 4,
    PMC_INSTRUCTIONS = 5,
    PMC_CYCLES = 6,
};

static const struct generation {
    const struct event_table *table;
    const struct event_selection *selection;
} generations[PMU_AMD_IBS] = {
    [PMU_PPC970] = {&ppc970_events, &ppc970_selection},
    [PMU_POWER5_PLUS] = {&power5_plus_events, &power5_plus_selection},
    [PMU_POWER6] = {&power6_events, &power6_selection},
    [PMU_POWER7] = {&power7_events, &power7_selection},
    [PMU_POWER7_PLUS] = {&power7_events, &power7_selection},
    [PMU_POWER8] = {&power8_events, &power8_selection},
    [PMU_POWER9] = {&power9_events, &power9_selection},
    [PMU_POWER10] = {&power10_events, &power10_selection},
};

const struct power_event *power_events(enum pmu_generation generation, size_t *count)
{
    *count = generation < PMU_AMD_IBS ? generations[generation].table->count : 0;
    return *count ? generations[generation].table->events : NULL;
}

static uint64_t base_code(const struct event_selection *selection, uint64_t code)
{
    return selection->base_code ? selection->base_code(code) : code;
}

static const struct power_event *find_code(const struct generation *generation, uint64_t code)
{
    const struct event_table *table = generation->table;
    for (size_t i = 0; i < table->count; i++)
        if (base_code(generation->selection, table->events[i].code) == code)
            return &table->events[i];
    return NULL;
}

const struct power_event *power_event_by_code(enum pmu_generation generation, uint64_t code)
{
    if (generation >= PMU_AMD_IBS)
        return NULL;
    const struct event_selection *selection = generations[generation].selection;
    code = base_code(selection, code);
    const struct power_event *event = find_code(&generations[generation], code);
    uint64_t pmc = field_of(code, selection->code_counter);
    if (event || !selection->can_pin || pmc > selection->programmable_counters)
        return event;
    return find_code(&generations[generation], code - (pmc << selection->code_counter.shift));
}

static bool silenced_by_erratum(const struct chip_config *config, const struct power_selectors *selectors,
                                uint32_t pmc)
{
    if (config->errata.unusable_events && power9_selects_unusable_event(config->cpu.pvr, selectors, pmc))
        return true;
    return config->errata.cache_needs_pmc4 && power9_selects_cache_unit(selectors, pmc) &&
           !power9_selects_cache_unit(selectors, PMC4);
}

static enum signal fixed_signal(uint32_t pmc)
{
    if (pmc == PMC_INSTRUCTIONS)
        return SIGNAL_INSTRUCTION;
    return pmc == PMC_CYCLES ? SIGNAL_CYCLE : SIGNAL_NONE;
}

struct signal_choice power_decode_selectors(const struct chip_config *config,
                                            const struct power_selectors *selectors, uint32_t pmc)
{
    const struct event_table *table = generations[config->cpu.pmu].table;
    const struct event_selection *selection = generations[config->cpu.pmu].selection;
    if (pmc == 0 || pmc > selection->programmable_counters)
        return (struct signal_choice){.signal = fixed_signal(pmc)};
    if (selection->selector(selectors, pmc) == selection->selector_off ||
        silenced_by_erratum(config, selectors, pmc))
        return (struct signal_choice){.signal = SIGNAL_NONE};
    for (size_t i = 0; i < table->count; i++) {
        const struct power_event *event = &table->events[i];
        uint64_t own_pmc = field_of(event->code, selection->code_counter);
        if ((own_pmc == 0 || own_pmc == pmc) && selection->selects(selectors, pmc, event->code))
            return event->choice;
    }
    return (struct signal_choice){.signal = SIGNAL_UNMODELLED};
}
