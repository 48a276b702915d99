// The bits of MMCR0 to MMCR3, MMCRA and BESCR that act, in each generation.
#include "models/control_bits.h"

#include "models/pmu/power/generation.h"

#include <stddef.h>

#define BITS(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

#define MMCRA_ONE_OP_PER_INSTRUCTION BITS(13, 13) // the 970's; the model marks whole instructions

enum {
    THRESHOLD_COUNTS_CYCLES = 1,
    // The start and end events of the driver's memory events, taken to mean issue and finish.
    POWER9_ISSUE_TO_FINISH = 0x34,
    POWER10_ISSUE_TO_FINISH = 0x35,
};

// The selectors, units, byte lanes and combine bits that event_tables/ decodes. Bit 46 adds instruction
// prefetches, of which the core has none.
static const uint64_t mmcr1_bits[PMU_AMD_IBS] = {
    [PMU_PPC970] = BITS(63, 62) | BITS(60, 59) | BITS(54, 53) | BITS(51, 44) | BITS(39, 2),
    [PMU_POWER5_PLUS] = BITS(63, 48) | BITS(35, 25) | BITS(23, 17) | BITS(15, 9) | BITS(7, 1),
    [PMU_POWER6] = BITS(63, 41) | BITS(35, 0),
    [PMU_POWER7] = BITS(63, 45) | BITS(35, 0),
    [PMU_POWER7_PLUS] = BITS(63, 45) | BITS(35, 0),
    [PMU_POWER8] = BITS(63, 48) | BITS(46, 46) | BITS(35, 0),
    [PMU_POWER9] = BITS(63, 48) | BITS(46, 46) | BITS(39, 0),
    [PMU_POWER10] = BITS(63, 48) | BITS(46, 46) | BITS(39, 0),
};

// MSR[PMM] is never set, and nothing is counted while the run latch is off: FCM1, FCWAIT and C56RUN have no
// cycle to act on.
static uint64_t mmcr0_bits(const struct power_generation *generation)
{
    uint64_t bits = MMCR0_FC | MMCR0_FCS | MMCR0_FCP | MMCR0_FCM1 | MMCR0_FCM0 | MMCR0_PMXE | MMCR0_FCECE |
                    MMCR0_PMC1CE | MMCR0_PMCJCE | MMCR0_PMAO | MMCR0_FCWAIT | MMCR0_FCHV;
    if (generation->has_isa207)
        bits |= MMCR0_BHRBA | MMCR0_EBE | field_mask(MMCR0_PMCC) | MMCR0_C56RUN | MMCR0_FC14 | MMCR0_FC56;
    return bits | (generation->has_isa31 ? MMCR0_PMCCEXT : 0);
}

static uint64_t mmcr2_bits(const struct power_generation *generation)
{
    uint64_t bits = generation->has_isa31 ? BITS(7, 3) : 0; // the L2 and L3 selector
    for (uint32_t index = 0; index < generation->counters; index++)
        bits |= BITS(MMCR2_FCS_BIT, MMCR2_FCH_BIT) >> (MMCR2_BITS_PER_COUNTER * index);
    return bits;
}

// Some of MMCRA's fields act with some values only.
static uint64_t isa207_mmcra_bits(const struct power_generation *generation, uint64_t value)
{
    uint64_t bits = field_mask(generation->latency_mantissa) | field_mask(MMCRA_LATENCY_EXPONENT) |
                    field_mask(generation->threshold) | field_mask(MMCRA_SDAR_MODE) |
                    (generation->has_isa31 ? MMCRA_BHRB_DISABLE : 0);
    bool marks = value & MMCRA_SAMPLE_ENABLE;
    uint64_t start_stop = field_get(value, MMCRA_THRESHOLD_START_STOP);
    if (!marks ||
        power_eligible_signals(field_get(value, MMCRA_SAMPLING_MODE), field_get(value, MMCRA_ELIGIBILITY)))
        bits |= field_mask(MMCRA_SAMPLING_MODE) | field_mask(MMCRA_ELIGIBILITY);
    if (!marks || start_stop == POWER9_ISSUE_TO_FINISH || start_stop == POWER10_ISSUE_TO_FINISH)
        bits |= field_mask(MMCRA_THRESHOLD_START_STOP);
    if (!marks || field_get(value, MMCRA_THRESHOLD_EVENT) == THRESHOLD_COUNTS_CYCLES)
        bits |= field_mask(MMCRA_THRESHOLD_EVENT);
    if (field_get(value, MMCRA_BRANCH_FILTER) < generation->branch_filters)
        bits |= field_mask(MMCRA_BRANCH_FILTER);
    return bits;
}

