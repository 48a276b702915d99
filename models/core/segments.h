// Remembered timings. A segment is a run of instructions that ends with a taken branch. From the same state
// of the pipeline, and with the same answers from the caches, the predictors and the store queue, it takes
// the same course.
#pragma once

#include "models/core/access_log.h"
#include "models/core/load_order.h"
#include "models/core/packed_slot.h"
#include "models/core/path.h"

#include <unordered_map>
#include <utility>

namespace pmusim
{

// The state between two segments.
struct Boundary {
    Fingerprint::Value state;
    uint64_t live_stores;
};

// Whether a load waits, and what a miss costs, is known only with its timing. So segments can share a root,
// which sums up all else, and each difference in those decisions and outcomes leads from one key to another.
struct SegmentName {
    Fingerprint::Value root, key;
};

struct Segment;

// What was found the last time that the records ahead had this look. A guess spares a search, and tells the
// host what to fetch.
struct Guess {
    uint64_t look;
    Path *path;
    Segment *segment;
};

// Its cycles count from the fetch before it, and its groups from the one that was open then.
struct alignas(64) Segment {
    SegmentName name{};
    mutable Guess sequel{}; // what came after it the last time
    uint64_t signals = 0;   // of all its instructions
    uint32_t events = 0;    // the most that they can take from a budget
    uint32_t groups = 0;
    uint32_t next_fetch = 0, fetched = 0, dispatch = 0, complete = 0;
    Boundary end{};
    Items<PackedSlot> slots;
    Items<AccessLog::Entry> outcomes;
    LoadOrder::Decisions decisions;

    // A replay reads nothing from here on.
    Segment *next_in_bucket = nullptr;
    const uint64_t *snapshot = nullptr; // at its end

    // Places among the slots, for those who need no more of them.
    struct Completion {
        uint16_t place, cycle;
    };
    Items<Completion> completions; // the first slot, and each other that is the first of its cycle
    Items<uint8_t> taken_branches;
};

class Segments
{
public:
    explicit Segments(uint64_t line_mask) : line_mask_(line_mask) {}

    static uint64_t look_of(const record *records)
    {
        return ((records[0].address * 3 + records[48].address) * 5 + records[80].address) * 7 +
               records[112].address;
    }

    Guess guess(uint64_t look, const Boundary &boundary) const
    {
        return {look, likely_paths_[index_of(look)], likely_segments_[index_of(look, boundary)]};
    }

    // `previous` is the segment that was replayed just before, if any.
    void learn(const Guess &found, const Boundary &boundary, const Segment *previous)
    {
        if (previous != nullptr) {
            Guess &sequel = previous->sequel;
            if (sequel.look == found.look && sequel.path == found.path && sequel.segment == found.segment)
                return;
            sequel = found;
        }
        likely_paths_[index_of(found.look)] = found.path;
        likely_segments_[index_of(found.look, boundary)] = found.segment;
    }

    // Null if it has no end.
    Path *find_path(const record *records, uint64_t code_version, Path *&likely)
    {
        if (likely != nullptr && likely->is_taken_by(records, code_version))
            return likely;
        return look_up_path(records, likely);
    }

    Segment *find(Fingerprint::Value key) const
    {
        Segment *segment = buckets_[bucket_of(key)];
        while (segment != nullptr && segment->name.key != key)
            segment = segment->next_in_bucket;
        return segment;
    }

    // The caller fills in what the slots do not tell, with what arena() holds.
    Segment &add(SegmentName name, const std::vector<PackedSlot> &slots);
    Arena &arena() { return arena_; }

    // Unless it is, there is room for a path and a segment.
    bool is_full() const { return arena_.room() < (128 << 10); }
    void clear();

    // Looking costs time, which only finding repays. Code that seldom repeats is left alone for ever longer.
    bool is_worth_a_look(uint64_t seq) const { return seq >= rests_until_; }

    void count_hit()
    {
        credit_ = std::min(credit_ + 1, most_credit);
        rest_ = credit_ == most_credit ? shortest_rest : rest_;
    }

    void count_miss(uint64_t seq)
    {
        credit_ -= std::min(credit_, hits_per_miss);
        if (credit_ != 0)
            return;
        credit_ = first_credit;
        rests_until_ = seq + rest_;
        rest_ = std::min(2 * rest_, longest_rest);
    }

private:
    struct Hash {
        size_t operator()(Fingerprint::Value key) const noexcept { return static_cast<size_t>(key >> 64); }
    };

    static constexpr size_t most_bytes = 24 << 20, bucket_count = 1 << 14;
    static constexpr uint32_t hits_per_miss = 2; // that it takes to make up for one
    static constexpr uint32_t first_credit = 200, most_credit = 1000;
    static constexpr uint64_t shortest_rest = 1 << 15, longest_rest = 1 << 20; // instructions
    static constexpr uint32_t guess_bits = 13;

    Path *look_up_path(const record *records, Path *&likely);
    static size_t bucket_of(Fingerprint::Value key) { return Hash()(key) % bucket_count; }
    static size_t index_of(uint64_t value) { return value * 0x9e3779b97f4a7c15 >> (64 - guess_bits); }

    static size_t index_of(uint64_t look, const Boundary &boundary)
    {
        return index_of(look + static_cast<uint64_t>(boundary.state >> 64));
    }

    const uint64_t line_mask_;
    Arena arena_{most_bytes};
    std::unordered_map<Fingerprint::Value, Path *, Hash> paths_;
    std::array<Segment *, bucket_count> buckets_{};
    std::array<Path *, 1 << guess_bits> likely_paths_{};
    std::array<Segment *, 1 << guess_bits> likely_segments_{};
    uint32_t credit_ = first_credit;
    uint64_t rests_until_ = 0, rest_ = shortest_rest;
};

} // namespace pmusim
