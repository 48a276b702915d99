#include "models/core/pipeline.h"

#define STAGE __attribute__((always_inline)) inline

namespace pmusim
{

namespace
{

// Keeps the instructions in flight within what the executor can take back.
constexpr uint64_t max_front_capacity = 768;

uint64_t front_capacity(const chip_config &config)
{
    const auto &core = config.core;
    return std::min(core.fetch_buffer + core.fetch_width * core.fetch_to_dispatch, max_front_capacity);
}

uint64_t ring_size(const chip_config &config)
{
    const uint64_t needed =
        std::max(config.core.window, config.core.groups) + front_capacity(config) + Budget::max_step + 2;
    return UINT64_C(2) << (63 - __builtin_clzll(needed));
}

bool is_barrier(const record &record)
{
    return record.decoded.instruction_class >= CLASS_BARRIER;
}

} // namespace

Pipeline::Pipeline(const chip_config &config, Random random)
    : config_(config), front_capacity_(front_capacity(config)), ring_mask_(ring_size(config) - 1),
      window_limits_groups_(config.core.window < config.core.groups * config.core.dispatch_width),
      timings_(config), noise_(config, random), queues_(config), ports_(config), memory_(config),
      stores_(config), predictor_(config), slots_(ring_mask_ + 1), group_complete_(ring_mask_ + 1),
      checkpoints_(ring_mask_ + 1)
{
    expect_stall_after(0);
}

void Pipeline::expect_stall_after(uint64_t cycle)
{
    next_stall_ = noise_.next_after(cycle);
    shared_ = noise_.is_shared_until(next_stall_);
}

// Everything from the next instruction on happens later, so a stall costs its length whatever bounds the
// code.
STAGE void Pipeline::stall(State &state)
{
    const uint64_t length = noise_.stall_at(next_stall_);
    for (uint64_t &ready : register_ready_)
        ready += length;
    register_ready_[NO_SOURCE] = 0;
    state.next_fetch = std::max(state.next_fetch, state.fetched + 1) + length;
    state.dispatch += length;
    state.complete += length;
    state.fetch_room = state.dispatch_room = 0;
    state.restart = state.seq;
    expect_stall_after(state.complete);
}

// A fetch block ends at the fetch width, at the end of a line, or at a taken branch.
STAGE void Pipeline::fetch(State &state, slot &slot, const record &record, uint64_t earliest)
{
    const uint64_t line = memory_.line_of(record.address);
    slot.fetch = earliest;
    slot.fetch_delay = 0;
    if (state.fetch_room == 0 || line != state.fetch_line) {
        slot.fetch = earliest =
            std::max(earliest, state.fetched + static_cast<uint64_t>(state.blocks_left == 0));
        slot.signals |= SIGNAL_BIT(SIGNAL_FETCH);
        state.blocks_left = (earliest == state.fetched ? state.blocks_left
                                                       : static_cast<int32_t>(config_.core.fetch_blocks)) -
                            1;
        state.fetch_room = static_cast<int32_t>(config_.core.fetch_width);
        if (line != state.fetch_line) {
            state.fetch_line = line;
            earliest = memory_.fetch(state.seq, slot, record.address);
            if (__builtin_expect(earliest != slot.fetch, 0))
                slot.fetch_delay = saturated(earliest - slot.fetch);
        }
    }
    state.next_fetch = state.fetched = earliest;
    state.fetch_room--;
}

// Says whether the instruction is the first of its cycle, and so of a group.
template <bool Grouped>
STAGE bool Pipeline::dispatch(State &state, slot &slot, const record &record, const OperationTiming &timing)
{
    const auto &core = config_.core;
    const decoded &decoded = record.decoded;
    const auto width = static_cast<int32_t>(core.dispatch_width);
    uint64_t earliest = state.fetched + core.fetch_to_dispatch;
    if (!Grouped || window_limits_groups_) {
        const struct slot &leaving = slot_of(state.seq - core.window);
        earliest = std::max(earliest, (Grouped ? group_complete_[leaving.group] : leaving.complete) + 1);
    }
    earliest = std::max(earliest, (decoded.traits & IS_STORE) != 0 ? stores_.has_room() : 0);
    int32_t ops = slot.ops = static_cast<uint8_t>(decoded.ops + timing.extra_ops);
    if (__builtin_expect(is_barrier(record) || (decoded.traits & (IS_MICROCODED | IS_REPEAT)) != 0, 0)) {
        earliest = std::max(earliest, is_barrier(record) ? state.complete + 1 : 0);
        earliest = std::max(earliest, state.dispatch + 1) + static_cast<uint64_t>((ops - 1) / width);
        ops = width;
        if ((decoded.traits & IS_REPEAT) != 0)
            slot.signals &= ~SIGNAL_BIT(SIGNAL_INSTRUCTION);
    }
    earliest = queues_.enter(timing.queue_entry, std::max(earliest, state.dispatch));
    const int32_t non_branches = decoded.instruction_class == CLASS_BRANCH ? 0 : ops;
    bool starts_group = earliest > state.dispatch || ops > state.dispatch_room;
    if (Grouped)
        starts_group |= non_branches > state.non_branch_room ||
                        (decoded.instruction_class >= CLASS_CONDITION && core.special_starts_group != 0);
    if (starts_group) {
        // Without groups, the ops of one instruction may straddle two cycles.
        const int32_t straddling =
            Grouped || earliest > state.dispatch ? 0 : std::max(state.dispatch_room, 0);
        state.dispatch = std::max(earliest, state.dispatch + 1);
        state.dispatch_room = width + straddling;
        state.branch_room = static_cast<int32_t>(core.group_branches);
        if (Grouped) {
            state.group++;
            state.non_branch_room = static_cast<int32_t>(core.group_non_branches);
            state.dispatch =
                std::max(state.dispatch, group_complete_[(state.group - core.groups) & ring_mask_] + 1);
        }
    }
    state.dispatch_room -= ops;
    if (Grouped)
        state.non_branch_room = std::max(state.non_branch_room - non_branches, 0);
    slot.dispatch = state.dispatch;
    slot.group = static_cast<uint16_t>((Grouped ? state.group : state.seq) & ring_mask_);
    return starts_group;
}

STAGE uint64_t Pipeline::load(uint64_t seq, slot &slot, const record &record, const StoreQueue::Store *source)
{
    uint64_t done = memory_.load(seq, slot, record);
    if (source != nullptr) {
        const uint64_t forwarded = stores_.forward(*source, record);
        slot.signals |= forwarded > done ? SIGNAL_BIT(DETAIL_FORWARDED) : 0;
        done = std::max(done, forwarded);
    }
    return done + load_extra(record.decoded);
}

// An atomic instruction, or a prefetch.
uint64_t Pipeline::access_specially(uint64_t seq, slot &slot, const record &record)
{
    const uint32_t traits = record.decoded.traits;
    uint64_t done = slot.issue + 1;
    if ((traits & IS_PREFETCH) != 0) {
        memory_.prefetch(seq, slot);
        return done;
    }
    if ((traits & IS_LOAD) != 0) {
        const StoreQueue::Store *source = stores_.find(record);
        done = std::max(memory_.load_and_reserve(seq, slot),
                        source != nullptr ? stores_.forward(*source, record) : 0);
        slot.data_delay = saturated(done - slot.issue);
        slot.signals |= SIGNAL_BIT(SIGNAL_LOAD);
    }
    slot.signals |=
        SIGNAL_BIT(SIGNAL_LOAD_OR_STORE) | SIGNAL_BIT((traits & IS_STORE) != 0 ? SIGNAL_STCX : SIGNAL_LARX);
    if ((traits & IS_STORE) == 0)
        return done;
    const MemorySystem::Stored stored = memory_.store(seq, slot, record);
    store_writable_ = stored.writable;
    slot.signals |= SIGNAL_BIT(SIGNAL_STORE);
    after_atomic_ = std::max({stored.translated + config_.latency.atomic, stored.writable});
    return std::max(
        {done, stored.translated + 1, after_atomic_ - std::min(after_atomic_, config_.latency.fixed)});
}

// Returns the cycle from which the rest of the instruction can go on.
STAGE uint64_t Pipeline::access_memory(uint64_t seq, slot &slot, const record &record,
                                       const StoreQueue::Store *source)
{
    const uint32_t traits = record.decoded.traits;
    slot.data_delay = 0;
    if (__builtin_expect((traits & (IS_ATOMIC | IS_PREFETCH)) != 0, 0))
        return access_specially(seq, slot, record);
    uint64_t done = slot.issue + 1;
    if ((traits & IS_LOAD) != 0) {
        done = load(seq, slot, record, source);
        slot.data_delay = saturated(done - slot.issue);
        slot.signals |= SIGNAL_BIT(SIGNAL_LOAD) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE);
    }
    if ((traits & IS_STORE) != 0) {
        const MemorySystem::Stored stored = memory_.store(seq, slot, record);
        store_writable_ = stored.writable;
        done = std::max(done, stored.translated + 1);
        slot.signals |= SIGNAL_BIT(SIGNAL_STORE) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE);
    }
    return done;
}

