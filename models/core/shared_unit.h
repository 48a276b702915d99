// A divider or a bus: something that serves one request at a time. Requests are timed in program order but
// happen in any order, so it keeps its busy times, and an early request takes an early gap.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace pmusim
{

class SharedUnit
{
public:
    // Returns the first time from `start` on at which the unit is free for `length`, and takes it.
    uint64_t reserve(uint64_t start, uint64_t length)
    {
        uint32_t next = count_;
        while (next > 0 && busy_[next - 1].end > start)
            next--;
        for (; next < count_ && busy_[next].start < start + length; next++)
            start = busy_[next].end;
        if (next > 0 && busy_[next - 1].end == start)
            busy_[next - 1].end += length;
        else
            insert(next, {start, start + length});
        return start;
    }

    void clear() { count_ = 0; }

private:
    struct Interval {
        uint64_t start, end;
    };

    void insert(uint32_t place, Interval interval)
    {
        std::copy_backward(busy_.begin() + place, busy_.begin() + count_, busy_.begin() + count_ + 1);
        busy_[place] = interval;
        // The earlier half is forgotten, which only a request that overtakes all of the rest could tell.
        if (++count_ == busy_.size()) {
            count_ /= 2;
            std::copy(busy_.begin() + count_, busy_.end(), busy_.begin());
        }
    }

    std::array<Interval, 128> busy_{}; // in order of time
    uint32_t count_ = 0;
};

} // namespace pmusim
