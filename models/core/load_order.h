// Decides whether a load goes ahead of older stores whose addresses are unknown. It does, unless it has
// lately read from such a store.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"

#include <array>
#include <cstddef>
#include <vector>

namespace pmusim
{

class LoadOrder
{
public:
    struct Decision {
        uint16_t entry;
        bool conflicts, waits;
    };

    explicit LoadOrder(const chip_config &config) : caution_(static_cast<uint16_t>(config.core.load_caution))
    {
    }

    bool exists() const { return caution_ != 0; }

    // For a load that could issue before an older store. It conflicts if it reads from one of those.
    bool waits(uint64_t address, bool conflicts)
    {
        Decision &decision = recent_[decided_++ % recent_.size()];
        decision = {static_cast<uint16_t>((address ^ address >> 9) % waits_.size()), conflicts, false};
        return decision.waits = decide(decision);
    }

    uint64_t decided() const { return decided_; }

    // There may be up to MAX_LOOKAHEAD of them.
    std::vector<Decision> decisions_since(uint64_t first) const
    {
        std::vector<Decision> decisions(decided_ - first);
        for (Decision &decision : decisions)
            decision = recent_[first++ % recent_.size()];
        return decisions;
    }

    // Makes the same decisions again, and returns how many came out the same. Unless all do, nothing changes.
    size_t repeat(const std::vector<Decision> &decisions)
    {
        std::array<uint16_t, MAX_LOOKAHEAD> before; // NOLINT(*-member-init)
        for (size_t index = 0; index < decisions.size(); index++) {
            before[index] = waits_[decisions[index].entry];
            if (decide(decisions[index]) == decisions[index].waits)
                continue;
            for (size_t undone = index + 1; undone-- > 0;)
                waits_[decisions[undone].entry] = before[undone];
            return index;
        }
        return decisions.size();
    }

private:
    bool decide(Decision decision)
    {
        uint16_t &waits = waits_[decision.entry];
        const uint16_t left = decision.conflicts ? caution_ : waits;
        waits = left - static_cast<uint16_t>(left != 0);
        return left != 0;
    }

    const uint16_t caution_;
    uint64_t decided_ = 0;
    std::array<uint16_t, 512> waits_{}; // by the load's address
    std::array<Decision, MAX_LOOKAHEAD> recent_{};
};

} // namespace pmusim
