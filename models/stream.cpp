#include "models/stream.h"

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

bool class_is(const slot &slot, instruction_class one, instruction_class other)
{
    const uint8_t actual = slot.record->decoded.instruction_class;
    return actual == one || actual == other;
}

const slot &last_to_finish(const span &span, uint64_t oldest)
{
    const slot *last = span_slot(&span, oldest);
    const uint16_t group = last->group;
    for (uint64_t seq = oldest + 1; seq < span.end && span_slot(&span, seq)->group == group; seq++)
        if (span_slot(&span, seq)->finish > last->finish)
            last = span_slot(&span, seq);
    return *last;
}

bool stalls_for(const slot &cause, enum signal reason)
{
    switch (reason) {
    case SIGNAL_STALL_LOAD_STORE:
        return slot_has(&cause, SIGNAL_LOAD_OR_STORE);
    case SIGNAL_STALL_STORE:
        return slot_has(&cause, SIGNAL_STORE);
    case SIGNAL_STALL_LOAD_MISS:
        return slot_has(&cause, SIGNAL_LOAD_MISS) || slot_has(&cause, DETAIL_LINE_PENDING);
    case SIGNAL_STALL_L2_OR_L3:
        return slot_has(&cause, SIGNAL_DATA_FROM_L2) || slot_has(&cause, SIGNAL_DATA_FROM_L3);
    case SIGNAL_STALL_MEMORY:
        return slot_has(&cause, SIGNAL_DATA_FROM_MEMORY);
    case SIGNAL_STALL_DERAT_MISS:
        return slot_has(&cause, SIGNAL_DERAT_MISS);
    case SIGNAL_STALL_FIXED:
        return slot_has(&cause, SIGNAL_FIXED);
    case SIGNAL_STALL_DIVIDE:
        return class_is(cause, CLASS_DIVIDE, CLASS_DIVIDE);
    case SIGNAL_STALL_VECTOR_SCALAR:
        return slot_has(&cause, SIGNAL_VECTOR_SCALAR);
    case SIGNAL_STALL_BRANCH:
        return class_is(cause, CLASS_BRANCH, CLASS_CONDITION);
    default:
        return true;
    }
}

// Narrows the cycles in which instruction `seq` is the oldest to those that raise `signal`.
bool narrow(const span &span, uint64_t seq, enum signal signal, uint64_t &first, uint64_t &last)
{
    const slot *oldest = seq < span.end ? span_slot(&span, seq) : nullptr;
    if (signal == SIGNAL_CYCLE)
        return true;
    if (signal < SIGNAL_EMPTY) {
        if (oldest == nullptr)
            return false;
        first = std::max(first, oldest->dispatch + 1);
        last = std::min(last, oldest->complete - 1);
        return first <= last && stalls_for(last_to_finish(span, seq), signal);
    }
    if (oldest != nullptr)
        last = std::min(last, oldest->dispatch);
    if (signal == SIGNAL_EMPTY_L1I_MISS) {
        if (oldest == nullptr || !slot_has(oldest, SIGNAL_L1I_MISS))
            return false;
        first = std::max(first, oldest->fetch);
    }
    if (signal == SIGNAL_EMPTY_MISPREDICT && !slot_has(span_slot(&span, seq - 1), SIGNAL_MISPREDICT))
        return false;
    return first <= last;
}

template <typename Visit>
void visit_cycles(const span &span, enum signal signal, Visit visit)
{
    uint64_t done = span.from.cycle;
    for (uint64_t seq = span.first; done < span.to.cycle; seq++) {
        const uint64_t until = seq < span.end ? span_slot(&span, seq)->complete : span.to.cycle;
        uint64_t first = done + 1;
        uint64_t last = std::min(until, span.to.cycle);
        if (first <= last && narrow(span, seq, signal, first, last))
            visit(Run{seq, {first, 0}, last - first + 1});
        done = std::max(done, until);
    }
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
    if (choice.signal == SIGNAL_CYCLE)
        return span->to.cycle - span->from.cycle;
    uint64_t count = 0;
    if (choice.marked || (choice.signal >= SIGNAL_INSTRUCTION && choice.signal < SIGNAL_CYCLE)) {
        // The common case, without a branch for the host to mispredict.
        const uint64_t wanted = wanted_bits(choice);
        for (uint64_t seq = span->first; seq < span->completed; seq++)
            count += static_cast<uint64_t>((span_slot(span, seq)->signals & wanted) == wanted);
        return count;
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

void span_visit(const span *span, signal_choice choice,
                void (*visit)(void *context, uint64_t seq, uint64_t events), void *context)
{
    visit_runs(*span, choice, [&](const Run &run) { visit(context, run.seq, run.events); });
}
