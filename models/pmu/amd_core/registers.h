// The MSRs of AMD's core counters and last branch records. Bits count from the least significant.
#pragma once

#include "models/chip_config.h"
#include "models/pmu/amd_ibs/registers.h"

#include <stdbool.h>

enum {
    MSR_DEBUG_CTL = 0x1d9,
    MSR_LBR_SELECT = 0xc000010e,
    MSR_DEBUG_EXTN_CFG,
    MSR_GLOBAL_STATUS = 0xc0000300,
    MSR_GLOBAL_CTL,
    MSR_GLOBAL_STATUS_CLR,
    MSR_GLOBAL_STATUS_SET,
    MSR_PERF_CTL = 0xc0010200, // each counter has a pair of these two
    MSR_PERF_CTR,
    MSR_LBR_FROM = 0xc0010300, // and each record a pair of these, the newest first
    MSR_LBR_TO,
};

enum {
    CORE_COUNTERS = 6,
    CORE_COUNTER_BITS = 48,
    LBR_DEPTH = 16,
};

#define CORE_BIT(number) (UINT64_C(1) << (number))

#define PERF_CTL_EVENT UINT64_C(0xf0000ffff) // EventSelect, in two parts, and UnitMask
#define PERF_CTL_USER CORE_BIT(16)
#define PERF_CTL_OS CORE_BIT(17)
#define PERF_CTL_EDGE CORE_BIT(18)
#define PERF_CTL_INT CORE_BIT(20)
#define PERF_CTL_ENABLE CORE_BIT(22)
#define PERF_CTL_INVERT CORE_BIT(23)
#define PERF_CTL_COUNT_MASK UINT64_C(0xff000000)
#define PERF_CTL_GUEST_ONLY CORE_BIT(40)
#define PERF_CTL_HOST_ONLY CORE_BIT(41)
#define PERF_CTR_MASK (CORE_BIT(CORE_COUNTER_BITS) - 1)

#define GLOBAL_COUNTERS (CORE_BIT(CORE_COUNTERS) - 1)
#define GLOBAL_LBR_FROZEN CORE_BIT(58)

#define DEBUG_CTL_FREEZE_LBR CORE_BIT(11)
#define DEBUG_EXTN_LBR_ENABLE CORE_BIT(6)

// A bit of LbrSelect that is set keeps such branches out.
enum lbr_select {
    LBR_TO_KERNEL = 1 << 0,
    LBR_TO_USER = 1 << 1,
    LBR_CONDITIONAL = 1 << 2,
    LBR_RELATIVE_CALL = 1 << 3,
    LBR_INDIRECT_CALL = 1 << 4,
    LBR_RETURN = 1 << 5,
    LBR_INDIRECT_JUMP = 1 << 6,
    LBR_RELATIVE_JUMP = 1 << 7,
    LBR_FAR = 1 << 8,
    LBR_SELECT_MASK = (1 << 9) - 1,
};

#define LBR_FROM_ADDRESS (CORE_BIT(63) - 1)
#define LBR_FROM_MISPREDICTED CORE_BIT(63)
#define LBR_TO_ADDRESS (CORE_BIT(61) - 1)
#define LBR_TO_SPECULATIVE CORE_BIT(62)
#define LBR_TO_VALID CORE_BIT(63)

// The global control and the LBR came with Zen4, as did these additions to IBS.
static inline bool has_perfmon_v2(const struct chip_config *config)
{
    return (config->cpu.ibs_caps & IBS_CAPS_ZEN4) != 0;
}
