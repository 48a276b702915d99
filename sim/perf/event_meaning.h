// Which of the model's signals a request asks for, and whether the driver's code means the same. The first
// goes by the request alone: never by the driver's tables, and never by the registers.
#pragma once

#include "sim/perf/core.h"

struct event_meaning {
    struct signal_choice choice;
    enum pmu_unit unit;
};

// `asked` is the request, and `event` what the driver made of it. Fails if either is not modelled, with a
// phrase that can follow the event's name.
int32_t event_meaning(const struct perf_core *core, const struct perf_event_attr *asked,
                      const struct perf_event *event, struct event_meaning *meaning);

struct driver_choice {
    bool differs;  // from what was asked for; and then:
    bool as_stock; // Linux is known to make this choice
    uint64_t code;
    enum signal signal;
    const char *name, *meaning;
};

// For an event that has a meaning.
struct driver_choice event_driver_choice(const struct perf_core *core, const struct perf_event *event,
                                         struct signal_choice asked);
// Says what the driver counts in the place of the request. The caller frees the text.
char *driver_choice_describe(const struct driver_choice *choice);

// The generic events that the model counts itself where there is no driver for them, by `index` from 0.
// NULL after the last.
const char *generic_event_name(size_t index);
