// Gives each instruction, in program order, the cycle of each of its stages. Nothing here ticks.
#pragma once

#include "models/core/backlog.h"
#include "models/core/budget.h"
#include "models/core/memory_system.h"
#include "models/core/noise.h"
#include "models/core/operation_timing.h"
#include "models/core/predictor.h"
#include "models/core/segments.h"
#include "models/core/store_queue.h"

#include <optional>

namespace pmusim
{

class Pipeline
{
public:
    Pipeline(const chip_config &config, Random random);

    // Returns how many of the records it took. Call retime() before the next call. With `may_leave` it can
    // leave fewer than MAX_LOOKAHEAD until it has seen what follows them, and then is_waiting() says so once.
    uint32_t schedule(const record *records, uint32_t count, Budget budget, bool may_leave);
    void set_code_version(uint64_t version) { code_version_ = version; }
    bool is_waiting() { return std::exchange(is_waiting_, false); }

    // If the youngest instruction took a miss from an older one, brings forward what waited for that miss,
    // and returns true. Nothing that changes is before the youngest one's issue.
    bool retime();

    // No instruction still to come is fetched before this, so everything before it is known.
    uint64_t next_fetch() const
    {
        return std::max(state_.next_fetch, backlog_.dispatch_of(state_.seq - front_capacity_));
    }

    uint64_t scheduled() const { return state_.seq; }
    uint64_t replayed() const { return replayed_; } // see replay.cpp
    uint64_t last_completion() const { return state_.complete; }
    MemorySystem &memory() { return memory_; }
    Predictor &predictor() { return predictor_; }
    uint64_t ring_mask() const { return ring_mask_; }
    Backlog &backlog() { return backlog_; }
    const slot *partial_ring() const { return slots_.data(); } // without the backlog

    slot *ring()
    {
        if (backlog_.count != 0)
            backlog_.answer();
        return slots_.data();
    }

    // Lets no more complete with `oldest` than an interrupt allows, and returns the cycle in which they do.
    uint64_t complete_for_interrupt(uint64_t oldest);

    void hold_fetch_until(uint64_t cycle);
    void resume_after_handler(uint64_t cycle) { hold_fetch_until(cycle + 1 + noise_.stall_at(cycle)); }
    void start_cold();
    void retire(uint64_t seq) { memory_.retire(seq); }
    void flush(uint64_t seq, uint64_t cycle);
    void set_address_space(uint16_t space);
    void preload(uint64_t address, uint64_t size) { memory_.preload(address, size); }

private:
    // Apart from the rest, so that the host can keep them in its registers.
    struct Clocks {
        uint64_t next_fetch = 1;
        uint64_t dispatch = 0;
        uint64_t complete = 0;
    };

    // The room in a fetch block that has ended before the fetch width.
    static constexpr int32_t block_ended = -1;

    struct State : Clocks {
        uint64_t seq = 0;
        uint64_t fetch_line = NEVER; // its address in the current address space
        uint64_t fetched = 0;        // when the current fetch block is at hand
        uint64_t issue = 0;          // of the youngest instruction
        uint64_t restart = 0;        // the first instruction since fetch was last held
        uint32_t group = 0;
        int32_t fetch_room = block_ended, blocks_left = 0;
        bool has_paused = false; // for a long block, since the last taken branch
        int32_t dispatch_room = 0, branch_room = 0, non_branch_room = 0, complete_room = 0;
    };

    template <bool Grouped, uint32_t K>
    class Stages;
    struct Execution;
    struct Retiming;

    // The accesses of a segment that are still to be made: some sure hits, and then perhaps one that is not.
    struct Preview {
        std::array<MemorySystem::Hit, MAX_LOOKAHEAD> hits;
        const MemorySystem::Hit *hits_end;
        const Path::Offset *next; // after those hits, among the path's accesses
    };

    // After a replay, catch_up() comes first. It writes no more slots than the stages look back on.
    slot &slot_of(uint64_t seq) { return slots_[seq & ring_mask_]; }

    // Of a slot at or after the one for state_.seq.
    uint64_t seq_of(const slot *slot) const
    {
        return state_.seq + ((static_cast<uint64_t>(slot - slots_.data()) - state_.seq) & ring_mask_);
    }

    static uint32_t branch_type(uint32_t traits)
    {
        return (traits & (IS_INDIRECT | IS_CALL | IS_RETURN)) / IS_INDIRECT;
    }

    static uint16_t saturated(uint64_t cycles)
    {
        return static_cast<uint16_t>(std::min<uint64_t>(cycles, UINT16_MAX));
    }

    static uint64_t load_extra(const decoded &decoded, const OperationTiming &timing)
    {
        return timing.load_extra[decoded.address_sources[1] != NO_SOURCE ? 1 : 0];
    }

