// Saves and restores the state that the stages keep. Any state that is added to them must be added here.
#include "models/core/pipeline.h"

namespace pmusim
{

namespace
{

void save_registers(Snapshot &snapshot, const std::array<uint64_t, 256> &ready, uint64_t floor)
{
    for (uint64_t number = NO_SOURCE + 1; number < NO_TARGET; number++)
        if (__builtin_expect(ready[number] > floor, 0))
            snapshot.put((ready[number] - floor) << 8 | number);
    snapshot.put(0);
}

void restore_registers(Snapshot::Reader &snapshot, std::array<uint64_t, 256> &ready, uint64_t floor)
{
    ready.fill(0);
    while (const uint64_t word = snapshot.get())
        ready.at(word % 256) = floor + (word >> 8);
}

} // namespace

// Call it just after a taken branch. It leaves no boundary if too much is in flight.
void Pipeline::take_snapshot()
{
    owes_snapshot_ = false;
    const uint64_t now = state_.dispatch, horizon = std::max(state_.complete, before_retiming_);
    const uint64_t bypass = config_.latency.float_bypass;
    // At the very start, a floor could be before cycle 0.
    if (now <= std::max(bypass, stores_.longest_delay()) || horizon > now + longest_snapshot)
        return;
    snapshot_.clear();
    for (const int32_t room : {state_.blocks_left, state_.dispatch_room, state_.branch_room,
                               state_.non_branch_room, state_.complete_room})
        snapshot_.put(static_cast<uint64_t>(room));
    snapshot_.put(horizon - now);
    snapshot_.put_cycle(state_.issue, now);
    snapshot_.put_cycle(accesses_from_, now);
    save_registers(snapshot_, register_ready_, now - bypass);
    if (bypass != 0)
        save_registers(snapshot_, product_ready_, now - bypass);
    for (SharedUnit &divider : dividers_)
        divider.save(snapshot_, now);
    queues_.save(snapshot_, now, horizon);
    ports_.save(snapshot_, now, horizon);
    stores_.save(snapshot_, now);

    // A replay keeps the clocks and the slots up to date, so they are only summed up.
    const std::vector<uint64_t> &words = snapshot_.words();
    uint64_t oldest = state_.seq;
    const auto matters = [&](const slot &slot) {
        return slot.dispatch > state_.fetched || slot.complete >= now;
    };
    while (oldest != 0 && matters(slot_of(oldest - 1)) && state_.seq - oldest < Fingerprint::most_pairs)
        oldest--;
    if (words.size() / 2 + state_.seq - oldest + 3 > Fingerprint::most_pairs)
        return;
    Fingerprint state;
    state.add(state_.next_fetch - state_.fetched, now - state_.fetched);
    state.add(state_.complete - state_.fetched, words.size());
    for (size_t index = 0; index < words.size(); index += 2)
        state.add(words[index], index + 1 < words.size() ? words[index + 1] : 0);
    for (uint64_t seq = oldest; seq < state_.seq; seq++) {
        const slot &slot = slot_of(seq);
        state.add(std::max(slot.dispatch, state_.fetched) - state_.fetched,
                  (std::max(slot.complete + 1, now) - now) * 2 +
                      static_cast<uint64_t>(slot_has(&slot, DETAIL_JOINS_GROUP)));
    }
    boundary_ = {state.value(), stores_.live(now)};
}

// Makes the state whole again after a replay. Whatever is done next, the pipeline is no longer at a boundary.
void Pipeline::catch_up()
{
    boundary_.reset();
    owes_snapshot_ = false;
    if (last_replayed_ == nullptr)
        return;
    backlog_.write_youngest(std::max(config_.core.window, front_capacity_) + 2);
    Snapshot::Reader snapshot(std::exchange(last_replayed_, nullptr)->snapshot);
    const uint64_t now = state_.dispatch, bypass = config_.latency.float_bypass;
    state_.fetch_room = block_ended;
    for (int32_t *room : {&state_.blocks_left, &state_.dispatch_room, &state_.branch_room,
                          &state_.non_branch_room, &state_.complete_room})
        *room = static_cast<int32_t>(snapshot.get());
    const uint64_t horizon = before_retiming_ = now + snapshot.get();
    state_.issue = snapshot.get_cycle(now);
    accesses_from_ = snapshot.get_cycle(now);
    restore_registers(snapshot, register_ready_, now - bypass);
    if (bypass != 0)
        restore_registers(snapshot, product_ready_, now - bypass);
    for (SharedUnit &divider : dividers_)
        divider.restore(snapshot, now);
    queues_.restore(snapshot, now, horizon);
    ports_.restore(snapshot, now, horizon);
    stores_.restore(snapshot, now);
    if (config_.core.groups != 0)
        restore_groups();
}

// As far back as dispatch can look: over the table of groups, and over the window.
void Pipeline::restore_groups()
{
    const auto &core = config_.core;
    uint64_t groups = 0;
    for (uint64_t age = 1; age <= std::min(state_.seq, ring_mask_ + 1 - Budget::max_step); age++) {
        const slot &slot = slot_of(state_.seq - age);
        group_complete_[slot.group & ring_mask_] = slot.complete;
        groups += static_cast<uint64_t>(!slot_has(&slot, DETAIL_JOINS_GROUP));
        if (groups >= core.groups && (age >= core.window || !window_limits_groups_))
            break;
    }
}

} // namespace pmusim
