// Which signal a POWER event means: by its code, and by the register bits that select it.
#pragma once

#include "models/chip_config.h"
#include "models/signals.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct power_event {
    const char *name; // PM_*
    uint64_t code;
    struct signal_choice choice;
    const char *meaning; // what the model counts for it
};

struct power_selectors {
    uint64_t mmcr0, mmcr1, mmcr2, mmcr3;
};

// The modelled events of a generation.
const struct power_event *power_events(enum pmu_generation generation, size_t *count);

// The modelled event that a raw code names, or NULL. Sampling, threshold and EBB fields are not looked at.
const struct power_event *power_event_by_code(enum pmu_generation generation, uint64_t code);

// What counter `pmc` (from 1) counts with these register values.
struct signal_choice power_decode_selectors(const struct chip_config *config,
                                            const struct power_selectors *selectors, uint32_t pmc);

#ifdef __cplusplus
}
#endif
