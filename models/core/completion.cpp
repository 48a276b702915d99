// Completion on a core that does not always take each op as soon as it is done, as a Zen5 does not. Both
// rules are inferred from where that chip takes interrupts.
#include "models/core/pipeline.h"

namespace pmusim
{

namespace
{

// Its flags, if it sets any.
uint8_t last_target(const decoded &decoded)
{
    return decoded.targets[decoded.targets[2] != NO_TARGET ? 2 : decoded.targets[1] != NO_TARGET ? 1 : 0];
}

bool is_simple(const slot &slot)
{
    const uint8_t kind = slot.record->decoded.instruction_class;
    return (kind == CLASS_FIXED || kind == CLASS_MULTIPLY) && slot.ops == 1 && !slot_has(&slot, SIGNAL_STORE);
}

// A copy and the op that overwrites it count as one op.
bool absorbs_copy(const slot &first, const slot &second)
{
    const decoded &copy = first.record->decoded, &op = second.record->decoded;
    return copy.instruction_class == CLASS_MOVE && copy.operation == OPERATION_OF_CLASS &&
           op.instruction_class == CLASS_FIXED && copy.targets[0] == op.targets[0] && second.ops == 1 &&
           second.record->data_size == 0;
}

} // namespace

// An op may share the retire-queue entry of the one before it, if it overwrites that one's flags. Which of
// those do is not known, and is drawn. No entry holds three, and `oldest` starts one.
bool Pipeline::shares_entry(uint64_t seq, uint64_t oldest)
{
    if (seq == oldest || config_.core.shared_entries == 0)
        return false;
    const slot &first = slot_of(seq - 1), &second = slot_of(seq);
    return absorbs_copy(first, second) ||
           (is_simple(first) && is_simple(second) && second.record->data_size == 0 &&
            last_target(first.record->decoded) == last_target(second.record->decoded) &&
            noise_.shares_entry(seq) && !shares_entry(seq - 1, oldest));
}

// Completion rests until it has a full width to take, or has rested long enough. It does not if the window is
// nearly full, or for a store.
uint64_t Pipeline::latest_completion(uint64_t first, bool stores)
{
    const uint64_t seq = state_.seq;
    const slot &youngest = slot_of(seq);
    // A chain of loads does not fill the window while another thread has its share of their queue.
    const bool held_back = shared_ && slot_has(&youngest, SIGNAL_LOAD) &&
                           youngest.record->decoded.instruction_class == CLASS_MEMORY;
    const bool crowded = !held_back && slot_of(seq - config_.core.lazy_window).complete > youngest.dispatch;
    if (!lazy_ || first == seq || stores || crowded)
        return state_.complete;
    return std::max(state_.complete, slot_of(first - 1).complete + config_.core.lazy_cycles + 1);
}

// The youngest op, which can complete from `earliest` on, seems too late or one too many for the last cycle.
void Pipeline::complete_irregularly(slot &slot, uint64_t earliest)
{
    const auto width = static_cast<int32_t>(config_.core.complete_width);
    const uint64_t seq = state_.seq;
    // The ops of that cycle can be put off, unless it may have been seen to pass.
    uint64_t first = seq;
    int32_t room = width - slot.ops;
    bool stores = slot_has(&slot, SIGNAL_STORE);
    while (state_.complete > slot.fetch && first != state_.restart &&
           slot_of(first - 1).complete == state_.complete) {
        const struct slot &older = slot_of(--first);
        if (config_.core.shared_entries == 0 || !absorbs_copy(older, slot_of(first + 1)))
            room -= older.ops;
        stores |= slot_has(&older, SIGNAL_STORE);
    }
    const uint64_t latest = room >= 0 ? latest_completion(first, stores) : state_.complete;
    if (first != seq && room >= 0 && earliest <= latest) {
        state_.complete = std::max(state_.complete, earliest);
    } else {
        const uint64_t next = seq - static_cast<uint64_t>(shares_entry(seq, first));
        for (; first < next; first++)
            slot_of(first).complete = latest;
        room = width - slot.ops - static_cast<int32_t>(first != seq && !absorbs_copy(slot_of(first), slot));
        state_.complete = std::max(earliest, latest + 1) + (shared_ ? noise_.sibling_turn(seq) : 0);
        slot_of(first).signals |= SIGNAL_BIT(SIGNAL_COMPLETION_CYCLE);
    }
    state_.complete_room = room;
    for (; first <= seq; first++)
        slot_of(first).complete = state_.complete;
}

} // namespace pmusim
