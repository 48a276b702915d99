// Which instruction a cycle truly belongs to.
#pragma once

#include "sim/base/tally.h"
#include "sim/truth/commit.h"

enum attribution {
    ATTRIBUTION_OLDEST, // the oldest that had not completed before it
    ATTRIBUTION_TIP,    // the same, but a flush belongs to its cause, and a commit cycle is shared
    ATTRIBUTION_COUNT
};

extern const char *const attribution_names[ATTRIBUTION_COUNT];

// Under TIP's attribution a profile counts these parts of a cycle, which up to 16 instructions share evenly.
enum {
    TIP_CYCLE = 720720
};

// Adds the span's cycles to a profile by location. Returns the parts whose instruction is not fetched yet.
uint64_t tip_attribute(const struct commit_span *commits, struct tally *profile);

// Where one instruction must stand for a cycle: `oldest`, or one drawn from those that complete in it.
uint64_t tip_draw(const struct span *span, uint64_t oldest, uint64_t cycle);
