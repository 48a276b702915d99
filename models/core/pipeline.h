// Gives each instruction, in program order, the cycle of each of its stages. Nothing here ticks.
#pragma once

#include "models/core/budget.h"
#include "models/core/issue_ports.h"
#include "models/core/memory_system.h"
#include "models/core/predictor.h"

namespace pmusim
{

class Pipeline
{
public:
    explicit Pipeline(const chip_config &config);

    // Returns how many of the records it took.
    uint32_t schedule(const record *records, uint32_t count, const Budget &budget);

    // No instruction still to come is fetched before this, so everything before it is known.
    uint64_t next_fetch() const { return earliest_fetch(state_); }

    uint64_t scheduled() const { return state_.seq; }
    uint64_t last_completion() const { return state_.complete; }
    uint64_t after_last_data_miss() const { return memory_.after_last_data_miss(); }
    slot *ring() { return slots_.data(); }
    uint64_t ring_mask() const { return ring_mask_; }

    void hold_fetch_until(uint64_t cycle);
    void retire(uint64_t seq) { memory_.retire(seq); }
    void flush(uint64_t seq, uint64_t cycle);
    void set_address_space(uint16_t space) { memory_.set_address_space(space); }
    void preload(uint64_t address, uint64_t size) { memory_.preload(address, size); }

private:
    struct ClassTiming {
        uint64_t signals;
        uint32_t latency;
        Port port;
    };

    // Copied into a local for the length of a step, so that the compiler can keep it in registers.
    struct State {
        uint64_t seq = 0;
        uint64_t next_fetch = 1;
        uint64_t fetched = 0; // when the current fetch block is at hand
        uint64_t fetch_line = NEVER;
        uint64_t dispatch = 0;
        uint64_t issue = 0; // of the youngest instruction
        uint64_t complete = 0;
        uint32_t group = 0;
        int32_t fetch_room = 0, dispatch_room = 0, branch_room = 0, complete_room = 0;
        bool fusible = false;
    };

    template <bool Grouped, bool InOrder>
    uint32_t schedule_as(const record *records, uint32_t count, const Budget &budget);

    uint64_t earliest_fetch(const State &state) const
    {
        return std::max(state.next_fetch, slots_[(state.seq - front_capacity_) & ring_mask_].dispatch);
    }

    void fetch(State &state, slot &slot, const record &record, uint64_t earliest);
    template <bool Grouped>
    bool dispatch(State &state, slot &slot, const record &record);
    template <bool InOrder>
    void execute(State &state, slot &slot, const record &record);
    uint64_t access_memory(uint64_t seq, slot &slot, const record &record, uint64_t &operands);
    uint64_t start_division(const record &record, uint64_t ready);
    bool fuse(State &state, slot &slot, const record &record);
    void resolve_branch(State &state, slot &slot, const record &record);
    template <bool Grouped>
    void complete(State &state, slot &slot, bool starts_group);
    void settle_groups(uint64_t first);

    const chip_config config_;
    const uint64_t front_capacity_; // instructions fetched and not yet dispatched
    const uint64_t ring_mask_;
    const bool window_limits_groups_; // or else the number of groups always does so first
    const std::array<ClassTiming, CLASS_COUNT> classes_;
    State state_;
    uint64_t divider_free_ = 0, float_divider_free_ = 0;
    std::array<uint64_t, 256> register_ready_{};
    IssuePorts ports_;
    MemorySystem memory_;
    Predictor predictor_;
    std::vector<slot> slots_;
    std::vector<uint64_t> group_complete_;
    std::vector<Predictor::Undo> branch_undo_;
};

} // namespace pmusim
