// How many instructions each kind of execution unit has accepted in each cycle.
#pragma once

#include "models/chip_config.h"

#include <array>

namespace pmusim
{

enum Port : uint8_t {
    port_fixed,
    port_multiply, // these four are among the fixed-point units
    port_shift,
    port_select,
    port_bit_count,
    port_load_store,
    port_load,
    port_store,
    port_vector,
    port_float_add, // and these among the vector units
    port_float_multiply,
    port_permute,
    port_transfer,
    port_branch,
    port_condition,
    port_count
};

// A unit of each of two ports, which may be one port. Zeroes need none.
struct Ports {
    static constexpr uint32_t count_bits = 4;
    static_assert(MAX_WIDTH == (1 << count_bits) - 1 && port_count * count_bits <= 64);

    uint64_t one = 0, other = 0;

    static constexpr Ports of(Port one, Port other)
    {
        return {UINT64_C(1) << (one * count_bits), UINT64_C(1) << (other * count_bits)};
    }
};

class IssuePorts
{
public:
    explicit IssuePorts(const chip_config &config)
    {
        const auto &units = config.units;
        const std::array<uint64_t, port_count> counts = {
            units.fixed,          units.multiply, units.shift,    units.select, units.bit_count,
            units.load_store,     units.load,     units.store,    units.vector, units.float_add,
            units.float_multiply, units.permute,  units.transfer, units.branch, units.condition};
        for (uint32_t port = 0; port < port_count; port++)
            all_free_ |= counts.at(port) << (port * Ports::count_bits);
    }

    // Takes the units in the first cycle from `cycle` on that has them free, and returns that cycle.
    __attribute__((always_inline)) uint64_t reserve(Ports ports, uint64_t cycle)
    {
        for (;; cycle++) {
            Cycle &entry = cycles_[cycle % cycles_.size()];
            const uint64_t stamp = cycle + epoch_;
            const uint64_t free = entry.stamp == stamp ? entry.free : all_free_;
            if ((free & ports.one * MAX_WIDTH) != 0 && (free & ports.other * MAX_WIDTH) != 0) {
                entry = {stamp, free - (ports.one | ports.other)};
                return cycle;
            }
        }
    }

    // Outdates every stamp, which frees what flushed instructions had reserved.
    void flush() { epoch_ += UINT64_C(1) << 32; }

private:
    struct Cycle {
        uint64_t stamp, free;
    };

    uint64_t all_free_ = 0;
    uint64_t epoch_ = 1;
    std::array<Cycle, 1024> cycles_{};
};

} // namespace pmusim
