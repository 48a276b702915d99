// Event selection from POWER7 on. MMCR1 gives each counter a unit, a selector and a way to combine signals.
//
// The L1 qualifier (MMCR1 bits 47:46) adds data or instruction prefetches to the reload events. The core
// gives no signal for the former, and has none of the latter. POWER10's radix scope (bit 45) narrows
// table-walk events, none of which is modelled.
#include "models/pmu/power/event_tables/selection.h"

#define BITS(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

#define CODE_MARKED BITS(8, 8)
#define CODE_INSTRUCTION_QUALIFIER BITS(20, 20)
#define CODE_DATA_QUALIFIER BITS(21, 21)
#define CODE_POWER8_USES_QUALIFIER BITS(22, 22)
#define CODE_CACHE_OPTIONS BITS(23, 22) // on POWER10, the SDAR mode
#define CODE_SAMPLING BITS(28, 24)
#define CODE_THRESHOLD BITS(39, 29)
#define CODE_THRESHOLD_COMPARE BITS(49, 40) // before POWER10
#define CODE_POWER9_SDAR_MODE BITS(51, 50)
#define CODE_POWER10_RADIX_SCOPE BITS(9, 9)
#define CODE_EBB_AND_BHRB BITS(63, 60)
#define CODE_OPTIONS                                                                                         \
    (CODE_MARKED | CODE_INSTRUCTION_QUALIFIER | CODE_CACHE_OPTIONS | CODE_SAMPLING | CODE_THRESHOLD |        \
     CODE_EBB_AND_BHRB)

enum {
    UNIT_L2 = 6,
    UNIT_LAST_L3 = 9,
    UNIT_DATA_RELOAD = 0xc,
};

static const struct bit_field code_select = {0, 8};
static const struct bit_field code_unit = {12, 4};
static const struct bit_field code_counter = {16, 4};
static const struct bit_field code_power7_l2_select = {8, 3};
static const struct bit_field code_power10_l2_l3_select = {40, 5};
static const struct bit_field code_power10_source = {45, 15};

// Those that a counter has to itself are given for PMC1.
static const struct bit_field mmcr1_select = {24, 8};
static const struct bit_field mmcr1_unit = {60, 4};
static const struct bit_field mmcr1_power7_l2_select = {45, 3};
static const struct bit_field mmcr1_data_qualifier = {47, 1};
static const struct bit_field mmcr2_l2_l3_select = {3, 5};
static const struct bit_field mmcr3_source = {49, 15};

static const struct combine_field {
    struct bit_field code, mmcr1;
} one_bit_combine = {{11, 1}, {35, 1}}, two_bit_combine = {{10, 2}, {38, 2}};

static uint64_t counter_field(uint64_t value, struct bit_field first, uint32_t pmc)
{
    return nth_field_of(value, first, first.width, pmc - 1);
}

uint64_t byte_selector(const struct power_selectors *selectors, uint32_t pmc)
{
    return counter_field(selectors->mmcr1, mmcr1_select, pmc);
}

static bool mmcr1_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code,
                          const struct combine_field *combine)
{
    return byte_selector(selectors, pmc) == field_of(code, code_select) &&
           counter_field(selectors->mmcr1, mmcr1_unit, pmc) == field_of(code, code_unit) &&
           counter_field(selectors->mmcr1, combine->mmcr1, pmc) == field_of(code, combine->code);
}

static bool power7_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    return mmcr1_selects(selectors, pmc, code, &one_bit_combine) &&
           (field_of(code, code_unit) != UNIT_L2 ||
            field_of(selectors->mmcr1, mmcr1_power7_l2_select) == field_of(code, code_power7_l2_select));
}

static bool adds_prefetches(const struct power_selectors *selectors, uint64_t code)
{
    return field_of(code, code_unit) == UNIT_DATA_RELOAD && field_of(selectors->mmcr1, mmcr1_data_qualifier);
}

