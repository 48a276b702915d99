// What the cores of one chip have in common: the L3, and the bus on which they snoop each other.
#pragma once

#include "models/core/cache.h"

#include <vector>

namespace pmusim
{

class MemorySystem;

struct SharedMemory {
    explicit SharedMemory(Cache cache) : l3(std::move(cache)) {}

    Cache l3;
    std::vector<MemorySystem *> cores;
    uint32_t reservations = 0;
    uint64_t coherence_misses = 0; // on a line that another core's store had taken away
};

} // namespace pmusim
