// How the PMUs of the POWER generations differ, apart from their events.
#pragma once

#include "models/chip_config.h"
#include "models/pmu/power/registers.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Masks in SIER where there is one, otherwise in MMCRA. 0 if the chip lacks the bit.
struct sampled_bits {
    uint64_t problem_state, hypervisor, siar_valid, sdar_valid;
};

enum sdar_rule {
    SDAR_ON_LOAD_MISS, // assumed
    SDAR_BY_MMCRA_BITS,
    SDAR_BY_MMCRA_MODE,
};

struct power_generation {
    uint32_t counters;
    bool limited_pmc56;      // read-only, never frozen, never interrupting
    bool marks_only;         // SIAR is not updated for unmarked events
    bool has_slot_field;     // a marked SIAR names the group, and MMCRA the place in it
    bool has_isa207;         // SIER, MMCR2, FC56, sampling modes and the BHRB
    bool has_isa31;          // MMCR3, SIER2, SIER3; the BHRB can be turned off and holds user addresses only
    uint32_t branch_filters; // how many values of MMCRA's filter field mean something
    enum sdar_rule sdar_rule;
    struct sampled_bits sampled;
    struct register_field latency_mantissa, threshold; // in MMCRA
};

const struct power_generation *power_generation_of(enum pmu_generation generation);

// The signals that make an instruction eligible for a tag, or 0 if the choice is not modelled.
uint64_t power_eligible_signals(uint32_t sampling_mode, uint32_t eligibility);

#ifdef __cplusplus
}
#endif
