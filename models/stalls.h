// Which of the cycles in which nothing completes raise each stall signal.
#pragma once

#include "models/stream.h"

namespace pmusim
{

struct Cycles {
    uint64_t first, last; // none if first > last
};

// Of the cycles in which instruction `seq` is the oldest, those that raise the signal.
Cycles stalled_cycles(const span &span, uint64_t seq, enum signal signal, Cycles oldest_for);

} // namespace pmusim
