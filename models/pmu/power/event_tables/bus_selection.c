// Event selection on the 970, POWER5+ and POWER6. Multiplexers in MMCR1 put one unit's signals on each byte
// lane of a bus, and a counter's selector picks a direct event, one bit of a lane, or a function of a lane.
#include "models/pmu/power/event_tables/selection.h"

enum {
    LANES = 4,
    UPPER_LANES = 2, // this bit of a lane's number
};

// What feeds a lane on the 970 and POWER5+.
enum lane_source {
    FROM_TTM0,
    FROM_TTM1,
    FROM_LSU0,
    FROM_LSU1,
};

// Half of the counters see the even lanes, and half the odd ones.
static uint64_t lane_parity(uint32_t pmc)
{
    return (pmc - 1) >> 1 & 1;
}

// ---- 970

enum ppc970_unit {
    PPC970_NO_UNIT,
    PPC970_FPU,
    PPC970_VPU,
    PPC970_ISU,
    PPC970_IFU,
    PPC970_IDU,
    PPC970_STS,
    PPC970_LSU0,
    PPC970_LSU1_UPPER,
    PPC970_LSU1_LOWER,
};

enum {
    PPC970_SELECT_SUM = 0,
    PPC970_SELECT_OFF = 8,
    PPC970_SELECT_ANY_COUNTER = 8, // with a direct event's number
    PPC970_SELECT_BUS = 0x10,      // with a bit's number
    PPC970_SELECT_UPPER_LANE = 8,
};

static const struct {
    struct bit_field code_select, code_lane, code_unit, code_counter;
    struct bit_field mmcr0_select, mmcr1_select, ttm0, ttm1, lane_source, lsu1_lower;
    uint8_t upper_sum_bits[8];
    enum ppc970_unit ttm0_units[4], ttm1_units[4];
} ppc970 = {
    .code_select = {0, 4},
    .code_lane = {4, 2},
    .code_unit = {8, 4},
    .code_counter = {12, 4},
    .mmcr0_select = {8, 5},
    .mmcr1_select = {27, 5},
    .ttm0 = {62, 2},
    .ttm1 = {59, 2},
    .lane_source = {50, 2},
    .lsu1_lower = {56, 1}, // only lanes 2 and 3 have theirs
    .upper_sum_bits = {39, 38, 33, 32, 36, 37, 34, 35},
    .ttm0_units = {PPC970_FPU, PPC970_ISU, PPC970_IFU, PPC970_VPU},
    .ttm1_units = {PPC970_IDU, PPC970_NO_UNIT, PPC970_ISU, PPC970_STS},
};

static uint64_t ppc970_selector(const struct power_selectors *selectors, uint32_t pmc)
{
    return pmc <= 2 ? nth_field_of(selectors->mmcr0, ppc970.mmcr0_select, 7, pmc - 1)
                    : nth_field_of(selectors->mmcr1, ppc970.mmcr1_select, 5, pmc - 3);
}

static enum ppc970_unit ppc970_unit_on_lane(uint64_t mmcr1, uint64_t lane)
{
    switch (nth_field_of(mmcr1, ppc970.lane_source, 2, lane)) {
    case FROM_TTM0:
        return ppc970.ttm0_units[field_of(mmcr1, ppc970.ttm0)];
    case FROM_TTM1:
        return ppc970.ttm1_units[field_of(mmcr1, ppc970.ttm1)];
    case FROM_LSU0:
        return PPC970_LSU0;
    default:
        return (lane & UPPER_LANES) && nth_field_of(mmcr1, ppc970.lsu1_lower, 1, lane) ? PPC970_LSU1_LOWER
                                                                                       : PPC970_LSU1_UPPER;
    }
}

static bool ppc970_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    uint64_t select = field_of(code, ppc970.code_select);
    uint64_t lane = field_of(code, ppc970.code_lane);
    uint64_t unit = field_of(code, ppc970.code_unit);
    bool upper = (lane & UPPER_LANES) != 0;
    if (field_of(code, ppc970.code_counter)) {
        bool sums_upper = (selectors->mmcr1 >> ppc970.upper_sum_bits[pmc - 1] & 1) != 0;
        if (select == PPC970_SELECT_SUM && sums_upper != upper)
            return false;
    } else if (unit == PPC970_NO_UNIT) {
        select |= PPC970_SELECT_ANY_COUNTER;
    } else if ((lane & 1) == lane_parity(pmc)) {
        select |= PPC970_SELECT_BUS | (upper ? PPC970_SELECT_UPPER_LANE : 0);
    } else {
        return false;
    }
    return select == ppc970_selector(selectors, pmc) &&
           (unit == PPC970_NO_UNIT || unit == ppc970_unit_on_lane(selectors->mmcr1, lane));
}

const struct event_selection ppc970_selection = {
    .selector = ppc970_selector,
    .selector_off = PPC970_SELECT_OFF,
    .selects = ppc970_selects,
    .programmable_counters = 8,
    .code_counter = {12, 4},
};

// ---- POWER5+

enum {
    POWER5_ISU0 = 1,
    POWER5_FIRST_TTM1_UNIT = 4,
    POWER5_ISU0_ON_TTM1 = 6,
    POWER5_LSU0 = 8,
    POWER5_LSU1 = 12,

    POWER5_SELECT_SUM_A = 0x08,
    POWER5_SELECT_SUM_B = 0x10,
    POWER5_SELECT_SUM_C = 0x28,
    POWER5_SELECT_BUS = 0x40,
    POWER5_SELECT_BUS_MASK = 0x58,
    POWER5_SELECT_OTHER_PARITY = 0x10,
};

