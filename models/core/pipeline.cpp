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

uint16_t saturated(uint64_t cycles)
{
    return static_cast<uint16_t>(std::min<uint64_t>(cycles, UINT16_MAX));
}

bool is_barrier(const record &record)
{
    return record.decoded.instruction_class >= CLASS_BARRIER;
}

} // namespace

Pipeline::Pipeline(const chip_config &config)
    : config_(config), front_capacity_(front_capacity(config)), ring_mask_(ring_size(config) - 1),
      window_limits_groups_(config.core.window < config.core.groups * config.core.dispatch_width),
      classes_([&] {
          const auto &latency = config.latency;
          const uint64_t fixed = SIGNAL_BIT(SIGNAL_FIXED);
          const uint64_t vector = SIGNAL_BIT(SIGNAL_VECTOR_SCALAR);
          std::array<ClassTiming, CLASS_COUNT> table{};
          auto set = [&](instruction_class row, Port port, uint64_t cycles, uint64_t signals) {
              signals |= SIGNAL_BIT(SIGNAL_DISPATCH) | SIGNAL_BIT(SIGNAL_OP) | SIGNAL_BIT(SIGNAL_INSTRUCTION);
              table.at(row) = {signals, static_cast<uint32_t>(cycles), port};
          };
          set(CLASS_NOP, no_port, 0, 0);
          set(CLASS_MEMORY, no_port, 0, 0);
          set(CLASS_MOVE, latency.move == 0 ? no_port : port_fixed, latency.move, fixed);
          set(CLASS_FIXED, port_fixed, latency.fixed, fixed);
          set(CLASS_MULTIPLY, port_multiply, latency.multiply, fixed);
          set(CLASS_DIVIDE, port_multiply, latency.divide, fixed);
          set(CLASS_FLOAT, port_vector, latency.floating, vector);
          set(CLASS_FLOAT_DIVIDE, port_vector, latency.float_divide, vector);
          set(CLASS_VECTOR, port_vector, latency.vector, vector);
          set(CLASS_VECTOR_COMPLEX, port_vector, latency.vector_complex, vector);
          set(CLASS_BRANCH, port_branch, 1, SIGNAL_BIT(SIGNAL_BRANCH));
          set(CLASS_CONDITION, port_condition, latency.condition, 0);
          set(CLASS_SPECIAL, port_fixed, latency.special, 0);
          set(CLASS_BARRIER, no_port, latency.barrier, 0);
          set(CLASS_SYSTEM, no_port, latency.special, 0);
          return table;
      }()),
      ports_(config), memory_(config), predictor_(config), slots_(ring_mask_ + 1),
      group_complete_(ring_mask_ + 1), branch_undo_(ring_mask_ + 1)
{
}

// A fetch block ends at the fetch width, at the end of a line, or at a taken branch.
STAGE void Pipeline::fetch(State &state, slot &slot, const record &record, uint64_t earliest)
{
    const uint64_t line = memory_.line_of(record.address);
    slot.fetch = earliest;
    slot.fetch_delay = 0;
    if (state.fetch_room == 0 || line != state.fetch_line) {
        slot.fetch = earliest = std::max(earliest, state.fetched + 1);
        slot.signals |= SIGNAL_BIT(SIGNAL_FETCH) | MemorySystem::touch_signal(state.seq);
        state.fetch_room = static_cast<int32_t>(config_.core.fetch_width);
        if (line != state.fetch_line) {
            state.fetch_line = line;
            earliest = memory_.fetch(state.seq, slot, record.address);
            if (__builtin_expect(earliest != slot.fetch, 0))
                slot.fetch_delay = saturated(earliest - slot.fetch);
        }
    }
    state.fetched = earliest;
    state.next_fetch = earliest + static_cast<uint64_t>(--state.fetch_room == 0);
}

