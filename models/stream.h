// The timed instruction stream, as the PMU and truth both see it.
#pragma once

#include "isa/record.h"
#include "models/signals.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NEVER UINT64_MAX
#define SIGNAL_BIT(signal) (UINT64_C(1) << (signal))

// More bits of slot.signals, which no event selects by itself.
enum {
    DETAIL_TAGGED = SIGNAL_THRESHOLD_MET + 1,
    DETAIL_LINE_PENDING, // it waited for a line that an earlier miss had asked for
    DETAIL_FUSED,        // a branch that shares the op of the compare before it
    DETAIL_JOINS_GROUP,  // it completes as one with the instruction before it
    DETAIL_PREFETCH_MISS,
    // Where the line of a data access that missed the L1, or found it pending, comes from. None is the L2.
    DETAIL_LINE_FROM_L3,
    DETAIL_LINE_FROM_MEMORY,
    DETAIL_LINE_FROM_PEER, // another core, which had modified it
    DETAIL_PAGE_PENDING,   // it waited for a translation that an earlier miss had asked for
    DETAIL_FORWARDED,      // a load that waited for a store
    DETAIL_OVERTOOK,       // it took a miss from an older access that issues later
};

// One instruction's way through the pipeline.
struct slot {
    uint64_t signals;
    uint64_t fetch;
    uint16_t fetch_delay; // cycles lost to an instruction cache or translation miss
    uint16_t data_delay;  // from issue to a load's data
    uint8_t ops;
    uint8_t open_misses;
    uint16_t group;                             // its number, on a core that forms groups
    const struct record *record;                // gone soon after the instruction completes
    uint64_t dispatch, issue, finish, complete; // a memory access happens at `issue`
};

// Events are ordered by cycle, then by rank: 0 for the cycle itself, seq + 1 for those of an instruction.
struct moment {
    uint64_t cycle;
    uint64_t rank;
};

static inline bool is_before(struct moment a, struct moment b)
{
    return a.cycle < b.cycle || (a.cycle == b.cycle && a.rank < b.rank);
}

static inline struct moment end_of_cycle(uint64_t cycle)
{
    struct moment moment = {cycle, NEVER};
    return moment;
}

enum {
    MAX_SPAN = 4096 // instructions
};

// Slots that are not in the ring yet: see models/core/backlog.h.
struct backlog {
    uint32_t count;
};

void backlog_write(struct backlog *backlog);
const struct slot *backlog_peek(const struct backlog *backlog, uint64_t seq, struct slot *copy);

// An interval of time after `from` and up to `to`, in one privilege state, with the instructions then in
// flight. Those from `first` to before `completed` complete within it.
struct span {
    const struct slot *ring;
    uint64_t ring_mask;
    uint64_t first, completed, end;
    struct moment from, to;
    enum privilege privilege;
    uint64_t absent_signals; // a hint that spares a search: none of the instructions has any of these
    struct backlog *backlog; // or NULL; so the ring is whole only after span_fill_ring()
};

static inline void span_fill_ring(const struct span *span)
{
    if (__builtin_expect(span->backlog && span->backlog->count, 0))
        backlog_write(span->backlog);
}

static inline const struct slot *span_slot(const struct span *span, uint64_t seq)
{
    span_fill_ring(span);
    return &span->ring[seq & span->ring_mask];
}

// Quicker for one who wants a single slot of the span. It may be given in `copy`.
static inline const struct slot *span_peek(const struct span *span, uint64_t seq, struct slot *copy)
{
    return span->backlog ? backlog_peek(span->backlog, seq, copy) : span_slot(span, seq);
}

static inline bool slot_has(const struct slot *slot, uint32_t signal)
{
    return (slot->signals >> signal) & 1;
}

static inline bool is_cycle_signal(enum signal signal)
{
    return signal >= SIGNAL_CYCLE && signal < SIGNAL_NONE;
}

// Such an event may also come from an instruction that is then flushed.
static inline bool is_speculative(struct signal_choice choice)
{
    return !choice.marked && choice.signal < SIGNAL_INSTRUCTION;
}

// The instruction that an event belongs to. A cycle belongs to the oldest instruction not completed before
// it, whose seq is span->end if it has not been fetched yet.
struct occurrence {
    uint64_t seq;
    struct moment moment;
};

uint64_t span_count(const struct span *span, struct signal_choice choice);

// The nth event in time order, from 1. False if the span has fewer.
bool span_find(const struct span *span, struct signal_choice choice, uint64_t nth, struct occurrence *found);

struct event_share {
    uint64_t seq, events;
    const struct record *record; // NULL if it has not been fetched
};

struct event_share span_share(const struct span *span, uint64_t seq, uint64_t events);

// Lists the instructions that have events, oldest first, and returns how many do.
uint32_t span_shares(const struct span *span, struct signal_choice choice,
                     struct event_share shares[MAX_SPAN + 1]);

#ifdef __cplusplus
}
#endif
