#include "models/core/warming.h"

namespace pmusim
{

namespace
{

uint32_t bits_for(uint64_t entries)
{
    return 64 - __builtin_clzll(std::max<uint64_t>(entries, 2) - 1);
}

// Returns the new entry, or null after a hit.
Cache::Entry *touch(Cache &cache, uint64_t block)
{
    if (!cache.exists() || cache.find(block) != nullptr)
        return nullptr;
    Cache::Entry &entry = cache.victim(block);
    cache.fill(entry, block, 0, 0, level_l2);
    return &entry;
}

} // namespace

RecentBlocks::RecentBlocks(uint64_t entries)
    : index_bits_(bits_for(entries)), replacements_per_epoch_(entries / 4),
      tags_(static_cast<uint32_t *>(std::calloc(UINT64_C(1) << index_bits_, sizeof(uint32_t))), std::free)
{
    if (!tags_)
        throw std::bad_alloc();
}

Warmer::Warmer(MemorySystem &memory, const chip_config &config)
    : memory_(memory), in_tlb_(config.tlb.entries), in_l2_(config.l2.size / config.memory.line_size),
      in_l3_(config.l3.size / config.memory.line_size),
      for_l2_(UINT64_C(1) << bits_for(config.l2.size / config.memory.line_size * 2))
{
}

inline void Warmer::warm_page(uint64_t line)
{
    const uint64_t page = line >> (memory_.page_shift_ - memory_.line_shift_);
    if (in_tlb_.add(page) && touch(memory_.tlb_, page) != nullptr)
        in_tlb_.count_replacement();
}

void Warmer::warm_l3(const uint64_t *lines, size_t count)
{
    constexpr size_t lead = 8;
    Cache &l3 = memory_.shared_->l3;
    for (size_t index = 0; index < count && l3.exists(); index++) {
        if (index + lead < count && !in_l3_.has(lines[index + lead]))
            l3.prefetch_set(lines[index + lead]);
        if (in_l3_.add(lines[index]) && touch(l3, lines[index]) != nullptr)
            in_l3_.count_replacement();
    }
}

// The L3's turn comes last, when the host has fetched its tags.
void Warmer::warm_alone(const uint64_t *addresses, size_t count)
{
    std::array<uint64_t, most_at_once> lines; // NOLINT(*-member-init)
    size_t line_count = 0;
    // Copies, which the host can keep in its registers.
    RecentBlocks in_l2 = std::move(in_l2_);
    const uint64_t space = memory_.space_, line_shift = memory_.line_shift_;
    for (const uint64_t *address = addresses; address != addresses + count; address++) {
        const uint64_t line = (*address ^ space) >> line_shift;
        if (in_l2.add(line)) {
            in_l2.count_replacement();
            lines[line_count++] = line;
        }
    }
    in_l2_ = std::move(in_l2);
    for (size_t index = 0; index < line_count; index++) {
        for_l2_[for_l2_count_++ & (for_l2_.size() - 1)] = lines[index];
        in_l3_.prefetch(lines[index]);
        warm_page(lines[index]);
    }
    warm_l3(lines.data(), line_count);
}

// Other cores take lines away and fill the L3, so nothing can be left out or put off.
void Warmer::warm_coherently(uint64_t address)
{
    const uint64_t line = memory_.line_of(address);
    warm_page(line);
    if (Cache::Entry *entry = touch(memory_.l2_, line)) {
        entry->read_only = true;
        touch(memory_.shared_->l3, line);
        for (MemorySystem *peer : memory_.shared_->cores)
            if (peer != &memory_)
                peer->snoop_read(line);
    }
    if ((address & 1) != 0)
        memory_.take_ownership(line, 0);
}

void Warmer::warm(const uint64_t *addresses, size_t count)
{
    if (memory_.has_peers()) {
        std::for_each(addresses, addresses + count, [&](uint64_t address) { warm_coherently(address); });
        return;
    }
    for (size_t done = 0; done < count; done += most_at_once)
        warm_alone(addresses + done, std::min(count - done, most_at_once));
}

void Warmer::finish()
{
    for (uint64_t index = for_l2_count_ - std::min(for_l2_count_, for_l2_.size()); index < for_l2_count_;
         index++)
        touch(memory_.l2_, for_l2_[index & (for_l2_.size() - 1)]);
    for_l2_count_ = 0;
}

} // namespace pmusim
