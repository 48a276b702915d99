// The bits of the core PMU's MSRs that act.
#include "models/control_bits.h"

#include "models/pmu/amd_core/registers.h"

#include <stddef.h>

static uint64_t acting_bits(const struct chip_config *config, uint32_t number, uint64_t value)
{
    (void)config;
    (void)value;
    if (number - MSR_PERF_CTL < 2 * CORE_COUNTERS)
        return number % 2 == MSR_PERF_CTR % 2
                   ? PERF_CTR_MASK
                   : PERF_CTL_EVENT | PERF_CTL_USER | PERF_CTL_OS | PERF_CTL_INT | PERF_CTL_ENABLE |
                         PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY;
    switch (number) {
    case MSR_DEBUG_CTL:
        return DEBUG_CTL_FREEZE_LBR;
    case MSR_LBR_SELECT:
        return LBR_SELECT_MASK;
    case MSR_DEBUG_EXTN_CFG:
        return DEBUG_EXTN_LBR_ENABLE;
    case MSR_GLOBAL_CTL:
        return GLOBAL_COUNTERS;
    case MSR_GLOBAL_STATUS:
        return 0; // it is only read
    case MSR_GLOBAL_STATUS_SET:
        return GLOBAL_COUNTERS | GLOBAL_LBR_FROZEN;
    default:
        return UINT64_MAX; // a record keeps every bit, and a status bit that is never set needs no clearing
    }
}

#define COUNTER_FIELDS(index)                                                                                \
    {MSR_PERF_CTL + 2 * (index), PERF_CTL_EDGE, "Edge"},                                                     \
        {MSR_PERF_CTL + 2 * (index), PERF_CTL_INVERT, "Inv"},                                                \
        {MSR_PERF_CTL + 2 * (index), PERF_CTL_COUNT_MASK, "CntMask"}

static const struct control_field *fields(const struct chip_config *config)
{
    static const struct control_field all[] = {
        COUNTER_FIELDS(0),
        COUNTER_FIELDS(1),
        COUNTER_FIELDS(2),
        COUNTER_FIELDS(3),
        COUNTER_FIELDS(4),
        COUNTER_FIELDS(5),
        {MSR_DEBUG_CTL, CORE_BIT(0), "LBR"},
        {MSR_DEBUG_CTL, CORE_BIT(1), "BTF"},
        {MSR_DEBUG_CTL, CORE_BIT(12), "FreezePerfmonOnPmi"},
        {MSR_LBR_SELECT, CORE_BIT(9), "CallStack"},
        {0, 0, NULL},
    };
    (void)config;
    return all;
}

const struct control_registers amd_core_control_registers = {MSR_DEBUG_CTL, MSR_LBR_TO + 2 * (LBR_DEPTH - 1),
                                                             acting_bits, fields};
