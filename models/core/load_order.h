// Decides whether a load goes ahead of older stores whose addresses are unknown. It does, unless it has
// lately read from such a store.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"
#include "models/core/arena.h"

#include <array>
#include <cstddef>
#include <optional>

namespace pmusim
{

class LoadOrder
{
public:
    static constexpr size_t entry_count = 512; // by the load's address

    using Entries = std::array<uint64_t, entry_count / 64>; // a bit for each

    struct Decision {
        uint16_t entry;
        bool conflicts, waits;
    };

    // Those of a segment.
    struct Decisions {
        bool has_wait = false;
        Entries asked{};
        Items<Decision> list;
    };

    explicit LoadOrder(const chip_config &config) : caution_(static_cast<uint16_t>(config.core.load_caution))
    {
    }

    bool exists() const { return caution_ != 0; }

    // For a load that could issue before an older store. It conflicts if it reads from one of those.
    bool waits(uint64_t address, bool conflicts)
    {
        Decision &decision = recent_[decided_++ % recent_.size()];
        decision = {static_cast<uint16_t>((address ^ address >> 9) % entry_count), conflicts, false};
        return decision.waits = decide(decision);
    }

    uint64_t decided() const { return decided_; }

    // There may be up to MAX_LOOKAHEAD of them.
    Decisions decisions_since(uint64_t first, Arena &arena) const
    {
        Decisions decisions{false, {}, arena.make_items<Decision>(decided_ - first)};
        for (Decision &decision : decisions.list) {
            decision = recent_[first++ % recent_.size()];
            decisions.asked[decision.entry / 64] |= UINT64_C(1) << decision.entry % 64;
            decisions.has_wait |= decision.waits;
        }
        return decisions;
    }

    // Makes the same decisions again. If one comes out otherwise, changes nothing and returns its index.
    std::optional<size_t> repeat(const Decisions &decisions)
    {
        repeated_ = 0;
        if (!decisions.has_wait && !asks_cautious(decisions))
            return std::nullopt;
        for (const Decision decision : decisions.list) {
            const size_t index = repeated_++;
            before_[index] = waits_[decision.entry];
            if (decide(decision) != decision.waits) {
                take_back(decisions);
                return index;
            }
        }
        return std::nullopt;
    }

    // Those that have just been repeated.
    void take_back(const Decisions &decisions)
    {
        for (size_t index = repeated_; index-- > 0;)
            set(decisions.list[index].entry, before_[index]);
    }

private:
    bool asks_cautious(const Decisions &decisions) const
    {
        uint64_t common = 0;
#pragma GCC unroll 8
        for (size_t word = 0; word < cautious_.size(); word++)
            common |= cautious_[word] & decisions.asked[word];
        return common != 0;
    }

    bool decide(Decision decision)
    {
        const uint16_t left = decision.conflicts ? caution_ : waits_[decision.entry];
        if (left != 0)
            set(decision.entry, left - 1);
        return left != 0;
    }

    void set(uint16_t entry, uint16_t waits)
    {
        waits_[entry] = waits;
        uint64_t &word = cautious_[entry / 64];
        word = (word & ~(UINT64_C(1) << entry % 64)) | uint64_t{waits != 0} << entry % 64;
    }

    const uint16_t caution_;
    uint64_t decided_ = 0;
    size_t repeated_ = 0;
    Entries cautious_{}; // those that have waits left
    std::array<uint16_t, entry_count> waits_{};
    std::array<Decision, MAX_LOOKAHEAD> recent_{};
    std::array<uint16_t, MAX_LOOKAHEAD> before_{}; // what repeat() has overwritten
};

} // namespace pmusim
