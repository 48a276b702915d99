#include "models/core/pipeline.h"

namespace pmusim
{

namespace
{

// Keeps the instructions in flight within what the executor can take back.
constexpr uint64_t max_front_capacity = 768;

static_assert(MAX_WINDOW + max_front_capacity + Budget::max_step + 2 < MAX_SPAN);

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

// From the fetch of a taken branch to that of its target. One that costs a cycle may share it with another
// block.
std::array<uint32_t, 8> taken_cycles(const chip_config &config)
{
    const auto &predictor = config.predictor;
    std::array<uint32_t, 8> table{};
    for (uint32_t type = 0; type < table.size(); type++) {
        const uint32_t traits = type * IS_INDIRECT;
        const uint64_t cycles = (traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT
                                    ? predictor.indirect_cycles
                                : (traits & (IS_CALL | IS_RETURN)) != 0 ? predictor.call_cycles
                                                                        : predictor.taken_cycles;
        table.at(type) = cycles > 1 ? static_cast<uint32_t>(cycles) : 0;
    }
    return table;
}

} // namespace

Pipeline::Pipeline(const chip_config &config, Random random)
    : config_(config), front_capacity_(front_capacity(config)), ring_mask_(ring_size(config) - 1),
      line_mask_(-config.memory.line_size),
      window_limits_groups_(config.core.window < config.core.groups * config.core.dispatch_width),
      irregular_(config.core.shared_entries != 0 || config.core.lazy_completion != 0), timings_(config),
      noise_(config, random), taken_cycles_(taken_cycles(config)), queues_(config), ports_(config),
      memory_(config), load_order_(config), stores_(config), predictor_(config),
      group_complete_(ring_mask_ + 1)
{
    expect_stall_after(0);
}

void Pipeline::expect_stall_after(uint64_t cycle)
{
    next_stall_ = noise_.next_after(cycle);
    shared_ = noise_.is_shared_until(next_stall_);
    lazy_ = noise_.is_lazy_until(next_stall_);
}

void Pipeline::settle_groups(uint64_t first)
{
    // The group that was open before this step may have grown.
    while (slot_has(&slot_of(first), DETAIL_JOINS_GROUP))
        first--;
    const uint64_t *cycles = group_complete_.data();
    for (const uint64_t end = state_.seq; first < end;) {
        const uint64_t count = std::min(end - first, ring_mask_ + 1 - (first & ring_mask_));
#pragma GCC unroll 4
        for (slot *member = &slot_of(first), *last = member + count; member != last; member++)
            member->complete = cycles[member->group & ring_mask_];
        first += count;
    }
}

uint64_t Pipeline::complete_for_interrupt(uint64_t oldest)
{
    const auto &core = config_.core;
    backlog_.write_all();
    const uint64_t cycle = slot_of(oldest).complete;
    uint64_t seq = core.interrupt_retires == 0 ? state_.seq : oldest + core.interrupt_retires;
    if (seq < state_.seq && core.interrupt_splits_fused == 0 && slot_has(&slot_of(seq), DETAIL_FUSED))
        seq++;
    for (; seq < state_.seq && slot_of(seq).complete == cycle; seq++)
        slot_of(seq).complete++;
    return cycle;
}

void Pipeline::set_address_space(uint16_t space)
{
    // The same address in another space is another line.
    const uint64_t before = memory_.line_of(0);
    memory_.set_address_space(space);
    state_.fetch_line ^= (before ^ memory_.line_of(0)) * config_.memory.line_size;
}

void Pipeline::hold_fetch_until(uint64_t cycle)
{
    catch_up();
    state_.next_fetch = std::max(state_.next_fetch, cycle);
    state_.fetch_room = block_ended;
    state_.dispatch_room = 0;
    state_.restart = state_.seq;
    if (next_stall_ < cycle)
        expect_stall_after(cycle);
}

// A real kernel displaces the program's lines and translations. In a loop whose fetch is as slow as its
// chain, the ops that queue up meanwhile stay queued, which decides where interrupts land.
void Pipeline::start_cold()
{
    if (config_.noise.interval == 0 || config_.noise.cold_cycles == 0)
        return;
    catch_up();
    accesses_from_ = std::max(accesses_from_, next_fetch() + config_.noise.cold_cycles);
}

void Pipeline::flush(uint64_t seq, uint64_t cycle)
{
    catch_up();
    backlog_.write_all();
    for (uint64_t dropped = state_.seq; dropped-- > seq;)
        if (slot_has(&slot_of(dropped), SIGNAL_BRANCH))
            predictor_.take_back(*slot_of(dropped).record);
    memory_.flush(seq, cycle);
    stores_.flush();
    queues_.flush(cycle);
    ports_.flush();
    register_ready_.fill(0);
    product_ready_.fill(0);
    for (SharedUnit &divider : dividers_)
        divider.clear();
    accesses_from_ = before_retiming_ = 0;
    expect_stall_after(cycle);
    state_ = State{};
    state_.seq = state_.restart = seq;
    state_.group = slot_of(seq - 1).group;
    group_complete_[state_.group & ring_mask_] = cycle;
    state_.fetched = state_.dispatch = state_.complete = cycle;
    state_.next_fetch = cycle + 1;
}

} // namespace pmusim
