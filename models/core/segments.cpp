#include "models/core/segments.h"

namespace pmusim
{

Path *Segments::look_up_path(const record *records, Path *&likely)
{
    const uint32_t length = Path::length_of(records);
    if (length == 0)
        return nullptr;
    const Fingerprint::Value code = Path::code_of(records, length);
    Path *&path = paths_[code];
    if (path == nullptr)
        path = &arena_.make<Path>(records, length, code, line_mask_, arena_);
    return likely = path;
}

Segment &Segments::add(SegmentName name, const std::vector<PackedSlot> &slots)
{
    Segment &segment = arena_.make<Segment>();
    segment.name = name;
    segment.next_in_bucket = std::exchange(buckets_[bucket_of(name.key)], &segment);
    std::vector<Segment::Completion> completions;
    std::vector<uint8_t> taken_branches;
    completions.reserve(slots.size());
    taken_branches.reserve(slots.size());
    for (size_t place = 0; place < slots.size(); place++) {
        const PackedSlot &slot = slots[place];
        if (completions.empty() || completions.back().cycle != slot.complete)
            completions.push_back({static_cast<uint16_t>(place), slot.complete});
        if ((slot.signals & SIGNAL_BIT(SIGNAL_TAKEN_BRANCH)) != 0)
            taken_branches.push_back(static_cast<uint8_t>(place));
        segment.signals |= slot.signals;
        segment.events += std::max<uint8_t>(slot.ops, 1);
    }
    segment.completions = arena_.copy(completions);
    segment.taken_branches = arena_.copy(taken_branches);
    segment.slots = arena_.copy(slots, 1); // unpack_slots() reads on
    return segment;
}

void Segments::clear()
{
    arena_.clear();
    paths_.clear();
    buckets_.fill(nullptr);
    likely_paths_.fill(nullptr);
    likely_segments_.fill(nullptr);
}

} // namespace pmusim
