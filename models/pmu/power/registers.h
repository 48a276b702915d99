// The PMU registers of 64-bit POWER. Bits count from the least significant.
#pragma once

#include "models/register_field.h"

enum {
    SPR_SIER2 = 752,
    SPR_SIER3 = 753,
    SPR_MMCR3 = 754,
    SPR_SIER = 784,
    SPR_MMCR2 = 785,
    SPR_MMCRA = 786,
    SPR_PMC1 = 787,
    SPR_MMCR0 = 795,
    SPR_SIAR = 796,
    SPR_SDAR = 797,
    SPR_MMCR1 = 798,
    SPR_BESCR = 806,
};

enum {
    BHRB_ENTRIES = 32
};

#define PMC_OVERFLOWED UINT64_C(0x80000000)

#define MMCR0_FC UINT64_C(0x80000000)    // freeze counters
#define MMCR0_FCS UINT64_C(0x40000000)   // ... in the kernel
#define MMCR0_FCP UINT64_C(0x20000000)   // ... in problem (user) state
#define MMCR0_FCM1 UINT64_C(0x10000000)  // ... while MSR[PMM] is set, which it never is
#define MMCR0_FCM0 UINT64_C(0x08000000)  // ... while it is clear
#define MMCR0_PMXE UINT64_C(0x04000000)  // the ISA's PMAE: an overflow may alert, and the BHRB records
#define MMCR0_FCECE UINT64_C(0x02000000) // an enabled overflow sets FC
#define MMCR0_BHRBA UINT64_C(0x00200000) // a program may use the BHRB
#define MMCR0_EBE UINT64_C(0x00100000)   // an alert becomes an event-based branch
#define MMCR0_PMC1CE UINT64_C(0x8000)
#define MMCR0_PMCJCE UINT64_C(0x4000)
#define MMCR0_PMCCEXT UINT64_C(0x200)
#define MMCR0_C56RUN UINT64_C(0x100)
#define MMCR0_PMAO UINT64_C(0x80) // an alert has occurred
#define MMCR0_FC14 UINT64_C(0x20)
#define MMCR0_FC56 UINT64_C(0x10)
#define MMCR0_FCWAIT UINT64_C(0x2)
#define MMCR0_FCHV UINT64_C(0x1)
#define MMCR0_970_SELECTORS UINT64_C(0x1f3e) // on the 970 these select the events of PMC1 and PMC2

// MMCR2 has nine bits for each counter, from the top.
enum {
    MMCR2_BITS_PER_COUNTER = 9,
    MMCR2_FCS_BIT = 63,
    MMCR2_FCP_BIT = 62,
    MMCR2_FCM0_BIT = 59,
    MMCR2_FCH_BIT = 57
};

#define MMCRA_SAMPLE_ENABLE UINT64_C(0x1)
#define MMCRA_BHRB_DISABLE UINT64_C(0x2000000000)
#define MMCRA_SDAR_ON_CACHE_MISS UINT64_C(0x40000000) // POWER6 and POWER7
#define MMCRA_SDAR_ON_ERAT_MISS UINT64_C(0x20000000)

#define BESCR_GE (UINT64_C(1) << 63)  // event-based branches are enabled
#define BESCR_PME (UINT64_C(1) << 32) // an alert may set PMEO
#define BESCR_PMEO UINT64_C(1)        // an alert has occurred

static const struct register_field MMCR0_PMCC = {18, 2}; // which registers a program may use
static const struct register_field MMCRA_SAMPLING_MODE = {1, 2};
static const struct register_field MMCRA_ELIGIBILITY = {4, 3};
static const struct register_field MMCRA_THRESHOLD_START_STOP = {8, 8};
static const struct register_field MMCRA_THRESHOLD_EVENT = {16, 3};
static const struct register_field MMCRA_LATENCY_EXPONENT = {27, 3};
static const struct register_field MMCRA_SLOT = {24, 3}; // POWER5+
static const struct register_field MMCRA_BRANCH_FILTER = {30, 2};
static const struct register_field MMCRA_SDAR_MODE = {42, 2};
static const struct register_field SIER_SOURCE = {1, 3};
static const struct register_field SIER_TYPE = {15, 3};
static const struct register_field SIER_SUB_SOURCE = {53, 3};
static const struct register_field SIER2_FINISH_CYCLES = {26, 11};
static const struct register_field SIER2_DISPATCH_CYCLES = {50, 11};