static const struct {
    struct bit_field code_select, code_uses_bus, code_byte, code_unit;
    struct bit_field select, ttm0, ttm1, lane_source, lsu1_lower, upper_sum;
} power5 = {
    .code_select = {0, 7},
    .code_uses_bus = {7, 1},
    .code_byte = {12, 3}, // bytes 4 to 7 are the lower word of LSU1
    .code_unit = {16, 4},
    .select = {25, 7},
    .ttm0 = {62, 2},
    .ttm1 = {60, 2},
    .lane_source = {54, 2},
    .lsu1_lower = {59, 1},
    .upper_sum = {35, 1},
};

static uint64_t power5_selector(const struct power_selectors *selectors, uint32_t pmc)
{
    return nth_field_of(selectors->mmcr1, power5.select, 8, pmc - 1);
}

static bool power5_lane_carries(uint64_t mmcr1, uint64_t unit, uint64_t byte)
{
    uint64_t lane = byte % LANES;
    uint64_t ttm1_unit = POWER5_FIRST_TTM1_UNIT + field_of(mmcr1, power5.ttm1);
    switch (nth_field_of(mmcr1, power5.lane_source, 2, lane)) {
    case FROM_TTM0:
        return unit == field_of(mmcr1, power5.ttm0);
    case FROM_TTM1:
        return unit == (ttm1_unit == POWER5_ISU0_ON_TTM1 ? POWER5_ISU0 : ttm1_unit);
    case FROM_LSU0:
        return unit == POWER5_LSU0;
    default:
        return unit == POWER5_LSU1 && byte / LANES == nth_field_of(mmcr1, power5.lsu1_lower, 1, lane);
    }
}

static bool power5_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    uint64_t select = field_of(code, power5.code_select);
    uint64_t byte = field_of(code, power5.code_byte);
    if ((select & POWER5_SELECT_BUS_MASK) == POWER5_SELECT_BUS && (byte & 1) != lane_parity(pmc))
        select |= POWER5_SELECT_OTHER_PARITY;
    if (select != power5_selector(selectors, pmc))
        return false;
    if (!field_of(code, power5.code_uses_bus))
        return true;
    bool sum =
        select == POWER5_SELECT_SUM_A || select == POWER5_SELECT_SUM_B || select == POWER5_SELECT_SUM_C;
    if (sum && nth_field_of(selectors->mmcr1, power5.upper_sum, 1, pmc - 1) != (byte & UPPER_LANES) >> 1)
        return false;
    return power5_lane_carries(selectors->mmcr1, field_of(code, power5.code_unit), byte);
}

const struct event_selection power5_plus_selection = {
    .selector = power5_selector,
    .selects = power5_selects,
    .programmable_counters = 4,
    .code_counter = {20, 4},
    .can_pin = true,
};

// ---- POWER6

enum {
    POWER6_NEST = 5,

    POWER6_SELECT_FIRST_SUM = 0x30,
    POWER6_SELECT_LAST_SUM = 0x3d,
    POWER6_SELECT_BUS = 0x80,
    POWER6_SELECT_BUS_MASK = 0x90,
    POWER6_SELECT_OTHER_PARITY = 0x20,
};

static const struct {
    struct bit_field code_select, code_subunit, code_lane, code_lookahead, code_unit;
    struct bit_field lane_unit, nest_subunit, lookahead, upper_sum;
} power6 = {
    .code_select = {0, 8},
    .code_subunit = {8, 3},
    .code_lane = {12, 2},
    .code_lookahead = {14, 1},
    .code_unit = {16, 4},
    .lane_unit = {60, 4},
    .nest_subunit = {45, 3},
    .lookahead = {44, 1},
    .upper_sum = {35, 1},
};

static bool power6_selects(const struct power_selectors *selectors, uint32_t pmc, uint64_t code)
{
    uint64_t mmcr1 = selectors->mmcr1;
    uint64_t select = field_of(code, power6.code_select);
    uint64_t subunit = field_of(code, power6.code_subunit);
    uint64_t lane = field_of(code, power6.code_lane);
    uint64_t unit = field_of(code, power6.code_unit);
    bool uses_bus = (unit | lane | subunit) != 0;
    if (uses_bus && lane_parity(pmc) && (select & POWER6_SELECT_BUS_MASK) == POWER6_SELECT_BUS)
        select ^= POWER6_SELECT_OTHER_PARITY;
    if (select != byte_selector(selectors, pmc) ||
        nth_field_of(mmcr1, power6.lookahead, 1, pmc - 1) != field_of(code, power6.code_lookahead))
        return false;
    if (!uses_bus)
        return true;
    bool sum = select >= POWER6_SELECT_FIRST_SUM && select <= POWER6_SELECT_LAST_SUM;
    if (sum && nth_field_of(mmcr1, power6.upper_sum, 1, pmc - 1) != (lane & UPPER_LANES) >> 1)
        return false;
    return unit == nth_field_of(mmcr1, power6.lane_unit, 4, lane) &&
           (unit != POWER6_NEST || subunit == field_of(mmcr1, power6.nest_subunit));
}

const struct event_selection power6_selection = {
    .selector = byte_selector,
    .selects = power6_selects,
    .programmable_counters = 4,
    .code_counter = {20, 4},
    .can_pin = true,
};