// Moves `start` on to when the op issues, and returns its latency.
uint64_t Pipeline::execute_specially(const decoded &decoded, const OperationTiming &timing, uint64_t &start)
{
    uint64_t latency = timing.latency;
    if (timing.unit == float_adder) {
        for (const uint8_t source : decoded.sources)
            if (product_ready_[source] == register_ready_[source])
                start = std::max(start, register_ready_[source] + config_.latency.float_bypass);
    } else if (timing.unit != float_multiplier) {
        const OperationTiming division = timings_.of_division(decoded);
        start = dividers_.at(timing.unit - fixed_divider).reserve(start, division.repeat);
        latency = division.latency;
    }
    start = ports_.reserve(timing.ports, start);
    if (timing.unit == float_multiplier || timing.unit == float_divider)
        product_ready_[decoded.targets[0]] = start + latency;
    return latency;
}

template <bool InOrder>
STAGE void Pipeline::execute(State &state, slot &slot, const record &record, const OperationTiming &timing)
{
    const decoded &decoded = record.decoded;
    const auto &ready = register_ready_;
    uint64_t start =
        std::max({slot.dispatch + 1, ready[decoded.address_sources[0]], ready[decoded.address_sources[1]]});
    const uint64_t operands =
        std::max({ready[decoded.sources[0]], ready[decoded.sources[1]], ready[decoded.sources[2]]});
    if (InOrder)
        start = std::max({start, operands, state.issue});
    register_ready_[decoded.updated_base] = start + config_.latency.update;
    const bool accesses = record.data_size != 0;
    const bool stores = (decoded.traits & IS_STORE) != 0;
    if (accesses) {
        const StoreQueue::Store *source = nullptr;
        if ((decoded.traits & IS_LOAD) != 0) {
            source = stores_.find(record);
            start = stores_.order(record, source, start);
        }
        slot.issue = ports_.reserve(Ports::of(port_load_store, stores ? port_store : port_load),
                                    std::max(start, after_atomic_));
        start = access_memory(state.seq, slot, record, source);
    }
    start = std::max(start + timing.address_lead, operands);
    uint64_t latency = timing.latency;
    if (__builtin_expect(timing.unit != plain_unit, 0))
        latency = execute_specially(decoded, timing, start);
    else if (timing.ports.one != 0)
        start = ports_.reserve(timing.ports, start);
    if (!accesses)
        slot.issue = start;
    queues_.leave(timing.queue_entry, latency == 0 && !stores ? slot.issue : start);
    if (InOrder)
        state.issue = slot.issue;
    const uint64_t finish = slot.finish = start + latency;
    for (const uint8_t target : decoded.targets)
        register_ready_[target] = finish;
    if (stores && accesses) {
        stores_.offer(record, slot.issue, data_cycle(slot));
        stores_.push(std::max({finish + config_.core.finish_to_complete, state.complete, store_writable_}) +
                     1);
    }
}