// Says whether the instruction is the first of its cycle, and so of a group.
template <bool Grouped>
STAGE bool Pipeline::dispatch(State &state, slot &slot, const record &record)
{
    const auto &core = config_.core;
    const auto width = static_cast<int32_t>(core.dispatch_width);
    uint64_t earliest = state.fetched + core.fetch_to_dispatch;
    if (!Grouped || window_limits_groups_) {
        const struct slot &leaving = slots_[(state.seq - core.window) & ring_mask_];
        earliest = std::max(earliest, (Grouped ? group_complete_[leaving.group] : leaving.complete) + 1);
    }
    int32_t ops = slot.ops = record.decoded.ops;
    if (__builtin_expect(is_barrier(record) || (record.decoded.traits & (IS_MICROCODED | IS_REPEAT)) != 0,
                         0)) {
        earliest = std::max(earliest, is_barrier(record) ? state.complete + 1 : 0);
        earliest = std::max(earliest, state.dispatch + 1) + static_cast<uint64_t>((ops - 1) / width);
        ops = width;
        if ((record.decoded.traits & IS_REPEAT) != 0)
            slot.signals &= ~SIGNAL_BIT(SIGNAL_INSTRUCTION);
    }
    const bool starts_group = earliest > state.dispatch || ops > state.dispatch_room;
    if (starts_group) {
        state.dispatch = std::max(earliest, state.dispatch + 1);
        state.dispatch_room = width;
        if (Grouped) {
            state.group++;
            state.branch_room = static_cast<int32_t>(core.group_branches);
            state.dispatch =
                std::max(state.dispatch, group_complete_[(state.group - core.groups) & ring_mask_] + 1);
        }
    }
    state.dispatch_room -= ops;
    slot.dispatch = state.dispatch;
    slot.group = static_cast<uint16_t>((Grouped ? state.group : state.seq) & ring_mask_);
    return starts_group;
}

// Returns the cycle from which the rest of the instruction can go on.
STAGE uint64_t Pipeline::access_memory(uint64_t seq, slot &slot, const record &record, uint64_t &operands)
{
    const uint32_t traits = record.decoded.traits;
    uint64_t done = slot.issue + 1;
    slot.data_delay = 0;
    if ((traits & IS_LOAD) != 0) {
        done = __builtin_expect((traits & IS_ATOMIC) != 0, 0)
                   ? memory_.load_and_reserve(seq, slot, record.data_address)
                   : memory_.load(seq, slot, record.data_address);
        slot.data_delay = saturated(done - slot.issue);
        slot.signals |= SIGNAL_BIT(SIGNAL_LOAD) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE);
    }
    if ((traits & IS_STORE) != 0) {
        done = std::max(done, memory_.start_store(seq, slot, record.data_address) + 1);
        memory_.finish_store(record.data_address, std::max(done - 1, operands));
        slot.signals |= SIGNAL_BIT(SIGNAL_STORE) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE);
    }
    if (__builtin_expect((traits & (IS_ATOMIC | IS_PREFETCH)) != 0, 0)) {
        if ((traits & IS_PREFETCH) != 0)
            memory_.prefetch(seq, slot, record.data_address);
        else
            slot.signals |= SIGNAL_BIT((traits & IS_STORE) != 0 ? SIGNAL_STCX : SIGNAL_LARX);
    }
    return done;
}

// A divider takes a new operation only every so many cycles.
uint64_t Pipeline::start_division(const record &record, uint64_t ready)
{
    const bool integer = record.decoded.instruction_class == CLASS_DIVIDE;
    uint64_t &free_at = integer ? divider_free_ : float_divider_free_;
    const uint64_t start = std::max(ready, free_at);
    free_at = start + (integer ? config_.latency.divide_repeat : config_.latency.float_divide_repeat);
    return start;
}

template <bool InOrder>
STAGE void Pipeline::execute(State &state, slot &slot, const record &record)
{
    const decoded &decoded = record.decoded;
    const ClassTiming &timing = classes_[decoded.instruction_class];
    const auto &ready = register_ready_;
    uint64_t start =
        std::max({slot.dispatch + 1, ready[decoded.address_sources[0]], ready[decoded.address_sources[1]]});
    uint64_t operands =
        std::max({ready[decoded.sources[0]], ready[decoded.sources[1]], ready[decoded.sources[2]]});
    if (InOrder)
        start = std::max({start, operands, state.issue});
    register_ready_[decoded.updated_base] = start + config_.latency.fixed;
    const bool accesses = record.data_size != 0;
    if (accesses) {
        const bool stores = (decoded.traits & IS_STORE) != 0;
        slot.issue = ports_.reserve(port_load_store, stores ? port_store : port_load_store, start);
        start = access_memory(state.seq, slot, record, operands);
    }
    start = std::max(start, operands);
    if (timing.port != no_port) {
        if (__builtin_expect(decoded.instruction_class == CLASS_DIVIDE ||
                                 decoded.instruction_class == CLASS_FLOAT_DIVIDE,
                             0))
            start = start_division(record, start);
        start = ports_.reserve(timing.port, start);
    }
    if (!accesses)
        slot.issue = start;
    if (InOrder)
        state.issue = slot.issue;
    const uint64_t finish = slot.finish = start + timing.latency;
    for (const uint8_t target : decoded.targets)
        register_ready_[target] = finish;
}

