// How many ops wait to issue. When a queue is full of a chain, independent work behind it cannot start.
#pragma once

#include "models/chip_config.h"

#include <algorithm>
#include <array>
#include <utility>

namespace pmusim
{

class IssueQueues
{
public:
    // An op's entry. The two queues are counted in the halves of one word.
    static constexpr uint32_t fixed_entry = 1, vector_entry = 1 << 16;

    explicit IssueQueues(const chip_config &config)
        : empty_(overflows - (capacity(config.core.issue_queue) + 1) * fixed_entry -
                 (capacity(config.core.vector_queue) + 1) * vector_entry),
          count_(empty_)
    {
        counted_until(0);
    }

    // Returns the first cycle from `cycle` on with room for the entry, and takes it.
    __attribute__((always_inline)) uint64_t enter(uint32_t entry, uint64_t cycle)
    {
        count_ += entry;
        if (__builtin_expect((count_ & overflows) == 0 && cycle < recount_, 1))
            return cycle;
        return drain(cycle);
    }

    // An op that waits longer than the calendar reaches is taken to leave at its end.
    void leave(uint32_t entry, uint64_t cycle)
    {
        leaving_[std::min(cycle, reach_) % leaving_.size()] += entry;
    }

    void flush(uint64_t cycle)
    {
        leaving_.fill(0);
        count_ = empty_;
        counted_until(cycle);
    }

private:
    static constexpr uint32_t overflows = 0x80008000;

    static uint32_t capacity(uint64_t entries)
    {
        return static_cast<uint32_t>(entries == 0 ? uint64_t{MAX_WINDOW} : entries);
    }

    uint64_t drain(uint64_t cycle)
    {
        uint32_t count = count_;
        uint64_t counted = std::max(counted_, cycle - std::min<uint64_t>(cycle, leaving_.size()));
        for (; counted < cycle; counted++)
            count -= std::exchange(leaving_[counted % leaving_.size()], 0);
        for (; (count & overflows) != 0; counted++)
            count -= std::exchange(leaving_[counted % leaving_.size()], 0);
        count_ = count;
        counted_until(counted);
        return counted;
    }

    void counted_until(uint64_t cycle)
    {
        counted_ = cycle;
        recount_ = cycle + leaving_.size() / 4;
        reach_ = cycle + leaving_.size() - 1;
    }

    const uint32_t empty_;
    uint32_t count_;
    uint64_t counted_ = 0; // those that left before this cycle are out of the count
    uint64_t recount_ = 0; // they are counted again by this cycle, full or not
    uint64_t reach_ = 0;   // the calendar's last cycle
    std::array<uint32_t, 1024> leaving_{};
};

} // namespace pmusim
