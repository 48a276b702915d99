#include "models/stream.h"

#include "models/stalls.h"

#include <algorithm>
#include <vector>

namespace
{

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
__attribute__((always_inline)) inline void visit_completed(const span &span, Visit visit)
{
    for (uint64_t seq = span.first; seq < span.completed;) {
        const uint64_t end = std::min(span.completed, (seq | span.ring_mask) + 1);
        const slot *slot = span_slot(&span, seq);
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
        visit_completed(*span, [&](uint64_t, const slot &slot) { count += slot.signals & wanted; });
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

uint32_t span_shares(const span *span, signal_choice choice, event_share shares[MAX_SPAN + 1])
{
    event_share *next = shares;
    const auto add = [&](const Run &run) { *next++ = {run.seq, run.events}; };
    // The common cases have no branch for the host to mispredict.
    if (choice.signal == SIGNAL_CYCLE) {
        uint64_t done = span->from.cycle, count = 0;
        visit_completed(*span, [&](uint64_t seq, const slot &slot) {
            const uint64_t cycle = slot.complete;
            shares[count] = {seq, cycle - done};
            count += done < cycle ? 1 : 0;
            done = cycle;
        });
        next += count;
        struct span rest = *span;
        rest.first = span->completed;
        rest.from.cycle = done;
        visit_cycles(rest, SIGNAL_CYCLE, add);
    } else if (happens_at_completion(choice)) {
        const uint64_t wanted = wanted_bits(choice);
        uint64_t count = 0;
        visit_completed(*span, [&](uint64_t seq, const slot &slot) {
            const uint64_t has = slot.signals & wanted;
            shares[count].seq = seq;
            count += has >= wanted ? 1 : 0;
        });
        for (; count != 0; count--)
            next++->events = 1;
    } else {
        visit_runs(*span, choice, add);
    }
    return static_cast<uint32_t>(next - shares);
}