// A conditional branch rides in the op of the compare before it, if it is fetched in time.
STAGE bool Pipeline::fuse(State &state, slot &slot, const record &record)
{
    const bool fuses = state.fusible && (record.decoded.traits & IS_CONDITIONAL) != 0 &&
                       record.decoded.ops == 1 &&
                       state.fetched + config_.core.fetch_to_dispatch <= state.dispatch;
    state.fusible = (record.decoded.traits & IS_FUSIBLE) != 0 && config_.core.fusion != 0;
    if (!fuses)
        return false;
    const struct slot &compare = slots_[(state.seq - 1) & ring_mask_];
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
    slot.signals |=
        uint64_t{record.taken} << SIGNAL_TAKEN_BRANCH |
        ((record.decoded.traits & IS_CONDITIONAL) != 0 ? SIGNAL_BIT(SIGNAL_CONDITIONAL_BRANCH) : 0);
    if (record.taken != 0) {
        state.fetch_room = 0;
        state.next_fetch = state.fetched + 1;
    }
    if (predictor_.mispredicts(record, branch_undo_[state.seq & ring_mask_])) {
        slot.signals |= SIGNAL_BIT(SIGNAL_MISPREDICT);
        state.fetch_room = 0;
        // The right path then issues mispredict_penalty cycles after the branch did.
        state.next_fetch = slot.finish - 1 + core.mispredict_penalty - core.fetch_to_dispatch - 1;
    }
}

// A group completes whole, one group a cycle. Until its last member is known, its cycle is a lower bound.
template <bool Grouped>
STAGE void Pipeline::complete(State &state, slot &slot, bool starts_group)
{
    const uint64_t earliest = slot.finish + config_.core.finish_to_complete;
    bool first_of_cycle = starts_group;
    if (Grouped) {
        state.complete = std::max(earliest, state.complete + static_cast<uint64_t>(starts_group));
        group_complete_[slot.group] = state.complete;
    } else {
        first_of_cycle = earliest > state.complete || slot.ops > state.complete_room;
        state.complete = std::max(earliest, state.complete + static_cast<uint64_t>(first_of_cycle));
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
    const uint64_t watched = budget.watched;
    uint64_t events = 0;
    for (const record *next = records, *end = records + count; next < end; next++) {
        const uint64_t earliest = earliest_fetch(state);
        if (earliest > last_cycle)
            break;
        const record &record = *next;
        slot &slot = slots_[state.seq & ring_mask_];
        slot.record = next;
        slot.signals = classes_[record.decoded.instruction_class].signals;
        fetch(state, slot, record, earliest);
        if (Grouped || !fuse(state, slot, record)) {
            const bool starts_group = dispatch<Grouped>(state, slot, record);
            execute<InOrder>(state, slot, record);
            complete<Grouped>(state, slot, starts_group);
        }
        if (record.decoded.instruction_class == CLASS_BRANCH) {
            resolve_branch(state, slot, record);
            if (Grouped && --state.branch_room == 0)
                state.dispatch_room = 0;
        } else if (__builtin_expect(is_barrier(record), 0)) {
            state.fetch_room = 0;
            state.next_fetch = state.complete + 1;
        }
        state.seq++;
        if ((slot.signals & watched) != 0 && (events += std::max<uint8_t>(slot.ops, 1)) >= budget.events)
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

void Pipeline::hold_fetch_until(uint64_t cycle)
{
    state_.next_fetch = std::max(state_.next_fetch, cycle);
    state_.fetch_room = 0;
    state_.dispatch_room = 0;
    state_.fusible = false;
}

void Pipeline::flush(uint64_t seq, uint64_t cycle)
{
    for (uint64_t younger = state_.seq; younger-- > seq;) {
        const slot &slot = slots_[younger & ring_mask_];
        if (slot_has(&slot, SIGNAL_BRANCH))
            predictor_.forget(*slot.record, branch_undo_[younger & ring_mask_]);
    }
    memory_.flush(seq, cycle);
    ports_.flush();
    register_ready_.fill(0);
    divider_free_ = float_divider_free_ = 0;
    state_ = State{};
    state_.seq = seq;
    state_.group = slots_[(seq - 1) & ring_mask_].group;
    state_.fetched = state_.dispatch = state_.complete = cycle;
    state_.next_fetch = cycle + 1;
}

} // namespace pmusim
