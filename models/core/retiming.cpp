// The pipeline times instructions in program order, but a miss belongs to the access that issues first. When
// a young access turns out to come before an old one's miss, the instructions between them are timed again.
// They were all fetched and dispatched before it issued, so only their later stages move, and only forwards.
// They keep the units that they had reserved, and take no others.
#include "models/core/pipeline.h"

#include <bitset>

namespace pmusim
{

struct Pipeline::Retiming {
    std::vector<uint64_t> overtaken;
    uint64_t after; // nothing moves to before this cycle
    std::array<uint64_t, 256> ready{};
    std::bitset<256> changed;

    void write(uint8_t target, uint64_t cycle, bool moved)
    {
        ready[target] = cycle;
        changed[target] = moved;
    }
};

uint64_t Pipeline::access_again(uint64_t seq, slot &slot)
{
    const record &record = *slot.record;
    const uint32_t traits = record.decoded.traits;
    memory_.withdraw(seq, slot);
    const AccessOutcome outcome = memory_.access(seq, record, slot.issue);
    slot.signals |= outcome.signals;
    slot.open_misses = static_cast<uint8_t>(outcome.open_misses);
    uint64_t done = slot.issue + 1;
    if ((traits & IS_LOAD) != 0) {
        done = answer_cycle(slot.issue, outcome) + load_extra(record.decoded, timings_.of(record.decoded));
        slot.data_delay = saturated(done - slot.issue);
        slot.signals |= outcome.load_hit_signal();
    }
    return (traits & IS_STORE) != 0 ? std::max(done, slot.issue + outcome.translation_delay + 1) : done;
}

void Pipeline::execute_again(Retiming &retiming, uint64_t seq)
{
    slot &slot = slot_of(seq);
    const struct slot before = slot;
    const decoded &decoded = slot.record->decoded;
    if (slot_has(&slot, DETAIL_FUSED)) {
        slot.issue = slot_of(seq - 1).issue;
        slot.finish = slot_of(seq - 1).finish;
        return;
    }
    uint64_t start = std::max(slot.dispatch + 1, retiming.after);
    bool address_moved = false;
    for (const uint8_t source : decoded.address_sources) {
        start = std::max(start, retiming.ready[source]);
        address_moved |= retiming.changed[source];
    }
    uint64_t operands = 0;
    bool moved = address_moved;
    for (const uint8_t source : decoded.sources) {
        operands = std::max(operands, retiming.ready[source]);
        moved |= retiming.changed[source];
    }

    // A load that waits for a store, and an atomic instruction, wait for more than is known here.
    const bool held = slot_has(&slot, DETAIL_FORWARDED) || (decoded.traits & IS_ATOMIC) != 0;
    if (slot.record->data_size != 0) {
        const auto &lost = retiming.overtaken;
        const bool waited = slot_has(&slot, DETAIL_LINE_PENDING) || slot_has(&slot, DETAIL_PAGE_PENDING) ||
                            std::find(lost.begin(), lost.end(), seq) != lost.end();
        if (slot.issue > retiming.after && (waited || (address_moved && !held))) {
            slot.issue = address_moved && !held ? std::min(slot.issue, start) : slot.issue;
            start = access_again(seq, slot);
            slot.data_delay = held ? before.data_delay : slot.data_delay;
            moved = true;
        } else {
            start = slot.issue + std::max<uint64_t>(slot.data_delay, 1);
        }
    }
    if (moved && !held && before.finish > retiming.after) {
        start = std::max(start + timings_.of(decoded).address_lead, operands);
        if (slot.record->data_size == 0)
            slot.issue = std::min(slot.issue, start);
        slot.finish = std::min(slot.finish, start + timings_.of_division(decoded).latency);
        if ((decoded.traits & IS_STORE) != 0)
            stores_.hasten(*slot.record, data_cycle(before.issue, before.finish), slot.issue,
                           data_cycle(slot.issue, slot.finish));
    }
    retiming.write(decoded.updated_base, slot.issue + config_.latency.update, slot.issue != before.issue);
    for (const uint8_t target : decoded.targets)
        retiming.write(target, slot.finish, slot.finish != before.finish);
}

void Pipeline::complete_again(uint64_t first)
{
    const bool grouped = config_.core.groups != 0;
    const auto width = static_cast<int32_t>(config_.core.complete_width);
    // From the start of the group, or of the cycle's completions, that `first` is part of.
    while (grouped && !slot_has(&slot_of(first), SIGNAL_COMPLETION_CYCLE))
        first--;
    uint64_t cycle = slot_of(first - 1).complete;
    int32_t room = width;
    for (uint64_t seq = first; seq-- > 0 && slot_of(seq).complete == cycle && room > 0;)
        room -= slot_of(seq).ops;
    for (uint64_t seq = first; seq < state_.seq; seq++) {
        slot &slot = slot_of(seq);
        const uint64_t earliest = slot.ops == 0
                                      ? 0
                                      : earliest_completion(slot.finish, timings_.of(slot.record->decoded),
                                                            slot_has(&slot, SIGNAL_STORE));
        const bool starts = grouped ? slot_has(&slot, SIGNAL_COMPLETION_CYCLE)
                                    : earliest > cycle || (slot.ops > room && slot.ops != 0);
        cycle = std::max(earliest, cycle + static_cast<uint64_t>(starts));
        cycle += shared_ && starts ? noise_.sibling_turn(seq) : 0;
        room = (starts ? width : room) - slot.ops;
        slot.signals = (slot.signals & ~SIGNAL_BIT(SIGNAL_COMPLETION_CYCLE)) | static_cast<uint64_t>(starts)
                                                                                   << SIGNAL_COMPLETION_CYCLE;
        (grouped ? group_complete_[slot.group & ring_mask_] : slot.complete) = cycle;
    }
    state_.complete = cycle;
    state_.complete_room = room;
    if (grouped)
        settle_groups(first);
}

bool Pipeline::retime()
{
    if (memory_.overtaken().empty())
        return false;
    backlog_.write_all();
    before_retiming_ = std::max(before_retiming_, state_.complete);
    // An access that now issues sooner may overtake another in its turn.
    while (!memory_.overtaken().empty()) {
        Retiming retiming{std::exchange(memory_.overtaken(), {}), slot_of(state_.seq - 1).issue, {}, {}};
        const uint64_t first = *std::min_element(retiming.overtaken.begin(), retiming.overtaken.end());
        uint64_t older = first;
        while (older > 0 && slot_of(older - 1).complete > retiming.after)
            older--;
        for (; older < first; older++) {
            const slot &slot = slot_of(older);
            retiming.ready[slot.record->decoded.updated_base] = slot.issue + config_.latency.update;
            for (const uint8_t target : slot.record->decoded.targets)
                retiming.ready[target] = slot.finish;
        }
        for (uint64_t seq = first; seq < state_.seq; seq++)
            execute_again(retiming, seq);
        for (uint32_t number = NO_SOURCE + 1; number < NO_TARGET; number++)
            register_ready_[number] =
                retiming.changed[number] ? retiming.ready[number] : register_ready_[number];
        complete_again(first);
    }
    return true;
}

} // namespace pmusim
