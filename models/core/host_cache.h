// Hints for the cache of the machine that runs the simulation.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pmusim
{

// From any address. Returns the address after them. Inline whatever only calls this, or GCC drops the call as
// idle.
__attribute__((always_inline)) inline const void *prefetch_lines(const void *start, size_t count)
{
    auto address = reinterpret_cast<uintptr_t>(start);
#pragma GCC unroll 8
    for (size_t line = 0; line < count; line++, address += 64)
        __builtin_prefetch(reinterpret_cast<const void *>(address));
    return reinterpret_cast<const void *>(address);
}

} // namespace pmusim
