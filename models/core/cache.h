// A set-associative array with LRU replacement. It serves as a cache or as a TLB, and holds no data.
#pragma once

#include "models/core/host_cache.h"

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
        uint64_t key;   // the complement of the block's address, so that fresh memory is an empty cache
        uint64_t ready; // the cycle in which the block arrives
        uint32_t used;
        uint16_t lead; // how long before that it was asked for; saturates
        Level source : 4;
        bool read_only : 1; // other cores may have it too
        bool prefetched;    // and not used since
    };

    Cache(uint64_t entries, uint64_t ways, uint64_t block_size)
        : ways_(ways), sets_(entries / ways), block_size_(block_size),
          entries_(static_cast<Entry *>(std::calloc(entries + 1, sizeof(Entry))), std::free)
    {
        if (!entries_)
            throw std::bad_alloc();
        hints_.fill({0, entries_.get()});
    }

    bool exists() const { return sets_ != 0; }
    uint64_t key_of(uint64_t block) const { return ~(block * block_size_); }
    Entry *any_entry() { return entries_.get(); }
    void touch(Entry &entry) { entry.used = ++clock_; }

    // For `count` uses at once: the first is to be stamped with the result, the next with one more, and so
    // on.
    uint32_t take_stamps(uint32_t count) { return (clock_ += count) - count + 1; }

    // For a use that may be older than the entry's last.
    void stamp_late(Entry &entry, uint32_t stamp) const
    {
        entry.used = clock_ - stamp < clock_ - entry.used ? stamp : entry.used;
    }

    Entry *find(uint64_t block)
    {
        Entry *entry = peek(block);
        if (entry != nullptr)
            touch(*entry);
        return entry;
    }

    // Into the host's cache.
    __attribute__((always_inline)) void prefetch_set(uint64_t block)
    {
        prefetch_lines(set_of(block), (ways_ * sizeof(Entry) + 63) / 64);
    }

    // As find(), but it is no use of the block.
    Entry *peek(uint64_t block)
    {
        // Nearly every hit is where the block was last seen, which spares the search.
        Hint &hint = hint_for(block);
        if (__builtin_expect(hint.block != block || hint.entry->key != key_of(block), 0)) {
            Entry *found = search(block);
            if (found == nullptr)
                return nullptr;
            hint = {block, found};
        }
        return hint.entry;
    }

    // The same, for a block that is unlikely to be there.
    __attribute__((noinline)) Entry *search(uint64_t block)
    {
        const uint64_t key = key_of(block);
        for (Entry *way = set_of(block), *end = way + ways_; way < end; way++)
            if (way->key == key)
                return way;
        return nullptr;
    }

    Entry &victim(uint64_t block)
    {
        Entry *set = set_of(block);
        uint64_t oldest = 0; // its age, and then its distance from the end of the set
        for (uint64_t way = 0; way < ways_; way++)
            oldest = std::max(oldest, uint64_t{clock_ - set[way].used} << 32 | (ways_ - way));
        return set[ways_ - static_cast<uint32_t>(oldest)];
    }

    void fill(Entry &entry, uint64_t block, uint64_t asked, uint64_t ready, Level source)
    {
        const auto lead = static_cast<uint16_t>(std::min<uint64_t>(ready - asked, UINT16_MAX));
        entry = {key_of(block), ready, ++clock_, lead, source, false, false};
        hint_for(block) = {block, &entry};
    }

    // Takes a fill back. The block that it evicted may have returned since, into another way.
    void restore(Entry &entry, const Entry &before)
    {
        if (before.key != 0 && search(~before.key / block_size_) != nullptr)
            invalidate(entry);
        else
            entry = before;
    }

    // Leaves the entry first in line for the next fill of its set.
    static void invalidate(Entry &entry)
    {
        entry = {0, 0, entry.used - (1U << 31), 0, level_l2, false, false};
    }

private:
    struct Hint {
        uint64_t block; // spares the host a miss on another block's entry
        Entry *entry;
    };

    Hint &hint_for(uint64_t block) { return hints_[(block ^ (block >> 9)) % hints_.size()]; }

    Entry *set_of(uint64_t block)
    {
        const bool power_of_two = (sets_ & (sets_ - 1)) == 0;
        return entries_.get() + (power_of_two ? block & (sets_ - 1) : block % sets_) * ways_;
    }

    uint64_t ways_;
    uint64_t sets_;
    uint64_t block_size_;
    uint32_t clock_ = 0;
    // calloc leaves the pages of a large L3 untouched until they are used.
    std::unique_ptr<Entry, void (*)(void *)> entries_;
    std::array<Hint, 512> hints_{};
};

} // namespace pmusim
