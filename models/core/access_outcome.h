// How a data access differed from a plain hit, for which every field is 0. It is all that the stages learn
// from the caches.
#pragma once

#include "models/stream.h"

namespace pmusim
{

struct AccessOutcome {
    uint64_t signals;
    uint64_t load_delay;        // beyond the L1's latency
    uint64_t translation_delay; // of a store, from its issue
    uint64_t write_delay;       // likewise, until it has its line; only the store queue waits for this
    uint64_t open_misses;

    bool is_plain() const
    {
        return (signals | load_delay | translation_delay | write_delay | open_misses) == 0;
    }

    bool operator==(const AccessOutcome &other) const
    {
        return signals == other.signals && load_delay == other.load_delay &&
               translation_delay == other.translation_delay && write_delay == other.write_delay &&
               open_misses == other.open_misses;
    }

    bool has(uint32_t signal) const { return (signals & SIGNAL_BIT(signal)) != 0; }
    uint64_t load_hit_signal() const { return has(SIGNAL_LOAD_MISS) ? 0 : SIGNAL_BIT(SIGNAL_LOAD_HIT); }
};

} // namespace pmusim
