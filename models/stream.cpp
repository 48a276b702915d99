#include "models/stream.h"

#include "models/core/backlog.h"
#include "models/stalls.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace
{

using pmusim::Backlog;

// A run of events of one instruction: at one moment or, for a cycle signal, in successive cycles.
struct Run {
    uint64_t seq;
    moment start;
    uint64_t events;
};

uint64_t event_cycle(const slot &slot, enum signal signal)
{
    if (signal < SIGNAL_DISPATCH)
        return slot.fetch;
    return signal <= SIGNAL_OP ? slot.dispatch : slot.issue;
}

template <typename Visit>
void visit_cycles(const span &span, enum signal signal, Visit visit)
{
    uint64_t done = span.from.cycle;
    for (uint64_t seq = span.first; done < span.to.cycle; seq++) {
        const uint64_t until = seq < span.end ? span_slot(&span, seq)->complete : span.to.cycle;
        pmusim::Cycles cycles = {done + 1, std::min(until, span.to.cycle)};
        if (cycles.first <= cycles.last && signal != SIGNAL_CYCLE)
            cycles = pmusim::stalled_cycles(span, seq, signal, cycles);
        if (cycles.first <= cycles.last)
            visit(Run{seq, {cycles.first, 0}, cycles.last - cycles.first + 1});
        done = std::max(done, until);
    }
}

// In fours, since the compiler does not unroll this by itself.
template <typename Visit>
__attribute__((always_inline)) inline void visit_written(const span &span, uint64_t seq, uint64_t last,
                                                         Visit visit)
{
    while (seq < last) {
        const uint64_t end = std::min(last, (seq | span.ring_mask) + 1);
        const slot *slot = &span.ring[seq & span.ring_mask];
        for (; seq + 4 <= end; seq += 4, slot += 4) {
            visit(seq, slot[0]);
            visit(seq + 1, slot[1]);
            visit(seq + 2, slot[2]);
            visit(seq + 3, slot[3]);
        }
        for (; seq != end; seq++, slot++)
            visit(seq, *slot);
    }
}

// Lists shares of the completed instructions. `written` gives the events of a slot, without a branch for the
// host to mispredict. `replayed` lists those of a segment's places from one to before another.
template <typename Written, typename Replayed>
event_share *share_completed(const span &span, event_share *next, Written written, Replayed replayed)
{
    const auto *backlog = static_cast<const Backlog *>(span.backlog);
    for (uint64_t seq = span.first, end = 0; seq < span.completed; seq = end) {
        const Backlog::Piece piece =
            backlog != nullptr ? backlog->piece_at(seq) : Backlog::Piece{nullptr, NEVER};
        end = std::min(piece.end, span.completed);
        if (const Backlog::Entry *entry = piece.entry) {
            replayed(*entry, seq - entry->first, end - entry->first, [&](uint64_t place, uint64_t events) {
                *next++ = {entry->first + place, events, entry->records + place};
            });
            continue;
        }
        event_share *first = next;
        visit_written(span, seq, end, [&](uint64_t seq, const slot &slot) {
            next->seq = seq;
            next->events = written(slot);
            next += next->events != 0 ? 1 : 0;
        });
        for (; first != next; first++)
            first->record = span.ring[first->seq & span.ring_mask].record;
    }
    return next;
}

event_share *share_cycles(const span &span, event_share *shares)
{
    uint64_t done = span.from.cycle;
    const auto until = [&](uint64_t cycle) { return cycle - std::exchange(done, cycle); };
    event_share *next = share_completed(
        span, shares, [&](const slot &slot) { return until(slot.complete); },
        [&](const Backlog::Entry &entry, uint64_t first, uint64_t end, auto add) {
            for (const auto [place, cycle] : entry.segment->completions)
                if (place - first < end - first && entry.cycle + cycle != done)
                    add(place, until(entry.cycle + cycle));
        });
    if (done < span.to.cycle)
        *next++ = span_share(&span, span.completed, span.to.cycle - done);
    return next;
}

// Of the instructions that have all those signals.
event_share *share_instructions(const span &span, uint64_t wanted, event_share *shares)
{
    if (wanted != SIGNAL_BIT(SIGNAL_TAKEN_BRANCH))
        span_fill_ring(&span);
    return share_completed(
        span, shares,
        [&](const slot &slot) { return static_cast<uint64_t>((slot.signals & wanted) == wanted); },
        [](const Backlog::Entry &entry, uint64_t first, uint64_t end, auto add) {
            for (const uint8_t place : entry.segment->taken_branches)
                if (place - first < end - first)
                    add(place, 1);
        });
}

bool happens_at_completion(signal_choice choice)
{
    return choice.signal < SIGNAL_CYCLE && !is_speculative(choice);
}

uint64_t wanted_bits(signal_choice choice)
{
    return SIGNAL_BIT(choice.signal) | (choice.marked ? SIGNAL_BIT(DETAIL_TAGGED) : 0);
}

template <typename Visit>
void visit_runs(const span &span, signal_choice choice, Visit visit)
{
    if (choice.signal >= SIGNAL_NONE)
        return;
    if (is_cycle_signal(choice.signal)) {
        visit_cycles(span, choice.signal, visit);
        return;
    }
    const uint64_t wanted = wanted_bits(choice);
    const bool speculative = is_speculative(choice);
    for (uint64_t seq = span.first, end = speculative ? span.end : span.completed; seq < end; seq++) {
        const slot &slot = *span_slot(&span, seq);
        if ((slot.signals & wanted) != wanted)
            continue;
        const moment when = {speculative ? event_cycle(slot, choice.signal) : slot.complete, seq + 1};
        if (!speculative || (is_before(span.from, when) && !is_before(span.to, when)))
            visit(Run{seq, when, choice.signal == SIGNAL_OP ? slot.ops : uint64_t{1}});
    }
}

} // namespace

