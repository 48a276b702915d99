// Simulated cycles as SystemC time.
#pragma once

#include <cstdint>
#include <systemc>

namespace pmusim
{

// A cycle is one nanosecond of SystemC's time, whatever the config's frequency, at its default resolution.
constexpr uint64_t ticks_per_cycle = 1000;

inline sc_core::sc_time cycles(uint64_t count)
{
    return sc_core::sc_time::from_value(count * ticks_per_cycle);
}

inline uint64_t whole_cycles(const sc_core::sc_time &time)
{
    return time.value() / ticks_per_cycle;
}

} // namespace pmusim
