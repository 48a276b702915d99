// A set-associative array with LRU replacement. It serves as a cache or as a TLB, and holds no data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace pmusim
{

enum Level : uint8_t {
    level_l2,
    level_l3,
    level_memory,
    level_peer // another core, which had modified the line
};

class Cache
{
public:
    struct Entry {
        uint64_t key;   // the block number plus 1, so that fresh memory is an empty cache
        uint64_t ready; // the cycle in which the block arrives
        uint32_t used;
        uint16_t lead; // how long before that it was asked for; saturates
        Level source : 4;
        bool read_only : 1; // other cores may have it too
        bool prefetched;    // and not used since
    };

    Cache(uint64_t entries, uint64_t ways)
        : ways_(ways), sets_(entries / ways),
          entries_(static_cast<Entry *>(std::calloc(entries + 1, sizeof(Entry))), std::free)
    {
        if (!entries_)
            throw std::bad_alloc();
        hints_.fill(entries_.get());
    }

    bool exists() const { return sets_ != 0; }

    Entry *find(uint64_t block)
    {
        // Nearly every hit is where the block was last seen, which spares the search.
        Entry *&hint = hint_for(block);
        if (__builtin_expect(hint->key != block + 1, 0)) {
            Entry *found = search(block);
            if (found == nullptr)
                return nullptr;
            hint = found;
        }
        hint->used = ++clock_;
        return hint;
    }

    // As find(), but it is no use of the block.
    __attribute__((noinline)) Entry *search(uint64_t block)
    {
        Entry *set = set_of(block);
        for (Entry *way = set; way < set + ways_; way++)
            if (way->key == block + 1)
                return way;
        return nullptr;
    }

    Entry &victim(uint64_t block)
    {
        Entry *set = set_of(block);
        Entry *oldest = set;
        for (Entry *way = set + 1; way < set + ways_; way++)
            oldest = clock_ - way->used > clock_ - oldest->used ? way : oldest;
        return *oldest;
    }

    void fill(Entry &entry, uint64_t block, uint64_t asked, uint64_t ready, Level source)
    {
        const auto lead = static_cast<uint16_t>(std::min<uint64_t>(ready - asked, UINT16_MAX));
        entry = {block + 1, ready, ++clock_, lead, source, false, false};
        hint_for(block) = &entry;
    }

    // Leaves the entry first in line for the next fill of its set.
    static void invalidate(Entry &entry)
    {
        entry = {0, 0, entry.used - (1U << 31), 0, level_l2, false, false};
    }

private:
    Entry *&hint_for(uint64_t block) { return hints_[(block ^ (block >> 9)) % hints_.size()]; }

    Entry *set_of(uint64_t block)
    {
        const bool power_of_two = (sets_ & (sets_ - 1)) == 0;
        return entries_.get() + (power_of_two ? block & (sets_ - 1) : block % sets_) * ways_;
    }

    uint64_t ways_;
    uint64_t sets_;
    uint32_t clock_ = 0;
    // calloc leaves the pages of a large L3 untouched until they are used.
    std::unique_ptr<Entry, void (*)(void *)> entries_;
    std::array<Entry *, 512> hints_{};
};

} // namespace pmusim