static bool power8_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    return mmcr1_selects(selectors, pmc, code, &one_bit_combine) && !adds_prefetches(selectors, code);
}

static bool power9_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    return mmcr1_selects(selectors, pmc, code, &two_bit_combine) && !adds_prefetches(selectors, code);
}

static bool power10_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    return power9_selects(selectors, pmc, code) &&
           counter_field(selectors->mmcr3, mmcr3_source, pmc) == field_of(code, code_power10_source) &&
           (field_of(code, code_unit) != UNIT_L2 ||
            field_of(selectors->mmcr2, mmcr2_l2_l3_select) == field_of(code, code_power10_l2_l3_select));
}

static uint64_t power8_base_code(uint64_t code)
{
    uint64_t unused = code & CODE_POWER8_USES_QUALIFIER ? 0 : CODE_DATA_QUALIFIER;
    return code & ~(CODE_OPTIONS | CODE_THRESHOLD_COMPARE | unused);
}

static uint64_t power9_base_code(uint64_t code)
{
    return code & ~(CODE_OPTIONS | CODE_THRESHOLD_COMPARE | CODE_POWER9_SDAR_MODE);
}

static uint64_t power10_base_code(uint64_t code)
{
    return code & ~(CODE_OPTIONS | CODE_POWER10_RADIX_SCOPE);
}

#define FOUR_COUNTERS                                                                                        \
    .selector = byte_selector, .programmable_counters = 4, .code_counter = {16, 4}, .can_pin = true

const struct event_selection power7_selection = {FOUR_COUNTERS, .selects = power7_selects};
const struct event_selection power8_selection = {FOUR_COUNTERS, .selects = power8_selects,
                                                 .base_code = power8_base_code};
const struct event_selection power9_selection = {FOUR_COUNTERS, .selects = power9_selects,
                                                 .base_code = power9_base_code};
const struct event_selection power10_selection = {FOUR_COUNTERS, .selects = power10_selects,
                                                  .base_code = power10_base_code};

// ---- POWER9's errata

enum {
    PVR_REVISION = 0xf0f,
    REVISION_DD2_1 = 0x201,
    REVISION_DD2_2 = 0x202,
};

// The codes that Linux refuses on each revision. 0 ends a list.
static const uint32_t unusable_on_dd2_1[] = {0x10134, 0x1f056, 0x100f4, 0x20112, 0x2d024, 0x3405e,
                                             0x3e15c, 0x3f056, 0x3006c, 0x4e014, 0x4003c, 0};
static const uint32_t unusable_on_dd2_2[] = {0x1c058, 0x1c05a, 0x1c05c, 0x1d15c, 0x2c056, 0x2c05a,
                                             0x2d152, 0x2d156, 0x2d15e, 0x3c056, 0x3d152, 0x3d156,
                                             0x4003c, 0x4c056, 0x4c05a, 0x4c15e, 0};

static bool power9_selects_one_of(const uint32_t *codes, const struct power_selectors *selectors,
                                  uint32_t pmc)
{
    for (; *codes; codes++)
        if (field_of(*codes, code_counter) == pmc && power9_selects(selectors, pmc, *codes))
            return true;
    return false;
}

// Switched on for any other revision, the erratum takes in both lists.
bool power9_selects_unusable_event(uint64_t pvr, const struct power_selectors *selectors, uint32_t pmc)
{
    uint64_t revision = pvr & PVR_REVISION;
    return (revision != REVISION_DD2_2 && power9_selects_one_of(unusable_on_dd2_1, selectors, pmc)) ||
           (revision != REVISION_DD2_1 && power9_selects_one_of(unusable_on_dd2_2, selectors, pmc));
}

// The unit field alone decides: stopping a counter clears only its selector.
bool power9_selects_cache_unit(const struct power_selectors *selectors, uint32_t pmc)
{
    uint64_t unit = counter_field(selectors->mmcr1, mmcr1_unit, pmc);
    return unit >= UNIT_L2 && unit <= UNIT_LAST_L3;
}
