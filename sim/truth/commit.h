// An instruction as it completes, in a form that outlasts its slot.
#pragma once

#include "models/stream.h"
#include "sim/symbols/code_map.h"

struct commit {
    bool known;
    uint64_t seq, address, cycle;
    location where;
    enum privilege privilege;
    bool mispredicted;
    bool serializes;  // nothing is fetched until it has completed; the kernel's way into its C code is none
    bool interrupted; // since then the core has taken an interrupt, or changed its privilege
};

static inline struct commit commit_of(struct code_map *code, const struct span *span, uint64_t seq)
{
    struct slot copy;
    const struct slot *slot = span_peek(span, seq, &copy);
    const struct record *record = slot->record;
    return (struct commit){.known = true,
                           .seq = seq,
                           .address = record->address,
                           .cycle = slot->complete,
                           .where = code_map_locate(code, record->address),
                           .privilege = record->privilege,
                           .mispredicted = slot_has(slot, SIGNAL_MISPREDICT),
                           .serializes = record->decoded.instruction_class == CLASS_SYSTEM &&
                                         record->privilege == PRIVILEGE_USER};
}

// A span, with what came before it.
struct commit_span {
    struct code_map *code;
    const struct span *span;
    const struct commit *before; // the last to complete before span->first
};

static inline struct commit commit_before(const struct commit_span *commits, uint64_t seq)
{
    return seq == commits->span->first ? *commits->before : commit_of(commits->code, commits->span, seq - 1);
}

// Whether it is to blame if the window is empty after it.
static inline bool commit_flushes(const struct commit *commit)
{
    return (commit->mispredicted || commit->serializes) && !commit->interrupted;
}

// `seq` is the oldest instruction that had not completed before the cycle.
static inline bool window_is_empty(const struct span *span, uint64_t seq, uint64_t cycle)
{
    return seq == span->end || cycle <= span_slot(span, seq)->dispatch;
}

// How many complete in the cycle, from `seq` on. The span may end before they all have.
static inline uint64_t commits_in_cycle(const struct span *span, uint64_t seq, uint64_t cycle)
{
    uint64_t end = seq;
    while (end < span->end && span_slot(span, end)->complete == cycle)
        end++;
    return end - seq;
}

// The oldest instruction that had not completed by the end of the cycle, or span->end.
static inline uint64_t oldest_after(const struct span *span, uint64_t cycle)
{
    uint64_t seq = span->first;
    while (seq < span->end && span_slot(span, seq)->complete <= cycle)
        seq++;
    return seq;
}
