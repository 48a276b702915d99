// Caches, address translation and store forwarding: how long each fetch and access takes, and why.
#pragma once

#include "models/chip_config.h"
#include "models/core/cache.h"
#include "models/stream.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace pmusim
{

class MemorySystem
{
public:
    explicit MemorySystem(const chip_config &config);

    void set_address_space(uint16_t space) { space_ = uint64_t{space} << space_shift; }
    uint64_t line_of(uint64_t address) const { return (address ^ space_) >> line_shift_; }

    void preload(uint64_t address, uint64_t size); // of space 0

    // These add what they met to slot.signals. A fetch happens at slot.fetch, and returns the cycle in which
    // the line is at hand.
    uint64_t fetch(uint64_t seq, slot &slot, uint64_t address)
    {
        const Cache::Entry *line = l1i_.find(line_of(address));
        // The page of the last fetch is already the most recently used.
        const bool same_page = std::exchange(fetch_page_, page_of(address)) == page_of(address);
        if ((!same_page && ierat_.find(page_of(address)) == nullptr) || line == nullptr)
            return fetch_slowly(seq, slot, address);
        return std::max(slot.fetch, line->ready);
    }

    // The L2 sees no L1 hits, so fetch now and then reminds it of a line in use. IBM gives no rate: one fetch
    // block in 256 is assumed. The touch can be counted, but changes nothing in the model's L2.
    static uint64_t touch_signal(uint64_t seq)
    {
        constexpr uint64_t scatter = 0x9e3779b97f4a7c15;
        return static_cast<uint64_t>((seq + 1) * scatter >> 56 == 0) << SIGNAL_FETCH_TOUCHES_L2;
    }

    // A data access happens at slot.issue. A load returns the cycle in which its value can be used.
    __attribute__((always_inline)) uint64_t load(uint64_t seq, slot &slot, uint64_t address)
    {
        uint64_t ready = translate_data(seq, slot, address) + config_.l1d.latency;
        const Cache::Entry *line = l1d_.find(line_of(address));
        if (__builtin_expect(line == nullptr || line->ready > ready, 0))
            ready = load_slowly(seq, slot, address, ready - config_.l1d.latency);
        else
            slot.signals |= SIGNAL_BIT(SIGNAL_LOAD_HIT);
        const Store &store = store_for(address);
        return std::max(ready, store.key == store_key(address) ? store.forwarded : 0);
    }

    // A larx, whose reservation the L2 holds.
    uint64_t load_and_reserve(uint64_t seq, slot &slot, uint64_t address);

    // Returns the cycle in which the address is translated. The write itself delays nothing.
    uint64_t start_store(uint64_t seq, slot &slot, uint64_t address)
    {
        const uint64_t translated = translate_data(seq, slot, address);
        if (__builtin_expect(l1d_.find(line_of(address)) == nullptr, 0))
            store_slowly(seq, slot, address, translated);
        return translated;
    }

    void finish_store(uint64_t address, uint64_t data_cycle)
    {
        store_for(address) = {store_key(address), data_cycle + config_.latency.store_forward};
    }

    void prefetch(uint64_t seq, slot &slot, uint64_t address);

    // No instruction from this one on has missed the data cache or a data translation.
    uint64_t after_last_data_miss() const { return after_last_data_miss_; }

    void retire(uint64_t seq); // everything before it has completed

    // Instructions from `seq` on are dropped at `cycle`. The lines that they had asked for by then stay.
    void flush(uint64_t seq, uint64_t cycle);

private:
    static constexpr uint32_t space_shift = 47; // above every user address

    struct Store {
        uint64_t key, forwarded;
    };

    struct Fill {
        uint64_t seq, cycle;
        Cache::Entry *entry;
        Cache::Entry before;
        uint64_t key;
    };

    struct Request {
        uint64_t seq;
        uint64_t cycle; // at which the instruction's events happen
        uint64_t address;
    };

    enum Level {
        level_l2,
        level_l3,
        level_memory
    };

    struct Arrival {
        Level level;
        uint64_t cycle;
    };

    uint64_t page_of(uint64_t address) const { return (address ^ space_) >> page_shift_; }
    uint64_t store_key(uint64_t address) const { return (address >> 3) + flush_salt_; }
    Store &store_for(uint64_t address) { return stores_[(address >> 3) % stores_.size()]; }

    uint64_t translate_data(uint64_t seq, slot &slot, uint64_t address)
    {
        const Cache::Entry *page = derat_.find(page_of(address));
        if (__builtin_expect(page == nullptr, 0))
            return translate_data_slowly(seq, slot, address);
        return std::max(slot.issue, page->ready);
    }

    uint64_t fetch_slowly(uint64_t seq, slot &slot, uint64_t address);
    uint64_t translate_data_slowly(uint64_t seq, slot &slot, uint64_t address);
    uint64_t load_slowly(uint64_t seq, slot &slot, uint64_t address, uint64_t translated);
    void store_slowly(uint64_t seq, slot &slot, uint64_t address, uint64_t translated);
    uint64_t reload_translation(const Request &request, Cache &erat, uint64_t penalty, bool &tlb_missed);
    Arrival bring_line(const Request &request, uint64_t start);
    void fill(const Request &request, Cache &cache, uint64_t block, uint64_t ready);

    const chip_config config_;
    const uint32_t line_shift_, page_shift_;
    uint64_t space_ = 0;
    uint64_t fetch_page_ = NEVER;
    uint64_t after_last_data_miss_ = 0;
    uint64_t flush_salt_ = 1; // changes every key, so that flushed stores forward nothing
    Cache l1i_, l1d_, l2_, l3_, ierat_, derat_, tlb_;
    std::array<Store, 256> stores_{};
    std::vector<uint64_t> miss_queue_; // when each entry is free again
    std::deque<Fill> fills_;           // of instructions in flight
};

} // namespace pmusim