uint64_t span_count(const span *span, signal_choice choice)
{
    if (choice.signal >= SIGNAL_NONE)
        return 0;
    if (choice.signal == SIGNAL_CYCLE)
        return span->to.cycle - span->from.cycle;
    uint64_t count = 0;
    if (happens_at_completion(choice) && !choice.marked) {
        // The common case, without a branch for the host to mispredict.
        const uint64_t wanted = SIGNAL_BIT(choice.signal);
        span_fill_ring(span);
        visit_written(*span, span->first, span->completed,
                      [&](uint64_t, const slot &slot) { count += slot.signals & wanted; });
        return count >> choice.signal;
    }
    visit_runs(*span, choice, [&](const Run &run) { count += run.events; });
    return count;
}

bool span_find(const span *span, signal_choice choice, uint64_t nth, occurrence *found)
{
    static thread_local std::vector<Run> runs;
    runs.clear();
    visit_runs(*span, choice, [](const Run &run) { runs.push_back(run); });
    // Only data accesses happen out of program order.
    if (is_speculative(choice) && choice.signal > SIGNAL_OP)
        std::sort(runs.begin(), runs.end(),
                  [](const Run &a, const Run &b) { return is_before(a.start, b.start); });
    for (const Run &run : runs) {
        if (nth <= run.events) {
            *found = {run.seq, run.start};
            if (is_cycle_signal(choice.signal))
                found->moment.cycle += nth - 1;
            return true;
        }
        nth -= run.events;
    }
    return false;
}

event_share span_share(const span *span, uint64_t seq, uint64_t events)
{
    slot copy; // NOLINT(*-member-init)
    return {seq, events, seq < span->end ? span_peek(span, seq, &copy)->record : nullptr};
}

uint32_t span_shares(const span *span, signal_choice choice, event_share shares[MAX_SPAN + 1])
{
    event_share *next = shares;
    if (choice.signal == SIGNAL_CYCLE)
        next = share_cycles(*span, shares);
    else if (happens_at_completion(choice))
        next = share_instructions(*span, wanted_bits(choice), shares);
    else
        visit_runs(*span, choice, [&](const Run &run) { *next++ = span_share(span, run.seq, run.events); });
    return static_cast<uint32_t>(next - shares);
}