static uint64_t mmcra_bits(const struct power_generation *generation, uint64_t value)
{
    const struct sampled_bits *status = &generation->sampled;
    if (generation->has_isa207)
        return MMCRA_SAMPLE_ENABLE | isa207_mmcra_bits(generation, value);
    return MMCRA_SAMPLE_ENABLE | status->problem_state | status->hypervisor | status->siar_valid |
           status->sdar_valid | (generation->has_slot_field ? field_mask(MMCRA_SLOT) : 0) |
           (generation->sdar_rule == SDAR_BY_MMCRA_BITS ? MMCRA_SDAR_ON_CACHE_MISS | MMCRA_SDAR_ON_ERAT_MISS
                                                        : 0);
}

static uint64_t acting_bits(const struct chip_config *config, uint32_t number, uint64_t value)
{
    const struct power_generation *generation = power_generation_of((enum pmu_generation)config->cpu.pmu);
    bool is_970 = config->cpu.pmu == PMU_PPC970;
    switch (number) {
    case SPR_MMCR0:
        return mmcr0_bits(generation) | (is_970 ? MMCR0_970_SELECTORS : 0);
    case SPR_MMCR1:
        return mmcr1_bits[config->cpu.pmu];
    case SPR_MMCR2:
        return mmcr2_bits(generation);
    case SPR_MMCR3:
        return BITS(63, 4);
    case SPR_MMCRA:
        return mmcra_bits(generation, value) | (is_970 ? MMCRA_ONE_OP_PER_INSTRUCTION : 0);
    case SPR_BESCR:
        return BESCR_GE | BESCR_PME | BESCR_PMEO;
    default:
        return UINT64_MAX; // counters and sampled values
    }
}

static const struct control_field *fields(const struct chip_config *config)
{
    enum {
        ISA207_FIELDS = 8
    };
    // Those that the older chips lack come first.
    static const struct control_field all[] = {
        {SPR_MMCR1, BITS(47, 47), "DC_QUAL"},
        {SPR_MMCR1, BITS(45, 45), "RADIX_SCOPE_QUAL"},
        {SPR_MMCR1, BITS(43, 36), "FAB_MATCH"},
        {SPR_MMCRA, BITS(6, 4) | BITS(2, 1), "SAMP_ELIG, SAMP_MODE"},
        {SPR_MMCRA, BITS(15, 8), "THR_CTL"},
        {SPR_MMCRA, BITS(18, 16), "THR_SEL"},
        {SPR_MMCRA, BITS(31, 30), "IFM"},
        {SPR_MMCRA, MMCRA_BHRB_DISABLE, "BHRB_DISABLE"},
        [ISA207_FIELDS] = {SPR_MMCR0, BITS(24, 23), "TBSEL"},
        {SPR_MMCR0, BITS(22, 22), "TBEE"},
        {SPR_MMCR0, MMCR0_BHRBA, "BHRBA"},
        {SPR_MMCR0, MMCR0_EBE, "EBE"},
        {SPR_MMCR0, BITS(19, 18), "PMCC"},
        {SPR_MMCR0, BITS(13, 13), "TRIGGER"},
        {SPR_MMCR0, BITS(12, 12), "FCPC"},
        {SPR_MMCR0, BITS(11, 11), "PMAO_SYNC"},
        {SPR_MMCR0, MMCR0_PMCCEXT, "PMCCEXT"},
        {SPR_MMCR0, MMCR0_C56RUN, "C56RUN"},
        {SPR_MMCR0, BITS(6, 6), "SHRFC"},
        {SPR_MMCR0, MMCR0_FC14, "FC14"},
        {SPR_MMCR0, MMCR0_FC56, "FC56"},
        {SPR_MMCR0, BITS(3, 3), "FCTI"},
        {SPR_MMCR0, BITS(2, 2), "FCTA"},
        {0, 0, NULL},
    };
    return power_generation_of((enum pmu_generation)config->cpu.pmu)->has_isa207 ? all : all + ISA207_FIELDS;
}

const struct control_registers power_control_registers = {SPR_SIER2, SPR_BESCR, acting_bits, fields};
