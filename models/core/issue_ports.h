// How many instructions each kind of execution unit has accepted in each cycle.
#pragma once

#include "models/chip_config.h"

#include <array>

namespace pmusim
{

enum Port : uint8_t {
    port_fixed,
    port_multiply,
    port_load_store,
    port_store, // a store takes one of these as well
    port_vector,
    port_branch,
    port_condition,
    no_port
};

class IssuePorts
{
public:
    explicit IssuePorts(const chip_config &config)
    {
        const auto &units = config.units;
        const std::array<uint64_t, no_port> counts = {units.fixed,    units.multiply, units.load_store,
                                                      units.store,    units.vector,   units.branch,
                                                      units.condition};
        for (uint32_t port = 0; port < no_port; port++)
            all_free_ |= counts.at(port) << (port * count_bits);
    }

    // Takes a unit in the first cycle from `cycle` on that has one free, and returns that cycle.
    uint64_t reserve(Port port, uint64_t cycle) { return reserve(port, port, cycle); }

    // The same for a unit of each of two ports, which may be one port.
    uint64_t reserve(Port port, Port other_port, uint64_t cycle)
    {
        const uint64_t other = UINT64_C(1) << (other_port * count_bits);
        const uint64_t one = UINT64_C(1) << (port * count_bits);
        for (;; cycle++) {
            uint64_t &entry = cycles_[cycle % cycles_.size()];
            const uint64_t stamp = (cycle + epoch_) << stamp_shift;
            const uint64_t free = (entry ^ stamp) >> stamp_shift == 0 ? entry : stamp | all_free_;
            if ((free & one * MAX_WIDTH) != 0 && (free & other * MAX_WIDTH) != 0) {
                entry = free - (one | other);
                return cycle;
            }
        }
    }

    // Outdates every stamp, which frees what flushed instructions had reserved.
    void flush() { epoch_ += UINT64_C(1) << 24; }

private:
    static constexpr uint32_t count_bits = 4;
    static constexpr uint32_t stamp_shift = no_port * count_bits;
    static_assert(MAX_WIDTH == (1 << count_bits) - 1);

    uint64_t all_free_ = 0;
    uint64_t epoch_ = 1;
    std::array<uint64_t, 1024> cycles_{}; // a stamp that says which cycle, above the free units of each port
};

} // namespace pmusim