    // When the caches have answered a load.
    uint64_t answer_cycle(uint64_t issue, const AccessOutcome &outcome) const
    {
        return issue + config_.l1d.latency + outcome.load_delay;
    }

    // When a store has its data. One that waited for none finishes a cycle after its issue.
    static uint64_t data_cycle(uint64_t issue, uint64_t finish)
    {
        return finish - static_cast<uint64_t>(finish == issue + 1);
    }

    uint64_t earliest_completion(uint64_t finish, const OperationTiming &timing, bool stores) const
    {
        return finish + (stores ? config_.core.store_to_complete : timing.to_complete);
    }

    void expect_stall_after(uint64_t cycle);
    void settle_groups(uint64_t first);

    // stages.cpp
    bool simulate(const record *records, uint64_t count, Budget &budget);
    template <bool Grouped>
    bool schedule_until(uint64_t end, const record *records, Budget &budget);
    template <bool Grouped>
    bool schedule_common(const record *records, uint64_t count, Budget &budget);
    void stall();
    AccessOutcome access(const record &record, uint64_t issue);
    Execution execute_specially(const decoded &decoded, const OperationTiming &timing, uint64_t start);

    // replay.cpp
    bool may_repeat(const Budget &budget) const;
    void forget_segments();
    bool schedule_segment(const record *records, Budget &budget);
    bool replay_or_simulate(const record *records, Budget &budget);
    bool try_replay(Path &path, Segment *&likely, const record *records, Budget &budget,
                    std::optional<SegmentName> &unknown);
    bool defers_slots() const { return config_.core.groups == 0 && backlog_.is_worth_using(); }
    bool fits(const Segment &segment, const Budget &budget) const;
    void replay(const Segment &segment, const record *records, Budget &budget);
    void remember(SegmentName name, const State &start, uint64_t decided);

    // replayed_accesses.cpp
    Fingerprint::Value preview_accesses(const Path &path, const record *records, Preview &preview,
                                        const Segment *likely);
    void make_next_access(const Segment &segment, const record *records, Preview &preview);
    bool repeat_accesses(const Segment &segment, const record *records, Preview &preview,
                         Fingerprint &difference);

    // snapshots.cpp
    static constexpr uint64_t longest_snapshot = 512; // cycles
    void take_snapshot();
    void catch_up();
    void restore_groups();

    // completion.cpp
    bool shares_entry(uint64_t seq, uint64_t oldest);
    uint64_t latest_completion(uint64_t first, bool stores);
    void complete_irregularly(slot &slot, uint64_t earliest);

    // retiming.cpp
    uint64_t access_again(uint64_t seq, slot &slot);
    void execute_again(Retiming &retiming, uint64_t seq);
    void complete_again(uint64_t first);

    const chip_config config_;
    const uint64_t front_capacity_; // instructions fetched and not yet dispatched
    const uint64_t ring_mask_;
    const uint64_t line_mask_;
    const bool window_limits_groups_; // or else the number of groups always does so first
    const bool irregular_;            // completion.cpp applies
    const OperationTimings timings_;
    const Noise noise_;
    const std::array<uint32_t, 8> taken_cycles_; // by branch_type()
    State state_;
    uint64_t next_stall_ = NEVER;
    bool shared_ = false;          // with another thread, until then
    bool lazy_ = false;            // and whether completion waits for more ops
    uint64_t accesses_from_ = 0;   // no access issues before this
    uint64_t before_retiming_ = 0; // the latest that any instruction was ever to complete, if later than now
    std::array<uint64_t, 256> register_ready_{};
    std::array<uint64_t, 256> product_ready_{}; // the same, if a multiplier or a divider wrote it
    std::array<SharedUnit, 2> dividers_;
    IssueQueues queues_;
    IssuePorts ports_;
    MemorySystem memory_;
    LoadOrder load_order_;
    StoreQueue stores_;
    Predictor predictor_;
    alignas(64) std::array<slot, MAX_SPAN> slots_{}; // as many as the mask reaches
    std::vector<uint64_t> group_complete_;

    AccessLog access_log_;
    Segments segments_{line_mask_};
    Backlog backlog_{slots_.data(), ring_mask_, state_.seq};
    uint64_t code_version_ = 0;
    Snapshot snapshot_;
    bool owes_snapshot_ = false;             // the stages have just ended a segment
    std::optional<Boundary> boundary_;       // if the last instruction ended one, and the state is known
    const Segment *last_replayed_ = nullptr; // until catch_up() has restored its snapshot
    uint64_t replayed_ = 0;
    bool is_waiting_ = false;
};

} // namespace pmusim
