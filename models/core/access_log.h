// The accesses of the current segment that were no plain hits. An access cannot be taken back, so when a
// replay has made some and then fails, the stages read their outcomes here.
#pragma once

#include "models/core/access_outcome.h"
#include "models/core/fingerprint.h"

#include <vector>

namespace pmusim
{

class AccessLog
{
public:
    struct Entry {
        uint64_t place; // in the segment
        AccessOutcome outcome;

        void sum_up(Fingerprint &summary) const
        {
            summary.add(place, outcome.signals);
            summary.add(outcome.load_delay, outcome.open_misses);
            summary.add(outcome.translation_delay, outcome.write_delay);
        }
    };

    // For the segment that starts with instruction `first`.
    void open(uint64_t first)
    {
        first_ = first;
        entries_.clear();
    }

    const std::vector<Entry> &entries() const { return entries_; }

    void add(uint64_t seq, const AccessOutcome &outcome)
    {
        if (seq - first_ < MAX_LOOKAHEAD && !outcome.is_plain())
            entries_.push_back({seq - first_, outcome});
    }

    // The accesses of the instructions before `seq` have been made.
    void pass(uint64_t seq) { passed_ = seq; }
    bool has_passed(uint64_t seq) const { return seq < passed_; }

    // From now on, nothing has been passed and nothing is added.
    void close()
    {
        first_ = closed;
        passed_ = 0;
    }

    AccessOutcome outcome_of(uint64_t seq) const
    {
        for (const Entry &entry : entries_)
            if (entry.place == seq - first_)
                return entry.outcome;
        return {};
    }

private:
    static constexpr uint64_t closed = NEVER - MAX_LOOKAHEAD; // far from every seq

    uint64_t first_ = closed, passed_ = 0;
    std::vector<Entry> entries_;
};

} // namespace pmusim
