// Stores between dispatch and the cache: they hand their data to loads, and when too many wait, dispatch
// does.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"

#include <algorithm>
#include <array>
#include <vector>

namespace pmusim
{

class StoreQueue
{
public:
    explicit StoreQueue(const chip_config &config)
        : forward_(config.latency.store_forward), renamed_(config.latency.renamed_forward),
          stall_(config.latency.forward_stall), caution_(static_cast<uint16_t>(config.core.load_caution)),
          last_entry_(config.core.store_queue - 1), written_(config.core.store_queue)
    {
    }

    // The cycle from which the next store has an entry.
    uint64_t has_room() const { return written_[next_]; }

    // Stores leave in order, each when it has completed and its line is there.
    void push(uint64_t leaves)
    {
        last_written_ = written_[next_] = std::max(last_written_, leaves);
        next_ = next_ == last_entry_ ? 0 : next_ + 1;
    }

    struct Store {
        uint64_t key, issue, data_cycle, address;
        uint32_t size, name;
    };

    __attribute__((always_inline)) void offer(const record &store, uint64_t issue, uint64_t data_cycle)
    {
        const uint64_t address = store.data_address, word = address >> 3;
        const uint32_t size = store.data_size;
        Store &first = stores_[word % stores_.size()];
        first = {word + salt_, issue, data_cycle, address, size, name_of(store)};
        if (__builtin_expect(address % 8 + size > 8, 0)) {
            for (uint64_t next = word + 1; next <= (address + std::min(size, 64U) - 1) >> 3; next++)
                (stores_[next % stores_.size()] = first).key = next + salt_;
        }
        last_issue_ = std::max(last_issue_, issue);
    }

    // The recent store that wrote some of the load's bytes, if there is one.
    __attribute__((always_inline)) const Store *find(const record &load) const
    {
        const uint64_t word = load.data_address >> 3;
        const Store &store = stores_[word % stores_.size()];
        if (store.key != word + salt_)
            return nullptr;
        const bool overlaps = load.data_address - store.address + load.data_size - 1 <
                              uint64_t{store.size} + load.data_size - 1;
        return overlaps ? &store : nullptr;
    }

    // When the load can have that store's bytes.
    uint64_t forward(const Store &store, const record &load) const
    {
        const uint64_t offset = load.data_address - store.address;
        if (offset >= store.size || offset + load.data_size > store.size)
            return store.data_cycle + stall_;
        const bool renamed =
            load.data_size == store.size && store.name == name_of(load) && store.name != no_name;
        return store.data_cycle + (renamed ? renamed_ : forward_);
    }

    // When a load that is ready at `start` may issue. It goes ahead of stores whose addresses are unknown,
    // unless it has lately read from such a store.
    __attribute__((always_inline)) uint64_t order(const record &load, const Store *source, uint64_t start)
    {
        if (last_issue_ <= start)
            return start;
        uint16_t &waits = waits_[(load.address ^ load.address >> 9) % waits_.size()];
        if (source != nullptr && source->issue > start)
            waits = caution_;
        if (waits == 0)
            return start;
        waits--;
        return last_issue_;
    }

    // The store, if it is still the latest to its address, has its data sooner than it was offered.
    void hasten(const record &store, uint64_t offered, uint64_t issue, uint64_t data_cycle)
    {
        const Store &latest = stores_[(store.data_address >> 3) % stores_.size()];
        if (latest.address == store.data_address && latest.data_cycle == offered)
            offer(store, issue, data_cycle);
    }

    void flush()
    {
        salt_ += UINT64_C(1) << 45;
        std::fill(written_.begin(), written_.end(), 0);
        last_written_ = last_issue_ = 0;
    }

private:
    static constexpr uint32_t no_name = UINT32_MAX;

    // A renamer pairs a load with a store of a general register by the registers that form their addresses.
    static uint32_t name_of(const record &access)
    {
        const decoded &decoded = access.decoded;
        const bool general = access.data_size - 4U <= 4 && decoded.operation != OPERATION_VECTOR_ACCESS &&
                             decoded.instruction_class < CLASS_FLOAT;
        return general ? decoded.address_sources[0] | decoded.address_sources[1] << 8 : no_name;
    }

    const uint64_t forward_, renamed_, stall_;
    const uint16_t caution_;
    const uint64_t last_entry_;
    std::array<Store, 256> stores_{}; // the latest to each doubleword
    uint64_t salt_ = 1;               // changes every key, so that flushed stores forward nothing
    std::vector<uint64_t> written_;
    uint64_t next_ = 0, last_written_ = 0, last_issue_ = 0;
    std::array<uint16_t, 512> waits_{}; // by the load's address
};

} // namespace pmusim
