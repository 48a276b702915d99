// Replayed segments whose slots have not been written to the ring. Counting cycles and sharing them out needs
// none, so most leave the ring before anything has asked for them.
#pragma once

#include "models/core/segments.h"

namespace pmusim
{

class Backlog : public backlog
{
public:
    // A segment as it ran from instruction `first` on. It must outlive its place here.
    struct Entry {
        const Segment *segment;
        const record *records;
        uint64_t first, end;
        uint64_t cycle;            // from which the segment's cycles count
        uint64_t completed_before; // the cycle by which all older instructions have
        uint32_t group;

        uint64_t first_to_complete_after(moment when) const; // or else `end`

        void unpack(uint64_t from, uint64_t until, slot *to) const
        {
            unpack_slots(to, &segment->slots[from - first], until - from, records + (from - first), cycle,
                         group);
        }
    };

    // `scheduled` is the seq of the next instruction to be given a slot.
    Backlog(slot *ring, uint64_t ring_mask, const uint64_t &scheduled)
        : backlog{0}, ring_(ring), ring_mask_(ring_mask), scheduled_(scheduled)
    {
    }

    // False while slots have lately been asked for: it is quicker to write those at once.
    bool is_worth_using() const { return scheduled_ >= rests_until_; }

    Entry &add()
    {
        count = std::min<uint32_t>(count + 1, entries_.size());
        return entries_[added_++ % entries_.size()];
    }

    void write(const Entry &entry) const { write_from(entry, entry.first); }
    void write_youngest(uint64_t instructions);
    void write_all() { write_youngest(NEVER); }
    void answer(); // as write_all(), for one who watches the stream

    // The instructions up to `end` are all in that entry, or all written if it is null.
    struct Piece {
        const Entry *entry;
        uint64_t end;
    };

    Piece piece_at(uint64_t seq) const;

    // These hold whether or not the slot has been written.
    const slot *peek(uint64_t seq, slot *copy) const;
    uint64_t dispatch_of(uint64_t seq) const;
    uint64_t first_to_complete_after(moment when, uint64_t low) const; // from `low` on

private:
    static constexpr uint64_t shortest_rest = 1 << 11, longest_rest = 1 << 22; // instructions

    void write_from(const Entry &entry, uint64_t first) const;

    slot *const ring_;
    const uint64_t ring_mask_;
    const uint64_t &scheduled_;
    uint64_t rests_until_ = 0, rest_ = shortest_rest;
    uint64_t added_ = 0;
    std::array<Entry, 64> entries_{}; // any older would have left the ring
    static_assert(std::tuple_size_v<decltype(entries_)> * Path::shortest >= MAX_SPAN);
};

} // namespace pmusim
