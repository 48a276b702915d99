// The bits of the IBS MSRs that act, by the chip's capabilities.
#include "models/control_bits.h"

#include "models/pmu/amd_ibs/registers.h"

#include <stddef.h>

static uint64_t with_capability(const struct chip_config *config, uint64_t capability, uint64_t bits)
{
    return config->cpu.ibs_caps & capability ? bits : 0;
}

static uint64_t acting_bits(const struct chip_config *config, uint32_t number, uint64_t value)
{
    (void)value;
    switch (number) {
    case MSR_IBS_FETCH_CTL:
        return FETCH_L2_MISS | (FETCH_L2_MISS - 1) |
               with_capability(config, IBS_CAPS_ZEN4,
                               FETCH_L3_MISS_ONLY | FETCH_OP_CACHE_MISS | FETCH_L3_MISS);
    case MSR_IBS_OP_CTL:
        return field_mask(IBS_LIMIT) | OP_ENABLE | OP_VALID | OP_COUNT_OPS | field_mask(OP_COUNT) |
               with_capability(config, IBS_CAPS_LONG_OP_PERIOD, field_mask(OP_LIMIT_HIGH)) |
               with_capability(config, IBS_CAPS_ZEN4, OP_L3_MISS_ONLY) |
               with_capability(config, IBS_CAPS_LOAD_LATENCY,
                               OP_LATENCY_FILTER | field_mask(OP_LATENCY_THRESHOLD));
    case MSR_IBS_CONTROL:
        return IBS_CONTROL_LVT_VALID;
    default:
        return 0; // only a sample writes the others
    }
}

static const struct control_field *fields(const struct chip_config *config)
{
    static const struct control_field all[] = {
        {MSR_IBS_FETCH_CTL, FETCH_L3_MISS_ONLY, "L3MissOnly"},
        {MSR_IBS_OP_CTL, OP_L3_MISS_ONLY, "L3MissOnly"},
        {MSR_IBS_OP_CTL, UINT64_C(0x7f) << 20, "MaxCntExt"},
        {MSR_IBS_OP_CTL, UINT64_C(0xf) << 59, "LdLatThrsh"},
        {MSR_IBS_OP_CTL, OP_LATENCY_FILTER, "LdLatEn"},
        {MSR_IBS_CONTROL, 0xf, "LvtOffset"},
        {0, 0, NULL},
    };
    (void)config;
    return all;
}

const struct control_registers ibs_control_registers = {MSR_IBS_FETCH_CTL, MSR_IBS_FETCH_EXTENSION,
                                                        acting_bits, fields};