STAGE bool Pipeline::is_fusible(const record &first, const decoded &branch) const
{
    const decoded &decoded = first.decoded;
    if ((decoded.traits & IS_FUSIBLE) != 0)
        return true;
    return config_.core.fuses_arithmetic != 0 && decoded.instruction_class == CLASS_FIXED &&
           decoded.operation == OPERATION_OF_CLASS && decoded.ops == 1 && first.data_size == 0 &&
           decoded.targets[1] == branch.sources[0];
}

// A conditional branch rides in the op that sets its flags, if it follows that at once and is fetched in
// time. Either way, the instruction is fetched.
STAGE bool Pipeline::fuse(State &state, slot &slot, const record &record, uint64_t earliest)
{
    const struct slot &compare = slot_of(state.seq - 1);
    const bool fuses = (record.decoded.traits & IS_CONDITIONAL) != 0 && config_.core.fusion != 0 &&
                       state.seq != state.restart && earliest <= state.dispatch && record.decoded.ops == 1 &&
                       is_fusible(*compare.record, record.decoded);
    state.fetch_room += static_cast<int32_t>(fuses);
    fetch(state, slot, record, earliest);
    if (!fuses || state.fetched > state.dispatch)
        return false;
    slot.signals = (slot.signals & ~SIGNAL_BIT(SIGNAL_OP)) | SIGNAL_BIT(DETAIL_FUSED);
    slot.dispatch = compare.dispatch;
    slot.issue = compare.issue;
    slot.finish = compare.finish;
    slot.complete = compare.complete;
    slot.group = compare.group;
    slot.ops = 0;
    return true;
}

