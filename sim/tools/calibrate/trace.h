// What a probe executes, captured once and then replayed on any number of models.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"
#include "sim/tools/calibrate/report.h"

// A trace of millions of instructions has few different ones, so each step only names its record.
struct step {
    uint64_t data_address : 48;
    uint64_t shape : 16;
};

struct trace {
    struct record *shapes;
    size_t shape_count;
    struct step *steps;
    size_t count;
    size_t starts[PROBE_DONE + 1]; // of each phase
    uint64_t loop;                 // its address, or 0
    uint64_t footprint, units;
};

struct traces {
    struct trace *items; // one for each target of the report
    size_t count;
};

// Runs the probe untimed and gives the report's targets their traces. Drops the targets that the probe lacks
// here.
int32_t traces_capture(struct traces *traces, struct probe_report *report);
void traces_free(struct traces *traces);

// The steps of one iteration of a kernel's loop, or 0. `first` receives the first.
size_t trace_iteration(const struct trace *trace, size_t *first);

// ---- replay.c. Each gives NAN if memory ran out.

// The probe's figure on this chip.
double replay_cycles(const struct trace *trace, const struct chip_config *config);
size_t replay_length(const struct trace *trace, const struct chip_config *config); // in instructions

struct landing_effort {
    uint32_t interrupts;
    uint32_t spacing; // the fewest instructions between two
};

// The distance between where interrupts land on this chip and where the target says that they do.
double replay_landings(const struct target *target, const struct chip_config *config,
                       struct landing_effort effort);
