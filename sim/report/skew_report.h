// Gathers the skew of a session's one sampling event, and reports it.
#pragma once

#include "sim/session/session.h"
#include "sim/truth/skew.h"

#include <jansson.h>

struct skew_report {
    struct session *session;
    const struct session_event *event;
    struct session_sink sink;
    struct skew skew;
};

// Figures are NAN where there are no samples to give them.
struct source_summary {
    const char *name;
    const struct skew_source *source;
    double exact, wrong_function, own_data;
    struct skew_figures instructions, cycles;
    double instruction_error, function_error;
    uint64_t impossible_stacks;
};

// Before the run. Fails unless exactly one event samples.
int32_t skew_report_attach(struct skew_report *report, struct session *session);
void skew_report_free(struct skew_report *report);

// The sources that the chip has; returns how many.
size_t skew_report_summarise(const struct skew_report *report, struct source_summary summaries[SOURCE_COUNT]);

// The share of all cycles that went to handling the PMU's interrupts.
double skew_report_overhead(const struct skew_report *report);

json_t *skew_report_json(const struct skew_report *report);
void skew_report_print(const struct skew_report *report, FILE *stream);
