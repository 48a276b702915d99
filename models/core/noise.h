// What a real machine does besides the program, such as refresh, snoops and a handler's cache pollution, as
// short stalls. Without them a fixed period would keep step with a loop for ever.
#pragma once

#include "models/chip_config.h"
#include "models/random.h"
#include "models/stream.h"

namespace pmusim
{

class Noise
{
public:
    Noise(const chip_config &config, Random random)
        : interval_(config.noise.interval), mean_(config.noise.stall), random_(random)
    {
    }

    // Each interval has one stall, at a random place. This is the first after `cycle`.
    uint64_t next_after(uint64_t cycle) const
    {
        if (interval_ == 0)
            return NEVER;
        for (uint64_t number = cycle / interval_;; number++) {
            const uint64_t start =
                number * interval_ + random_.draw(Chooser::noise_start, number) % interval_;
            if (start > cycle)
                return start;
        }
    }

    // Close to exponential, in integers so that every host agrees.
    uint64_t stall_at(uint64_t cycle) const
    {
        if (interval_ == 0)
            return 0;
        const uint64_t bits = random_.draw(Chooser::noise_stall, cycle);
        const uint64_t halvings = static_cast<uint64_t>(__builtin_clzll(bits | 1 << 16)) * 256 + bits % 256;
        return (halvings * mean_ + 192) / 384;
    }

private:
    const uint64_t interval_, mean_;
    const Random random_;
};

} // namespace pmusim
