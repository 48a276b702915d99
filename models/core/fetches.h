// The lines that a path fetches, in the order of their last use, and where they were last found. A replay
// only notes when it used them, and they are marked once something is to be evicted.
#pragma once

#include "models/core/arena.h"
#include "models/core/recent_hits.h"

namespace pmusim
{

struct Fetches {
    struct Line {
        uint64_t address;
        RecentHits::Hit hit;
    };

    uint64_t epoch = UINT64_MAX; // in which they were found
    Items<Line> lines;
    uint32_t line_stamp = 0, page_stamp = 0; // of the first
    bool owes_stamps = false;
};

} // namespace pmusim
