// Stores between dispatch and the cache: they hand their data to loads, and when too many wait, dispatch
// does.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"
#include "models/core/fingerprint.h"
#include "models/core/snapshot.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace pmusim
{

class StoreQueue
{
public:
    // What a renamer knows of an access.
    struct Name {
        uint8_t base, index, instruction_class, operation;
    };

    struct Store {
        uint64_t address;
        uint32_t size;
        Name name;
        uint64_t issue, data_cycle, written;
    };

    // Which bytes the stores have written, apart from when. Stores are numbered in program order.
    struct Addresses {
        // In two halves, since for the whole the compiler would use a slow string instruction.
        Addresses copy() const
        {
            constexpr size_t half = sizeof(latest) / sizeof(latest[0]) / 2;
            Addresses copy; // NOLINT(*-member-init)
            copy.next = next;
            std::memcpy(copy.latest.data(), latest.data(), sizeof(latest) / 2);
            std::memcpy(copy.latest.data() + half, latest.data() + half, sizeof(latest) / 2);
            return copy;
        }

        uint64_t next;
        std::array<uint16_t, 256> latest; // the number of the latest store to each doubleword
    };

    // The stores that a load can read from: as many as `reach`, before number `next`.
    struct View {
        uint64_t next, reach;
    };

    enum Forwarding : uint8_t {
        forwarded,
        renamed,
        stalled, // the store has only some of the bytes
    };

    explicit StoreQueue(const chip_config &config)
        : delays_{config.latency.store_forward, config.latency.renamed_forward, config.latency.forward_stall},
          longest_delay_(*std::max_element(delays_.begin(), delays_.end())), entries_(config.core.store_queue)
    {
    }

    // The cycle from which the next store has an entry.
    uint64_t has_room() const { return stores_[(addresses_.next - entries_) % stores_.size()].written; }

    // Adds a store without its times. The caller counts it in addresses().
    __attribute__((always_inline)) Store &note(const record &store, uint64_t number)
    {
        const uint64_t address = store.data_address, word = address >> 3;
        const uint32_t size = store.data_size;
        auto &latest = addresses_.latest;
        latest[word % latest.size()] = static_cast<uint16_t>(number);
        if (__builtin_expect(address % 8 + size > 8, 0)) {
            for (uint64_t next = word + 1; next <= (address + std::min(size, 64U) - 1) >> 3; next++)
                latest[next % latest.size()] = static_cast<uint16_t>(number);
        }
        Store &noted = stores_[number % stores_.size()];
        noted.address = address;
        noted.size = size;
        noted.name = name_of(store);
        return noted;
    }

    // Stores leave in order, each when it has completed and its line is there.
    __attribute__((always_inline)) void push(const record &store, uint64_t issue, uint64_t data_cycle,
                                             uint64_t leaves)
    {
        Store &pushed = note(store, addresses_.next++);
        pushed.issue = issue;
        pushed.data_cycle = data_cycle;
        pushed.written = last_written_ = std::max(last_written_, leaves);
        last_issue_ = std::max(last_issue_, issue);
    }

    uint64_t longest_delay() const { return longest_delay_; }
    uint64_t last_issue() const { return last_issue_; }

    // The store that wrote some of the load's bytes, if it is recent enough to delay a load from `start` on.
    __attribute__((always_inline)) const Store *find(const record &load, uint64_t start) const
    {
        const Store &store = stores_[latest_to(load) % stores_.size()];
        if (__builtin_expect(store.data_cycle + longest_delay_ <= start, 1))
            return nullptr;
        const View view = {addresses_.next, std::min(addresses_.next - oldest_, longest_reach)};
        return age_of_source(load, view) != 0 ? &store : nullptr;
    }

    // How many stores ago that one came, from 1, or 0 if it is out of view.
    __attribute__((always_inline)) uint32_t age_of_source(const record &load, View view) const
    {
        const uint32_t number = latest_to(load), age = static_cast<uint16_t>(view.next - number);
        if (age > view.reach)
            return 0;
        const Store &store = stores_[number % stores_.size()];
        const bool overlaps = load.data_address - store.address + load.data_size - 1 <
                              uint64_t{store.size} + load.data_size - 1;
        return overlaps ? age : 0;
    }

    // If the load reads from a store in view, adds all that forward() will ask. `place` has 16 bits.
    __attribute__((always_inline)) void sum_up_source(const record &load, View view, uint64_t place,
                                                      Fingerprint &summary) const
    {
        const uint64_t age = age_of_source(load, view);
        if (age == 0)
            return;
        const Store &store = stores_[latest_to(load) % stores_.size()];
        uint32_t name = 0;
        static_assert(sizeof(name) == sizeof(Name));
        std::memcpy(&name, &store.name, sizeof(name));
        summary.add(((load.data_address - store.address) << 16 | age) << 16 | place,
                    uint64_t{name} << 32 | store.size);
    }

    const Store &of_age(uint64_t age) const { return stores_[(addresses_.next - age) % stores_.size()]; }

    // A renamer pairs a load with a store of a general register by the registers that form their addresses.
    __attribute__((always_inline)) static Forwarding forwarding(const Store &store, const record &load)
    {
        const uint64_t offset = load.data_address - store.address;
        if (offset >= store.size || offset + load.data_size > store.size)
            return stalled;
        const Name name = name_of(load);
        const bool paired = load.data_size == store.size && store.size - 4 <= 4 &&
                            name.base == store.name.base && name.index == store.name.index &&
                            is_general(name) && is_general(store.name);
        return paired ? renamed : forwarded;
    }

    // When the load can have that store's bytes.
    __attribute__((always_inline)) uint64_t forward(const Store &store, const record &load) const
    {
        return store.data_cycle + delays_[forwarding(store, load)];
    }

    // The store, if it is still the latest to its address, has its data sooner than it was offered.
    void hasten(const record &store, uint64_t offered, uint64_t issue, uint64_t data_cycle)
    {
        Store &latest = stores_[latest_to(store) % stores_.size()];
        if (latest.address == store.data_address && latest.data_cycle == offered) {
            latest.issue = issue;
            latest.data_cycle = data_cycle;
        }
    }

    void flush() { forget_all_but(0); }

    Addresses &addresses() { return addresses_; }

    // How many of the latest stores can delay an instruction that dispatches from this cycle on.
    uint64_t live(uint64_t dispatch) const
    {
        uint64_t count = 0;
        while (count < std::min(addresses_.next - oldest_, longest_reach) &&
               of_age(count + 1).written + longest_delay_ > dispatch)
            count++;
        return count;
    }

    void save(Snapshot &snapshot, uint64_t dispatch) const
    {
        const uint64_t count = live(dispatch);
        snapshot.put(count);
        for (uint64_t age = 1; age <= count; age++) {
            snapshot.put_cycle(of_age(age).issue, dispatch);
            snapshot.put_cycle(of_age(age).data_cycle + longest_delay_, dispatch);
            snapshot.put_cycle(of_age(age).written + longest_delay_, dispatch);
        }
        snapshot.put_cycle(last_issue_, dispatch);
    }

    void restore(Snapshot::Reader &snapshot, uint64_t dispatch)
    {
        const uint64_t count = snapshot.get();
        forget_all_but(count);
        for (uint64_t age = 1; age <= count; age++) {
            Store &store = stores_[(addresses_.next - age) % stores_.size()];
            store.issue = snapshot.get_cycle(dispatch);
            store.data_cycle = snapshot.get_cycle(dispatch - longest_delay_);
            store.written = snapshot.get_cycle(dispatch - longest_delay_);
        }
        last_written_ = count != 0 ? of_age(1).written : 0;
        last_issue_ = snapshot.get_cycle(dispatch);
    }

private:
    static constexpr uint64_t longest_reach =
        MAX_WINDOW + MAX_WINDOW / 2; // the rest is for note() to run ahead in

    static Name name_of(const record &access)
    {
        const decoded &decoded = access.decoded;
        return {decoded.address_sources[0], decoded.address_sources[1], decoded.instruction_class,
                decoded.operation};
    }

    static bool is_general(Name name)
    {
        return name.operation != OPERATION_VECTOR_ACCESS && name.instruction_class < CLASS_FLOAT;
    }

    uint32_t latest_to(const record &access) const
    {
        return addresses_.latest[(access.data_address >> 3) % addresses_.latest.size()];
    }

    void forget_all_but(uint64_t count)
    {
        oldest_ = addresses_.next - count;
        for (uint64_t age = count + 1; age <= entries_; age++)
            stores_[(addresses_.next - age) % stores_.size()].written = 0;
        last_written_ = last_issue_ = 0;
    }

    const std::array<uint64_t, 3> delays_; // by Forwarding
    const uint64_t longest_delay_, entries_;
    uint64_t oldest_ = 0; // that may forward
    uint64_t last_written_ = 0, last_issue_ = 0;
    Addresses addresses_{};
    std::array<Store, size_t{2} * MAX_WINDOW> stores_{};
};

} // namespace pmusim
