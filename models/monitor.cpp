#include "models/monitor.h"

namespace pmusim
{

namespace
{

uint64_t most_events(signal_choice choice, uint64_t instructions)
{
    return choice.signal == SIGNAL_OP ? instructions * UINT8_MAX : instructions;
}

} // namespace

uint64_t earliest_overflow(const span &ahead, signal_choice choice, uint64_t remaining, Budget &budget)
{
    if (is_cycle_signal(choice.signal))
        return ahead.from.cycle + remaining;
    if (remaining > most_events(choice, ahead.end - ahead.first + Budget::max_step))
        return NEVER;
    // The sampling unit stops the core wherever it may tag, so marked events need no watch.
    const uint64_t watched = choice.marked ? 0 : SIGNAL_BIT(choice.signal);
    const uint64_t known = span_count(&ahead, choice);
    if (known < remaining) {
        if (watched != 0)
            budget.watch(watched, remaining - known);
        return NEVER;
    }
    // A younger instruction may still reach its data sooner.
    if (is_speculative(choice) && choice.signal > SIGNAL_OP)
        budget.watch(watched, 1);
    occurrence last{};
    span_find(&ahead, choice, remaining, &last);
    return last.moment.cycle;
}

std::optional<occurrence> find_overflow(const span &span, signal_choice choice, uint64_t remaining)
{
    const uint64_t most = is_cycle_signal(choice.signal) ? span.to.cycle - span.from.cycle
                                                         : most_events(choice, span.end - span.first);
    occurrence last{};
    if (remaining > most || span_count(&span, choice) < remaining)
        return std::nullopt;
    span_find(&span, choice, remaining, &last);
    return last;
}

} // namespace pmusim
