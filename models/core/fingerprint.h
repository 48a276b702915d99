// A hash of 128 bits: NH, from UMAC. With keys that the input knows nothing of, two inputs of equal length
// collide with a chance of at most one in 2^64.
#pragma once

#include "models/random.h"

#include <array>
#include <cstddef>

namespace pmusim
{

class Fingerprint
{
public:
    __extension__ using Value = unsigned __int128;

    static constexpr size_t most_pairs = 1024;

    void add(uint64_t first, uint64_t second)
    {
        sum_ += Value{first + key_[0]} * (second + key_[1]);
        key_ += 2;
    }

    void add(Value value) { add(static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)); }
    Value value() const { return sum_; }

private:
    static constexpr std::array<uint64_t, 2 * most_pairs> keys = [] {
        std::array<uint64_t, 2 * most_pairs> made{};
        for (size_t index = 0; index < made.size(); index++)
            made[index] = Random::mix(index);
        return made;
    }();

    Value sum_ = 0;
    const uint64_t *key_ = keys.data();
};

} // namespace pmusim
