// The region of interest: fast-forward to --start-at and over --skip, warm up, measure, and stop.
// All lengths are in the program's own instructions.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct machine;

enum phase {
    PHASE_SKIPPING,
    PHASE_WARMING,
    PHASE_MEASURING
};

struct region {
    enum phase phase;
    uint64_t left;       // instructions until the phase ends, or UINT64_MAX
    const char *awaited; // the symbol at which it ends, or NULL
    bool awaited_exists; // in some file mapped so far
    bool breakpoint_stale;
    uint64_t file_mappings; // of code, so far; a static program starts with one
};

// The next three need an empty core and a task in user state.
void region_start(struct machine *machine);
void region_reach_symbol(struct machine *machine);
// Moves on from a phase that has no instructions left, and puts the breakpoint in place.
void region_update(struct machine *machine);

// `count` is negative when instructions are taken back.
void region_count(struct region *region, int64_t count);

// Ends the measurement. Fails if it never began.
int32_t region_finish(struct machine *machine);
