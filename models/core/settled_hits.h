// The lines of the L1 data cache that have arrived and been used, and whose pages are in the ERAT. An access
// to one is sure to hit. Unlike RecentHits, this must be told whenever that may have changed.
#pragma once

#include "isa/record.h"
#include "models/core/recent_hits.h"

#include <vector>

namespace pmusim
{

class SettledHits
{
public:
    explicit SettledHits(uint64_t line_size) : line_size_(line_size)
    {
        for (size_t index = 0; index < places_.size(); index++)
            empty(index);
    }

    // Null if it is not known to hit.
    __attribute__((always_inline)) const RecentHits::Hit *find(const record &access, bool writes) const
    {
        const Place &place = places_[index_of(access.data_address)];
        const uint64_t offset = access.data_address - (writes ? place.writable : place.readable);
        return (offset | (offset + access.data_size - 1)) < line_size_ ? &place.hit : nullptr;
    }

    void add(uint64_t address, RecentHits::Hit hit)
    {
        if (filled_.size() == places_.size())
            clear();
        const size_t index = index_of(address);
        const uint64_t line = address & -line_size_;
        places_[index] = {hit, line, hit.line->read_only ? elsewhere(index) : line};
        filled_.push_back(static_cast<uint16_t>(index));
    }

    // The address may be in any space.
    void remove(uint64_t line_address)
    {
        for (uint64_t offset = 0; offset < line_size_ && !filled_.empty(); offset += granule)
            empty(index_of(line_address + offset));
    }

    void clear()
    {
        for (const uint16_t index : filled_)
            empty(index);
        filled_.clear();
    }

private:
    struct alignas(32) Place {
        RecentHits::Hit hit;
        uint64_t readable, writable; // the line's address, or else elsewhere()
    };

    static constexpr uint64_t granule = 64;
    static constexpr size_t place_count = 2048;

    static size_t index_of(uint64_t address) { return address / granule % place_count; }

    // Far from every address that has this place.
    static uint64_t elsewhere(size_t index) { return (index + place_count / 2) * granule; }

    void empty(size_t index) { places_[index].readable = places_[index].writable = elsewhere(index); }

    const uint64_t line_size_;
    std::vector<uint16_t> filled_; // places, so that clearing a few is quick
    std::array<Place, place_count> places_{};
};

} // namespace pmusim
