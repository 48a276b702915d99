// Which of the model's signals an event asks for. This goes by the event's code, never by the registers.
#pragma once

#include "sim/perf/core.h"

struct event_meaning {
    struct signal_choice choice;
    enum pmu_unit unit;
};

// Fails, with what is not modelled, as a phrase that can follow the event's name.
int32_t event_meaning(const struct perf_core *core, const struct perf_event *event,
                      struct event_meaning *meaning);

// The generic events that the model counts itself where there is no driver for them, by `index` from 0.
// NULL after the last.
const char *generic_event_name(size_t index);
