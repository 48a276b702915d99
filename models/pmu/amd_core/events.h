// The events of AMD's core counters that the model has a signal for.
#pragma once

#include "models/chip_config.h"
#include "models/signals.h"

#ifdef __cplusplus
extern "C" {
#endif

struct amd_event {
    const char *name;     // as in perf's tables
    uint32_t generations; // whose tables have the name: bit 2 for Zen2, and so on
    uint64_t code;        // EventSelect and UnitMask, in place
    enum signal signal;
    const char *meaning;
};

extern const struct amd_event amd_events[]; // ends with a name of NULL

bool amd_event_is_named_on(const struct amd_event *event, const struct chip_config *config);

// By the event bits of a PerfCtl value, which mean the same on every generation. NULL if it is not modelled.
const struct amd_event *amd_event_by_code(const struct chip_config *config, uint64_t code);

#ifdef __cplusplus
}
#endif
