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
    }

    // Returns the first cycle from `cycle` on with room for the entry, and takes it.
    __attribute__((always_inline)) uint64_t enter(uint32_t entry, uint64_t cycle)
    {
        count_ += entry;
        if (__builtin_expect((count_ & overflows) == 0 && cycle - counted_ < leaving_.size() / 4, 1))
            return cycle;
        for (; counted_ < cycle || (count_ & overflows) != 0; counted_++) {
            if (count_ == empty_ + entry) {
                counted_ = cycle;
                break;
            }
            count_ -= std::exchange(leaving_[counted_ % leaving_.size()], 0);
        }
        return std::max(cycle, counted_);
    }

    // An op that waits longer than the calendar reaches is taken to leave at its end.
    void leave(uint32_t entry, uint64_t cycle)
    {
        leaving_[std::min(cycle, counted_ + leaving_.size() - 1) % leaving_.size()] += entry;
    }

    void flush(uint64_t cycle)
    {
        leaving_.fill(0);
        count_ = empty_;
        counted_ = cycle;
    }

private:
    static constexpr uint32_t overflows = 0x80008000;

    static uint32_t capacity(uint64_t entries)
    {
        return static_cast<uint32_t>(entries == 0 ? uint64_t{MAX_WINDOW} : entries);
    }

    const uint32_t empty_;
    uint32_t count_;
    uint64_t counted_ = 0; // those that left before this cycle are out of the count
    std::array<uint32_t, 1024> leaving_{};
};

} // namespace pmusim
