#include "models/core/backlog.h"

namespace pmusim
{

void Backlog::write_from(const Entry &entry, uint64_t first) const
{
    while (first < entry.end) {
        const uint64_t end = std::min(entry.end, (first | ring_mask_) + 1);
        entry.unpack(first, end, &ring_[first & ring_mask_]);
        first = end;
    }
}

void Backlog::write_youngest(uint64_t instructions)
{
    const uint64_t oldest = scheduled_ - std::min({instructions, scheduled_, ring_mask_ + 1});
    for (; count != 0; count--, added_--) {
        Entry &entry = entries_[(added_ - 1) % entries_.size()];
        write_from(entry, std::max(entry.first, oldest));
        if (entry.first < oldest) {
            entry.end = std::min(entry.end, oldest);
            break;
        }
    }
    count = instructions > ring_mask_ ? 0 : count;
}

void Backlog::answer()
{
    write_all();
    rest_ = scheduled_ < rests_until_ + shortest_rest ? std::min(2 * rest_, longest_rest) : shortest_rest;
    rests_until_ = scheduled_ + rest_;
}

Backlog::Piece Backlog::piece_at(uint64_t seq) const
{
    uint64_t next = NEVER;
    for (uint64_t age = 1; age <= count; age++) {
        const Entry &entry = entries_[(added_ - age) % entries_.size()];
        if (entry.first <= seq)
            return seq < entry.end ? Piece{&entry, entry.end} : Piece{nullptr, next};
        next = entry.first;
    }
    return {nullptr, next};
}

const slot *Backlog::peek(uint64_t seq, slot *copy) const
{
    const Entry *entry = piece_at(seq).entry;
    if (entry == nullptr)
        return &ring_[seq & ring_mask_];
    entry->unpack(seq, seq + 1, copy);
    return copy;
}

uint64_t Backlog::dispatch_of(uint64_t seq) const
{
    const Entry *entry = piece_at(seq).entry;
    return entry != nullptr ? entry->cycle + entry->segment->slots[seq - entry->first].dispatch
                            : ring_[seq & ring_mask_].dispatch;
}

// A search of the slots would miss the host's cache at each step.
uint64_t Backlog::Entry::first_to_complete_after(moment when) const
{
    uint64_t found = end;
    for (size_t index = segment->completions.size(); index-- > 0;) {
        const Segment::Completion &completion = segment->completions[index];
        if (cycle + completion.cycle < when.cycle)
            break;
        const uint64_t least = cycle + completion.cycle == when.cycle ? when.rank : 0;
        found = std::min(found, std::max(first + completion.place, least));
    }
    return found;
}

uint64_t Backlog::first_to_complete_after(moment when, uint64_t low) const
{
    const auto is_after = [&](uint64_t seq) {
        return is_before(when, {ring_[seq & ring_mask_].complete, seq + 1});
    };
    uint64_t high = scheduled_;
    for (uint64_t age = 1; age <= count && low < high; age++) {
        const Entry &entry = entries_[(added_ - age) % entries_.size()];
        // Written slots may lie between it and the next.
        if (entry.end <= low || (entry.end < high && !is_after(entry.end))) {
            low = std::max(low, entry.end);
            break;
        }
        if (!is_before(when, {entry.completed_before, entry.first}))
            return std::max(low, entry.first_to_complete_after(when));
        high = entry.first;
    }
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (is_after(middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

} // namespace pmusim

void backlog_write(backlog *backlog)
{
    static_cast<pmusim::Backlog *>(backlog)->answer();
}

const slot *backlog_peek(const backlog *backlog, uint64_t seq, slot *copy)
{
    return static_cast<const pmusim::Backlog *>(backlog)->peek(seq, copy);
}
