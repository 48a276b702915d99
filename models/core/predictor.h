// Branch prediction: a local and a global table with a selector between them, a cache of indirect targets,
// and a link stack. Direct targets are always known.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"

#include <array>
#include <vector>

namespace pmusim
{

class Predictor
{
public:
    // What one branch overwrote, so that a flushed branch can be forgotten.
    struct Undo {
        uint64_t link, target;
        uint32_t history;
        uint8_t link_top, local, global, selector;
    };

    explicit Predictor(const chip_config &config)
        : direction_mask_(config.predictor.entries - 1),
          history_mask_((1U << config.predictor.history_bits) - 1),
          link_mask_(config.predictor.link_stack - 1), target_mask_(config.predictor.target_entries - 1),
          address_shift_(config.cpu.pmu == PMU_AMD_IBS ? 0 : 2), local_(config.predictor.entries),
          global_(config.predictor.entries, Counter::weak_no), targets_(config.predictor.target_entries)
    {
    }

    // Predicts, learns the outcome, and says whether the prediction was wrong.
    __attribute__((always_inline)) bool mispredicts(const record &branch, Undo &undo)
    {
        const uint32_t traits = branch.decoded.traits;
        undo.history = history_;
        undo.link_top = static_cast<uint8_t>(link_top_);
        bool wrong = false;
        if (branch.taken != 0 && (traits & (IS_INDIRECT | IS_RETURN | IS_CALL)) != 0)
            wrong = misses_target(branch, undo);
        if ((traits & IS_CONDITIONAL) != 0)
            wrong |= misses_direction(branch, undo);
        return wrong;
    }

    // Call for the youngest branch first.
    void forget(const record &branch, const Undo &undo)
    {
        history_ = undo.history;
        if ((branch.decoded.traits & IS_CONDITIONAL) != 0) {
            local_entry(branch) = {Counter{undo.local}, Counter{undo.selector}};
            global_entry(branch) = Counter{undo.global};
        }
        if (pushes_link(branch))
            links_[link_top_] = undo.link;
        if (uses_target_cache(branch))
            target_entry(branch) = undo.target;
        link_top_ = undo.link_top;
    }

private:
    // An enum, since the compiler must assume that a store of a plain byte changes anything at all.
    enum class Counter : uint8_t {
        strong_no,
        weak_no,
        weak_yes,
        strong_yes
    };

    struct Local {
        Counter taken = Counter::weak_no;
        Counter prefers_global = Counter::weak_no;
    };

    static bool says_yes(Counter counter) { return counter >= Counter::weak_yes; }

    static Counter trained(Counter counter, bool yes)
    {
        static constexpr std::array<uint8_t, 8> next = {0, 1, 0, 2, 1, 3, 2, 3};
        return Counter{next[static_cast<uint32_t>(counter) * 2 + static_cast<uint32_t>(yes)]};
    }

    // A call to the next instruction only reads the program counter.
    static bool pushes_link(const record &branch)
    {
        return branch.taken != 0 && (branch.decoded.traits & IS_CALL) != 0 &&
               branch.next != branch.address + branch.decoded.length;
    }

    static bool uses_target_cache(const record &branch)
    {
        return branch.taken != 0 && (branch.decoded.traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT;
    }

    uint64_t index_of(const record &branch) const { return branch.address >> address_shift_; }
    Local &local_entry(const record &branch) { return local_[index_of(branch) & direction_mask_]; }
    Counter &global_entry(const record &branch)
    {
        return global_[(index_of(branch) ^ history_) & direction_mask_];
    }
    uint64_t &target_entry(const record &branch)
    {
        return targets_[(index_of(branch) ^ history_) & target_mask_];
    }

    bool misses_direction(const record &branch, Undo &undo)
    {
        const bool taken = branch.taken != 0;
        Local &local = local_entry(branch);
        Counter &global = global_entry(branch);
        undo.local = static_cast<uint8_t>(local.taken);
        undo.selector = static_cast<uint8_t>(local.prefers_global);
        undo.global = static_cast<uint8_t>(global);
        const bool local_right = says_yes(local.taken) == taken;
        const bool global_right = says_yes(global) == taken;
        const bool right = says_yes(local.prefers_global) ? global_right : local_right;
        if (local_right != global_right)
            local.prefers_global = trained(local.prefers_global, global_right);
        local.taken = trained(local.taken, taken);
        global = trained(global, taken);
        history_ = (history_ << 1 | branch.taken) & history_mask_;
        return !right;
    }

    bool misses_target(const record &branch, Undo &undo)
    {
        uint64_t predicted = branch.next;
        if ((branch.decoded.traits & IS_RETURN) != 0) {
            predicted = links_[link_top_];
            link_top_ = (link_top_ - 1) & link_mask_;
        } else if (uses_target_cache(branch)) {
            uint64_t &target = target_entry(branch);
            undo.target = predicted = target;
            target = branch.next;
        }
        if (pushes_link(branch)) {
            link_top_ = (link_top_ + 1) & link_mask_;
            undo.link = links_[link_top_];
            links_[link_top_] = branch.address + branch.decoded.length;
        }
        return predicted != branch.next;
    }

    const uint32_t direction_mask_, history_mask_, link_mask_, target_mask_, address_shift_;
    uint32_t history_ = 0;
    uint32_t link_top_ = 0;
    std::vector<Local> local_;
    std::vector<Counter> global_;
    std::vector<uint64_t> targets_;
    std::array<uint64_t, 256> links_{};
};

} // namespace pmusim
