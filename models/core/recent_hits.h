// Remembers where an address was last found in an L1 and in its ERAT, so that a hit takes one look. What it
// remembers is checked against the entries themselves, so nothing has to tell it of an eviction.
#pragma once

#include "models/core/cache.h"

#include <array>

namespace pmusim
{

class RecentHits
{
public:
    struct Hit {
        Cache::Entry *line, *page;
    };

    RecentHits(Cache &lines, Cache &pages) { hits_.fill({lines.any_entry(), pages.any_entry()}); }

    Hit &operator[](uint64_t address) { return hits_[address / granule % hits_.size()]; }

private:
    static constexpr uint64_t granule = 64;

    std::array<Hit, 2048> hits_{};
};

} // namespace pmusim
