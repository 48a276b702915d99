// Branch prediction. Directions and indirect targets come from tables, and returns from a link stack. Direct
// targets are always known.
#pragma once

#include "models/core/outcome_tables.h"
#include "models/core/path.h"
#include "models/stream.h"

#include <memory>

namespace pmusim
{

class Predictor
{
public:
    explicit Predictor(const chip_config &config);

    // Learns branches that are not timed.
    void warm(const record *branches, uint32_t count);

    // Predicts, learns the outcome, and returns the signals of a wrong prediction, or 0.
    __attribute__((always_inline)) uint64_t mispredicts(const record &branch)
    {
        words_.pass_branches(1);
        uint64_t wrong = wrong_direction(branch, history_);
        if (branch.taken == 0)
            return wrong;
        wrong |= wrong_target(branch, history_);
        wrong |= wrong_link(branch);
        const uint64_t hop = hop_of(branch) >> hop_shift;
        hops_[taken_++ % hops_.size()] = static_cast<uint8_t>(hop);
        history_ = history_ << 1 ^ hop;
        return wrong;
    }

    // The same for all the branches of a path. Adds those that were wrong to the summary.
    void follow(const Path &path, const record *records, Fingerprint &summary);
    void prefetch(const Path &path) const { __builtin_prefetch(&course_for(path)); }

    // Forgets the latest branch.
    void take_back(const record &branch);

private:
    // A path, met with one history. Most of its branches were right and taught nothing the last time, and
    // will be so again until a word that they read changes.
    struct Course {
        uint64_t path; // its name_of(), which still holds when the path is made anew
        uint64_t history;
        uint64_t in_doubt; // a bit for each of the other branches
        uint32_t watchers; // the first of them, with one for each branch
        bool is_watched;   // it has been met twice
    };

    static constexpr uint32_t course_bits = 14;

    __attribute__((always_inline)) uint64_t wrong_direction(const record &branch, uint64_t history)
    {
        const bool wrong = (branch.decoded.traits & IS_CONDITIONAL) != 0 &&
                           directions_.mispredicts(branch.address, history, branch.taken, words_);
        return wrong ? SIGNAL_BIT(SIGNAL_MISPREDICT) | SIGNAL_BIT(SIGNAL_WRONG_DIRECTION) : 0;
    }

    static bool has_target(const record &branch)
    {
        return (branch.decoded.traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT;
    }

    __attribute__((always_inline)) uint64_t wrong_target(const record &taken, uint64_t history)
    {
        const auto target = static_cast<uint32_t>(hop_of(taken) >> 48) | 1;
        const bool wrong = has_target(taken) && targets_.mispredicts(taken.address, history, target, words_);
        return wrong ? SIGNAL_BIT(SIGNAL_MISPREDICT) : 0;
    }

    // A call to the next instruction only reads the program counter.
    static bool pushes_link(const record &taken)
    {
        return (taken.decoded.traits & IS_CALL) != 0 && taken.next != taken.address + taken.decoded.length;
    }

    void raise_link_top() { link_top_ = link_top_ == last_link_ ? 0 : link_top_ + 1; }
    void lower_link_top() { link_top_ = link_top_ == 0 ? last_link_ : link_top_ - 1; }

    __attribute__((always_inline)) uint64_t wrong_link(const record &taken)
    {
        bool wrong = false;
        if ((taken.decoded.traits & IS_RETURN) != 0) {
            wrong = links_[link_top_] != static_cast<uint32_t>(taken.next);
            lower_link_top();
        }
        if (pushes_link(taken)) {
            raise_link_top();
            words_.write(links_[link_top_], static_cast<uint32_t>(taken.address + taken.decoded.length));
        }
        return wrong ? SIGNAL_BIT(SIGNAL_MISPREDICT) : 0;
    }

    static uint64_t name_of(const Path &path) { return static_cast<uint64_t>(path.code >> 64); }

    Course &course_for(const Path &path) const
    {
        const uint64_t key = history_ * 0x94d049bb133111eb + name_of(path);
        return courses_.get()[(key ^ key >> 29) * 0x9e3779b97f4a7c15 >> (64 - course_bits)];
    }

    void start_watching(Course &course, const Path &path, const record *records);
    void follow_course(Course &course, const Path &path, const record *records, Fingerprint &summary);
    void forget_courses();
    void add_hops(const Path &path);
    uint64_t ask_tables(Course &course, uint32_t number, const record &branch);

    const uint32_t last_link_;
    uint32_t link_top_ = 0;
    uint64_t history_ = 0; // each taken branch shifts it by one bit
    uint64_t taken_ = 0;
    TrainedWords words_;
    uint32_t *const links_;
    OutcomeTables directions_, targets_;
    std::unique_ptr<Course, void (*)(void *)> courses_; // calloc leaves its pages untouched
    std::vector<uint64_t> histories_;                   // before the branch of each watcher
    // Of each taken branch that can be in flight, and of those that made the history before it.
    std::array<uint8_t, std::size_t{8} * MAX_WINDOW> hops_{};
};

} // namespace pmusim
