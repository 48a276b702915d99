// How each generation's control registers choose the event of a counter. Counters are numbered from 1.
#pragma once

#include "models/pmu/power/events.h"

struct bit_field {
    uint8_t shift, width;
};

static inline uint64_t field_of(uint64_t value, struct bit_field field)
{
    return value >> field.shift & ((UINT64_C(1) << field.width) - 1);
}

// One of a row of like fields that runs down from `first`, `stride` bits apart.
static inline uint64_t nth_field_of(uint64_t value, struct bit_field first, uint64_t stride, uint64_t index)
{
    return field_of(value << (stride * index), first);
}

struct event_selection {
    uint64_t (*selector)(const struct power_selectors *selectors, uint32_t pmc);
    uint64_t selector_off;
    // Whether the counter counts the event with this code, which is one that may go on it.
    bool (*selects)(const struct power_selectors *selectors, uint32_t pmc, uint64_t code);
    uint32_t programmable_counters; // the two after four are fixed

    struct bit_field code_counter; // 0 in a code that may go on any counter
    bool can_pin;                  // such a code means the same with a counter filled in
    // Clears the bits of a code that do not choose what is counted; NULL if there are none.
    uint64_t (*base_code)(uint64_t code);
};

// Events reach these counters over a shared bus of four byte lanes.
extern const struct event_selection ppc970_selection, power5_plus_selection, power6_selection;

// Each of these counters has a unit field of its own.
extern const struct event_selection power7_selection, power8_selection, power9_selection, power10_selection;

// From POWER6 on, MMCR1's low word holds four selectors of eight bits.
uint64_t byte_selector(const struct power_selectors *selectors, uint32_t pmc);

// The POWER9 errata that keep a counter from counting.
bool power9_selects_unusable_event(uint64_t pvr, const struct power_selectors *selectors, uint32_t pmc);
bool power9_selects_cache_unit(const struct power_selectors *selectors, uint32_t pmc);