STAGE void Pipeline::resolve_branch(State &state, slot &slot, const record &record)
{
    const auto &core = config_.core;
    const uint32_t traits = record.decoded.traits;
    slot.signals |= uint64_t{record.taken} << SIGNAL_TAKEN_BRANCH |
                    ((traits & IS_CONDITIONAL) != 0 ? SIGNAL_BIT(SIGNAL_CONDITIONAL_BRANCH) : 0);
    if (record.taken != 0) {
        const auto &predictor = config_.predictor;
        const uint64_t cycles = (traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT
                                    ? predictor.indirect_cycles
                                : (traits & (IS_CALL | IS_RETURN)) != 0 ? predictor.call_cycles
                                                                        : predictor.taken_cycles;
        state.fetch_room = 0;
        // A branch that costs one cycle may share it with another block.
        state.next_fetch = state.fetched + (cycles > 1 ? cycles : 0);
    }
    checkpoints_[state.seq & ring_mask_] = predictor_.checkpoint();
    if (predictor_.mispredicts(record)) {
        slot.signals |= SIGNAL_BIT(SIGNAL_MISPREDICT);
        state.fetch_room = 0;
        // The right path then issues mispredict_penalty cycles after the branch did.
        state.next_fetch = slot.finish - 1 + core.mispredict_penalty - core.fetch_to_dispatch - 1;
    }
}

// A group completes whole, one group a cycle. Until its last member is known, its cycle is a lower bound.
template <bool Grouped>
STAGE void Pipeline::complete(State &state, slot &slot, const OperationTiming &timing, bool starts_group)
{
    const uint64_t earliest = earliest_completion(slot, timing);
    const bool first_of_cycle =
        Grouped ? starts_group : earliest > state.complete || slot.ops > state.complete_room;
    state.complete = std::max(earliest, state.complete + static_cast<uint64_t>(first_of_cycle));
    if (__builtin_expect(shared_, 0) && first_of_cycle)
        state.complete += noise_.sibling_turn(state.seq);
    if (Grouped) {
        group_complete_[slot.group] = state.complete;
    } else {
        state.complete_room =
            (first_of_cycle ? static_cast<int32_t>(config_.core.complete_width) : state.complete_room) -
            slot.ops;
        slot.complete = state.complete;
    }
    slot.signals |= static_cast<uint64_t>(first_of_cycle) << SIGNAL_COMPLETION_CYCLE;
}

void Pipeline::settle_groups(uint64_t first)
{
    // The group that was open before this step may have grown.
    const uint16_t open = slots_[first & ring_mask_].group;
    while (first > 0 && !slot_has(&slots_[first & ring_mask_], SIGNAL_COMPLETION_CYCLE) &&
           slots_[(first - 1) & ring_mask_].group == open)
        first--;
    for (uint64_t seq = first, end = state_.seq; seq < end; seq++) {
        slot &slot = slots_[seq & ring_mask_];
        slot.complete = group_complete_[slot.group];
    }
}

template <bool Grouped, bool InOrder>
uint32_t Pipeline::schedule_as(const record *records, uint32_t count, const Budget &budget)
{
    State state = state_;
    const uint64_t first = state.seq;
    const uint64_t last_cycle = budget.cycle;
    const uint64_t watched = budget.watched | SIGNAL_BIT(DETAIL_OVERTOOK);
    uint64_t events = 0;
    for (const record *next = records, *end = records + count; next < end; next++) {
        if (__builtin_expect(state.complete >= next_stall_, 0))
            stall(state);
        const uint64_t earliest = earliest_fetch(state);
        if (earliest > last_cycle)
            break;
        const record &record = *next;
        slot &slot = slot_of(state.seq);
        slot.record = next;
        slot.signals = OperationTimings::signals_of(record.decoded);
        if (Grouped)
            fetch(state, slot, record, earliest);
        if (Grouped || !fuse(state, slot, record, earliest)) {
            const OperationTiming &timing = timings_.of(record.decoded);
            const bool starts_group = dispatch<Grouped>(state, slot, record, timing);
            execute<InOrder>(state, slot, record, timing);
            complete<Grouped>(state, slot, timing, starts_group);
        }
        if (record.decoded.instruction_class == CLASS_BRANCH) {
            resolve_branch(state, slot, record);
            if (--state.branch_room == 0)
                state.dispatch_room = 0;
        } else if (__builtin_expect(is_barrier(record), 0)) {
            state.dispatch = state.complete;
            if (record.decoded.instruction_class == CLASS_SYSTEM) {
                state.fetch_room = 0;
                state.next_fetch = state.complete + 1;
            }
        }
        state.seq++;
        if (__builtin_expect((slot.signals & watched) != 0, 0) &&
            (slot_has(&slot, DETAIL_OVERTOOK) || (events += std::max<uint8_t>(slot.ops, 1)) >= budget.events))
            break;
    }
    state_ = state;
    if (Grouped && state.seq != first)
        settle_groups(first);
    return static_cast<uint32_t>(state.seq - first);
}

uint32_t Pipeline::schedule(const record *records, uint32_t count, const Budget &budget)
{
    count = std::min(count, Budget::max_step);
    const bool in_order = config_.core.in_order != 0;
    if (config_.core.groups != 0)
        return in_order ? schedule_as<true, true>(records, count, budget)
                        : schedule_as<true, false>(records, count, budget);
    return in_order ? schedule_as<false, true>(records, count, budget)
                    : schedule_as<false, false>(records, count, budget);
}

uint64_t Pipeline::complete_for_interrupt(uint64_t oldest)
{
    const auto &core = config_.core;
    const uint64_t cycle = slot_of(oldest).complete;
    uint64_t seq = core.interrupt_retires == 0 ? state_.seq : oldest + core.interrupt_retires;
    if (seq < state_.seq && core.interrupt_splits_fused == 0 && slot_has(&slot_of(seq), DETAIL_FUSED))
        seq++;
    for (; seq < state_.seq && slot_of(seq).complete == cycle; seq++)
        slot_of(seq).complete++;
    return cycle;
}

void Pipeline::hold_fetch_until(uint64_t cycle)
{
    state_.next_fetch = std::max(state_.next_fetch, cycle);
    state_.fetch_room = 0;
    state_.dispatch_room = 0;
    state_.restart = state_.seq;
    if (next_stall_ < cycle)
        expect_stall_after(cycle);
}

void Pipeline::flush(uint64_t seq, uint64_t cycle)
{
    for (uint64_t dropped = seq; dropped < state_.seq; dropped++) {
        if (slot_has(&slot_of(dropped), SIGNAL_BRANCH)) {
            predictor_.restore(checkpoints_[dropped & ring_mask_]);
            break;
        }
    }
    memory_.flush(seq, cycle);
    stores_.flush();
    queues_.flush(cycle);
    ports_.flush();
    register_ready_.fill(0);
    for (SharedUnit &divider : dividers_)
        divider.clear();
    after_atomic_ = 0;
    expect_stall_after(cycle);
    state_ = State{};
    state_.seq = state_.restart = seq;
    state_.group = slot_of(seq - 1).group;
    group_complete_[state_.group] = cycle;
    state_.fetched = state_.dispatch = state_.complete = cycle;
    state_.next_fetch = cycle + 1;
}

} // namespace pmusim
