// Functional warming: the TLB, the L2 and the L3 follow a fast-forward, in no time and without events. The
// smaller structures are left to a timed warm-up, which soon fills them.
#pragma once

#include "models/core/memory_system.h"

namespace pmusim
{

// Remembers blocks until a quarter of a cache has been replaced. So long they are in no danger of eviction,
// and another use need not be shown to the cache.
class RecentBlocks
{
public:
    explicit RecentBlocks(uint64_t entries);

    // Whether the block was unknown. It is known from now on.
    bool add(uint64_t block)
    {
        const uint32_t tag = tag_of(block);
        return std::exchange(place_of(block), tag) != tag;
    }

    bool has(uint64_t block) const { return place_of(block) == tag_of(block); }
    void prefetch(uint64_t block) const { __builtin_prefetch(&place_of(block)); }

    void count_replacement()
    {
        if (++replacements_ < replacements_per_epoch_)
            return;
        replacements_ = 0;
        epoch_++;
    }

private:
    uint32_t &place_of(uint64_t block) const
    {
        return tags_.get()[block & ((UINT64_C(1) << index_bits_) - 1)];
    }

    uint32_t tag_of(uint64_t block) const
    {
        return static_cast<uint32_t>(((block >> index_bits_) + 1) * 0x9e3779b97f4a7c15 >> 32) + epoch_;
    }

    uint32_t index_bits_;
    uint64_t replacements_per_epoch_;
    uint64_t replacements_ = 0;
    uint32_t epoch_ = 0;
    std::unique_ptr<uint32_t, void (*)(void *)> tags_; // from calloc, as a Cache's entries are
};

class Warmer
{
public:
    Warmer(MemorySystem &memory, const chip_config &config);

    // See chip_warm() and chip_finish_warming().
    void warm(const uint64_t *addresses, size_t count);
    void finish();

private:
    void warm_page(uint64_t line);
    void warm_l3(const uint64_t *lines, size_t count);
    void warm_alone(const uint64_t *addresses, size_t count);
    void warm_coherently(uint64_t address);

    static constexpr size_t most_at_once = 1024;

    MemorySystem &memory_;
    RecentBlocks in_tlb_, in_l2_, in_l3_;
    // The L2 would forget all but its last lines, so it is shown only those, at the end.
    std::vector<uint64_t> for_l2_;
    uint64_t for_l2_count_ = 0;
};

} // namespace pmusim
