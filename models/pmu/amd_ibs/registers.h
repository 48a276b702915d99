// The IBS MSRs. Bits count from the least significant.
#pragma once

#include "models/register_field.h"

enum {
    MSR_IBS_FETCH_CTL = 0xc0011030,
    MSR_IBS_FETCH_LINEAR,
    MSR_IBS_FETCH_PHYSICAL,
    MSR_IBS_OP_CTL,
    MSR_IBS_OP_RIP,
    MSR_IBS_OP_DATA,
    MSR_IBS_OP_DATA2,
    MSR_IBS_OP_DATA3,
    MSR_IBS_DATA_LINEAR,
    MSR_IBS_DATA_PHYSICAL,
    MSR_IBS_CONTROL,
    MSR_IBS_BRANCH_TARGET,
    MSR_IBS_FETCH_EXTENSION,
};

#define IBS_BIT(number) (UINT64_C(1) << (number))

#define IBS_CAPS_LONG_OP_PERIOD IBS_BIT(6)
#define IBS_CAPS_ZEN4 IBS_BIT(11)
#define IBS_CAPS_LOAD_LATENCY IBS_BIT(12)
#define IBS_CAPS_DATA_PAGE_SIZE IBS_BIT(19)

#define IBS_CONTROL_LVT_VALID IBS_BIT(8)

// Limits and the fetch count are in units of this.
enum {
    IBS_PERIOD_UNIT = 16
};

static const struct register_field IBS_LIMIT = {0, 16};

static const struct register_field FETCH_COUNT = {16, 16};
static const struct register_field FETCH_LATENCY = {32, 16};
static const struct register_field FETCH_PAGE_SIZE = {53, 2};
static const struct register_field FETCH_REFILL_LATENCY = {0, 16}; // in the extension
#define FETCH_ENABLE IBS_BIT(48)
#define FETCH_VALID IBS_BIT(49)
#define FETCH_COMPLETED IBS_BIT(50)
#define FETCH_CACHE_MISS IBS_BIT(51)
#define FETCH_PHYSICAL_VALID IBS_BIT(52)
#define FETCH_L1_TLB_MISS IBS_BIT(55)
#define FETCH_L2_TLB_MISS IBS_BIT(56)
#define FETCH_RANDOMISE IBS_BIT(57)
#define FETCH_L2_MISS IBS_BIT(58)
#define FETCH_L3_MISS_ONLY IBS_BIT(59)
#define FETCH_OP_CACHE_MISS IBS_BIT(60)
#define FETCH_L3_MISS IBS_BIT(61)

static const struct register_field OP_LIMIT_HIGH = {20, 7}; // in place: not in units of 16
static const struct register_field OP_COUNT = {32, 27};
static const struct register_field OP_LATENCY_THRESHOLD = {59, 4}; // in units of 128 cycles, less one
#define OP_L3_MISS_ONLY IBS_BIT(16)
#define OP_ENABLE IBS_BIT(17)
#define OP_VALID IBS_BIT(18)
#define OP_COUNT_OPS IBS_BIT(19)
#define OP_LATENCY_FILTER IBS_BIT(63)

static const struct register_field DATA_FINISH_TO_RETIRE = {0, 16};
static const struct register_field DATA_TAG_TO_RETIRE = {16, 16};
#define DATA_RETURN IBS_BIT(34)
#define DATA_TAKEN IBS_BIT(35)
#define DATA_MISPREDICTED IBS_BIT(36)
#define DATA_BRANCH IBS_BIT(37)
#define DATA_RIP_INVALID IBS_BIT(38)
#define DATA_FUSED IBS_BIT(39)
#define DATA_MICROCODED IBS_BIT(40)

static const struct register_field DATA2_SOURCE = {0, 3};
#define DATA2_OWNED IBS_BIT(5)

static const struct register_field DATA3_PAGE_SIZE = {4, 2}; // Zen5, in place of the four TLB_HIT bits
static const struct register_field DATA3_WIDTH = {22, 4};
static const struct register_field DATA3_OPEN_REQUESTS = {26, 6};
static const struct register_field DATA3_MISS_LATENCY = {32, 16};
static const struct register_field DATA3_REFILL_LATENCY = {48, 16};
#define DATA3_LOAD IBS_BIT(0)
#define DATA3_STORE IBS_BIT(1)
#define DATA3_L1_TLB_MISS IBS_BIT(2)
#define DATA3_L2_TLB_MISS IBS_BIT(3)
#define DATA3_L1_TLB_HIT_2M IBS_BIT(4)
#define DATA3_L1_TLB_HIT_1G IBS_BIT(5)
#define DATA3_L2_TLB_HIT_2M IBS_BIT(6)
#define DATA3_CACHE_MISS IBS_BIT(7)
#define DATA3_MISALIGNED IBS_BIT(8)
#define DATA3_LOCKED IBS_BIT(15)
#define DATA3_NO_NEW_REQUEST IBS_BIT(16)
#define DATA3_LINEAR_VALID IBS_BIT(17)
#define DATA3_PHYSICAL_VALID IBS_BIT(18)
#define DATA3_L2_TLB_HIT_1G IBS_BIT(19)
#define DATA3_L2_MISS IBS_BIT(20)
#define DATA3_PREFETCH IBS_BIT(21)
