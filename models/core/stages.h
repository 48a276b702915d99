// One instruction's way through the pipeline. Most of a simulation's time is spent here, so the stages are
// compiled once for each common kind of instruction, without the steps that it cannot need.
#pragma once

#include "models/core/pipeline.h"

#define STAGE __attribute__((always_inline)) inline
#define LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

namespace pmusim
{

// By value, since std::max() makes the compiler choose between addresses.
STAGE uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

struct Pipeline::Execution {
    uint64_t start, latency;
};

// Only kind_any can miss a cache, or be the first instruction since fetch was held.
template <bool Grouped, uint32_t K>
class Pipeline::Stages
{
public:
    STAGE Stages(Pipeline &pipeline, Clocks &clocks, slot &slot, const record &record,
                 const OperationTiming &timing)
        : pipeline_(pipeline), state_(pipeline.state_), core_(pipeline.config_.core), clocks_(clocks),
          slot_(slot), record_(record), timing_(timing), signals_(timing.signals),
          ops_(varied || accesses() ? static_cast<uint8_t>(record.decoded.ops + timing.extra_ops) : 1)
    {
    }

    // The instruction is fetched from `earliest` on, and takes the place of `leaving` in the window. Returns
    // its signals, or 0 if it may miss a cache and is not of kind_any: then nothing has changed.
    STAGE uint64_t run(uint64_t earliest, const slot &leaving)
    {
        if (!any && accesses()) {
            if (UNLIKELY(!pipeline_.memory_.access_will_hit(record_, has(IS_STORE), clocks_.dispatch, hit_)))
                return 0;
        }
        const bool fusing = !Grouped && is_branch() && may_fuse(earliest);
        if (!fetch(earliest, fusing))
            return 0;
        if (!any && accesses())
            pipeline_.memory_.take_access(hit_);
        slot_.record = &record_;
        if (fusing && clocks_.next_fetch <= clocks_.dispatch) {
            fuse();
        } else {
            const bool starts_group = dispatch(leaving);
            execute();
            complete(starts_group);
        }
        if (is_branch())
            resolve_branch();
        else if (is_barrier())
            hold_younger();
        if (signals_ == 0)
            __builtin_unreachable();
        return slot_.signals = signals_;
    }

private:
    static constexpr bool any = K == kind_any, varied = any || (K & kind_varied) != 0;

    // Unless the kind is kind_any, the compiler knows each of these answers.
    STAGE bool has(uint32_t traits) const
    {
        return ((any ? uint32_t{record_.decoded.traits} : K) & traits) != 0;
    }
    STAGE bool accesses() const { return any ? record_.data_size != 0 : has(IS_LOAD | IS_STORE); }
    STAGE bool executes() const { return varied ? timing_.ports.units != 0 : (K & kind_executes) != 0; }
    STAGE bool is_barrier() const { return any && record_.decoded.instruction_class >= CLASS_BARRIER; }

    STAGE bool is_branch() const
    {
        return any ? record_.decoded.instruction_class == CLASS_BRANCH : (K & kind_branch) != 0;
    }

    STAGE uint64_t seq() const { return any ? state_.seq : pipeline_.seq_of(&slot_); }
    STAGE const slot &previous() const { return any ? pipeline_.slot_of(state_.seq - 1) : (&slot_)[-1]; }

    // A fetch block ends at the fetch width, at the end of a line, or at a taken branch. A branch that is
    // about to be fused takes no room in it.
    STAGE bool fetch(uint64_t cycle, bool fusing)
    {
        const uint64_t line = record_.address & pipeline_.line_mask_;
        const bool new_line = line != state_.fetch_line;
        const int32_t room = state_.fetch_room - static_cast<int32_t>(!fusing);
        uint64_t at_hand = cycle;
        if (LIKELY(room >= 0 && !new_line)) {
            state_.fetch_room = room;
        } else {
            const bool is_long = state_.fetch_room == 0 && !new_line;
            const uint64_t gap = is_long && !state_.has_paused ? core_.long_block_cycles : 0;
            at_hand = cycle =
                later(cycle, state_.fetched + later(gap, static_cast<uint64_t>(state_.blocks_left == 0)));
            signals_ |= SIGNAL_BIT(SIGNAL_FETCH);
            if (new_line && any) {
                slot_.fetch = cycle;
                slot_.signals = signals_;
                at_hand = pipeline_.memory_.fetch(state_.seq, slot_, record_.address);
                signals_ = slot_.signals;
            } else if (new_line) {
                MemorySystem::Hit hit;
                if (UNLIKELY(!pipeline_.memory_.fetch_will_hit(record_.address, cycle, hit)))
                    return false;
                pipeline_.memory_.take_fetch(hit);
            }
            const auto blocks = static_cast<int32_t>(core_.fetch_blocks);
            state_.blocks_left = (cycle == state_.fetched ? state_.blocks_left : blocks) - 1;
            state_.has_paused = is_long || (state_.has_paused && state_.fetch_room != block_ended);
            state_.fetch_room = static_cast<int32_t>(core_.fetch_width) - 1;
            state_.fetch_line = line;
        }
        slot_.fetch = cycle;
        slot_.fetch_delay = saturated(at_hand - cycle);
        slot_.ops = static_cast<uint8_t>(ops_);
        slot_.open_misses = 0;
        clocks_.next_fetch = state_.fetched = at_hand;
        return true;
    }

    // A conditional branch rides in the op that sets its flags, if it follows that at once and is fetched in
    // time.
    STAGE bool may_fuse(uint64_t earliest) const
    {
        return (record_.decoded.traits & IS_CONDITIONAL) != 0 && core_.fusion != 0 &&
               (!any || state_.seq != state_.restart) && earliest <= clocks_.dispatch &&
               record_.decoded.ops == 1 && is_fusible(any ? *previous().record : (&record_)[-1]);
    }

    STAGE bool is_fusible(const record &first) const
    {
        const decoded &decoded = first.decoded;
        return (decoded.traits & IS_FUSIBLE) != 0 ||
               (core_.fuses_arithmetic != 0 && decoded.instruction_class == CLASS_FIXED &&
                decoded.operation == OPERATION_OF_CLASS && decoded.ops == 1 && first.data_size == 0 &&
                decoded.targets[1] == record_.decoded.sources[0]);
    }

    STAGE void fuse()
    {
        const slot &compare = previous();
        signals_ =
            (signals_ & ~SIGNAL_BIT(SIGNAL_OP)) | SIGNAL_BIT(DETAIL_FUSED) | SIGNAL_BIT(DETAIL_JOINS_GROUP);
        slot_.dispatch = compare.dispatch;
        slot_.issue = compare.issue;
        slot_.finish = finish_ = compare.finish;
        slot_.complete = compare.complete;
        slot_.ops = 0;
    }

    // Says whether the instruction is the first of its cycle, and so of a group.
    STAGE bool dispatch(const slot &leaving)
    {
        const auto width = static_cast<int32_t>(core_.dispatch_width);
        uint64_t earliest = clocks_.next_fetch + core_.fetch_to_dispatch;
        if (!Grouped)
            earliest = later(earliest, leaving.complete + 1);
        else if (UNLIKELY(pipeline_.window_limits_groups_))
            earliest = later(earliest, pipeline_.group_complete_[leaving.group & pipeline_.ring_mask_] + 1);
        if (has(IS_STORE))
            earliest = later(earliest, pipeline_.stores_.has_room());
        int32_t ops = ops_;
        if (is_barrier() || has(IS_MICROCODED | IS_REPEAT)) {
            earliest = later(earliest, is_barrier() ? clocks_.complete + 1 : 0);
            earliest = later(earliest, clocks_.dispatch + 1) + static_cast<uint64_t>((ops - 1) / width);
            ops = width;
            if (has(IS_REPEAT))
                signals_ &= ~SIGNAL_BIT(SIGNAL_INSTRUCTION);
        }
        uint64_t cycle = clocks_.dispatch;
        IssueQueues &queues = pipeline_.queues_;
        if (UNLIKELY(K != kind_renamed && queues.enter(timing_.queue_entry)))
            earliest = queues.recount(later(earliest, cycle));
        const bool starts_group = earliest > cycle || (state_.dispatch_room -= ops) < 0 ||
                                  (Grouped && !is_branch() &&
                                   ((state_.non_branch_room -= ops) < 0 || (varied && timing_.starts_group)));
        if (starts_group) {
            // Without groups, the ops of one instruction may straddle two cycles.
            const int32_t straddling =
                Grouped || earliest > cycle ? 0 : std::max(state_.dispatch_room + ops, 0);
            cycle = later(earliest, cycle + 1);
            state_.dispatch_room = width + straddling - ops;
            state_.branch_room = static_cast<int32_t>(core_.group_branches);
            if (Grouped) {
                const int32_t non_branches = is_branch() ? 0 : ops;
                state_.non_branch_room =
                    std::max(static_cast<int32_t>(core_.group_non_branches) - non_branches, 0);
                cycle = later(
                    cycle,
                    pipeline_.group_complete_[(++state_.group - core_.groups) & pipeline_.ring_mask_] + 1);
            }
            clocks_.dispatch = cycle;
            if (UNLIKELY(queues.is_stale(cycle)))
                queues.recount(cycle);
        }
        slot_.dispatch = cycle;
        if (Grouped) {
            slot_.group = group_ = static_cast<uint16_t>(state_.group);
            signals_ |= starts_group ? 0 : SIGNAL_BIT(DETAIL_JOINS_GROUP);
        }
        return starts_group;
    }

    // Issues the access from `start` on. Returns the cycle from which the rest of the instruction can go on.
    STAGE uint64_t access_memory(uint64_t start)
    {
        StoreQueue &stores = pipeline_.stores_;
        const StoreQueue::Store *source = nullptr;
        if (has(IS_LOAD)) {
            source = stores.find(record_, start);
            if (stores.last_issue() > start && pipeline_.load_order_.exists() &&
                pipeline_.load_order_.waits(record_.address, source != nullptr && source->issue > start))
                start = stores.last_issue();
        }
        slot_.issue = issue_ =
            pipeline_.ports_.reserve(Ports::of(port_load_store, has(IS_STORE) ? port_store : port_load),
                                     clocks_.dispatch, later(start, pipeline_.accesses_from_));
        if (any || !has(IS_LOAD))
            slot_.data_delay = 0;
        const AccessOutcome outcome = any ? pipeline_.access(record_, issue_) : AccessOutcome{};
        if (any) {
            signals_ |= outcome.signals;
            slot_.open_misses = static_cast<uint8_t>(outcome.open_misses);
            writable_ = issue_ + outcome.write_delay;
        }
        if (has(IS_PREFETCH))
            return issue_ + 1;
        if (has(IS_ATOMIC))
            return access_atomically(outcome);
        uint64_t done = issue_ + 1;
        if (has(IS_LOAD)) {
            done = pipeline_.answer_cycle(issue_, outcome);
            if (source != nullptr) {
                const uint64_t forwarded = stores.forward(*source, record_);
                signals_ |= forwarded > done ? SIGNAL_BIT(DETAIL_FORWARDED) : 0;
                done = later(done, forwarded);
            }
            done += pipeline_.load_extra(record_.decoded, timing_);
            slot_.data_delay = saturated(done - issue_);
            signals_ |=
                SIGNAL_BIT(SIGNAL_LOAD) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE) | outcome.load_hit_signal();
        }
        if (has(IS_STORE)) {
            if (any)
                done = later(done, issue_ + outcome.translation_delay + 1);
            signals_ |= SIGNAL_BIT(SIGNAL_STORE) | SIGNAL_BIT(SIGNAL_LOAD_OR_STORE);
        }
        return done;
    }

    STAGE uint64_t access_atomically(const AccessOutcome &outcome)
    {
        const auto &latency = pipeline_.config_.latency;
        uint64_t done = issue_ + 1;
        if (has(IS_LOAD)) {
            const StoreQueue::Store *source = pipeline_.stores_.find(record_, issue_);
            done = later(pipeline_.answer_cycle(issue_, outcome),
                         source != nullptr ? pipeline_.stores_.forward(*source, record_) : 0);
            slot_.data_delay = saturated(done - issue_);
            signals_ |= SIGNAL_BIT(SIGNAL_LOAD) | outcome.load_hit_signal();
        }
        signals_ |= SIGNAL_BIT(SIGNAL_LOAD_OR_STORE) | SIGNAL_BIT(has(IS_STORE) ? SIGNAL_STCX : SIGNAL_LARX);
        if (!has(IS_STORE))
            return done;
        signals_ |= SIGNAL_BIT(SIGNAL_STORE);
        const uint64_t translated = issue_ + outcome.translation_delay;
        const uint64_t released = pipeline_.accesses_from_ = later(translated + latency.atomic, writable_);
        return later(later(done, translated + 1), released - std::min(released, latency.fixed));
    }

    STAGE uint64_t operands_ready() const
    {
        const auto &ready = pipeline_.register_ready_;
        const uint8_t *sources = record_.decoded.sources;
        return later(later(ready[sources[0]], ready[sources[1]]), ready[sources[2]]);
    }

    STAGE void execute()
    {
        const decoded &decoded = record_.decoded;
        auto &ready = pipeline_.register_ready_;
        const bool in_order = any && core_.in_order != 0;
        const uint64_t operands = operands_ready();
        uint64_t start = clocks_.dispatch + 1;
        if (varied || accesses())
            start = later(later(start, ready[decoded.address_sources[0]]), ready[decoded.address_sources[1]]);
        if (in_order)
            start = later(later(start, operands), state_.issue);
        if (varied || accesses())
            ready[decoded.updated_base] = start + pipeline_.config_.latency.update;
        if (accesses())
            start = access_memory(start);
        start = later(start + (varied ? timing_.address_lead : 0), operands);
        uint64_t latency = varied || executes() ? timing_.latency : 0;
        if (any && timing_.unit != plain_unit) {
            const Execution special = pipeline_.execute_specially(decoded, timing_, start);
            start = special.start;
            latency = special.latency;
        } else if (executes()) {
            start = pipeline_.ports_.reserve(timing_.ports, clocks_.dispatch, start);
        }
        if (!accesses())
            slot_.issue = issue_ = start;
        if (K != kind_renamed)
            pipeline_.queues_.leave(timing_.queue_entry, clocks_.dispatch,
                                    accesses() && latency == 0 && !has(IS_STORE) ? issue_ : start);
        if (in_order)
            state_.issue = issue_;
        slot_.finish = finish_ = start + latency;
#pragma GCC unroll 3
        for (const uint8_t target : decoded.targets)
            ready[target] = finish_;
        if (accesses() && has(IS_STORE)) {
            const uint64_t completed = later(finish_ + core_.finish_to_complete, clocks_.complete);
            pipeline_.stores_.push(record_, issue_, data_cycle(issue_, finish_),
                                   later(completed, writable_) + 1);
        }
    }

    // A group completes whole, one group a cycle. Until its last member is known, its cycle is a lower bound.
    STAGE void complete(bool starts_group)
    {
        const bool stores = any ? (signals_ & SIGNAL_BIT(SIGNAL_STORE)) != 0 : has(IS_STORE);
        const uint64_t earliest = pipeline_.earliest_completion(finish_, timing_, stores);
        uint64_t cycle = clocks_.complete;
        if (Grouped ? starts_group : earliest > cycle || (state_.complete_room -= ops_) < 0) {
            if (!Grouped && UNLIKELY(pipeline_.irregular_))
                return complete_irregularly(earliest);
            cycle = later(earliest, cycle + 1);
            if (UNLIKELY(pipeline_.shared_))
                cycle += pipeline_.noise_.sibling_turn(seq());
            if (!Grouped)
                state_.complete_room = static_cast<int32_t>(core_.complete_width) - ops_;
            signals_ |= SIGNAL_BIT(SIGNAL_COMPLETION_CYCLE);
        } else if (Grouped) {
            cycle = later(earliest, cycle);
        }
        (Grouped ? pipeline_.group_complete_[group_ & pipeline_.ring_mask_] : slot_.complete) =
            clocks_.complete = cycle;
    }

    STAGE void complete_irregularly(uint64_t earliest)
    {
        state_.seq = seq();
        state_.complete = clocks_.complete;
        slot_.signals = signals_;
        pipeline_.complete_irregularly(slot_, earliest);
        signals_ = slot_.signals;
        clocks_.complete = state_.complete;
    }

    STAGE void resolve_branch()
    {
        const uint32_t traits = record_.decoded.traits;
        signals_ |= (traits & IS_CONDITIONAL) != 0 ? SIGNAL_BIT(SIGNAL_CONDITIONAL_BRANCH) : 0;
        if (record_.taken != 0) {
            signals_ |= SIGNAL_BIT(SIGNAL_TAKEN_BRANCH);
            state_.fetch_room = block_ended;
            clocks_.next_fetch += pipeline_.taken_cycles_[branch_type(traits)];
        }
        if (const uint64_t wrong = pipeline_.predictor_.mispredicts(record_); UNLIKELY(wrong)) {
            signals_ |= wrong;
            state_.fetch_room = block_ended;
            // The right path then issues mispredict_penalty cycles after the branch did.
            clocks_.next_fetch = slot_.finish - 1 + core_.mispredict_penalty - core_.fetch_to_dispatch - 1;
        }
        if (--state_.branch_room == 0)
            state_.dispatch_room = 0;
    }

    STAGE void hold_younger()
    {
        clocks_.dispatch = clocks_.complete;
        if (record_.decoded.instruction_class == CLASS_SYSTEM) {
            state_.fetch_room = block_ended;
            clocks_.next_fetch = clocks_.complete + 1;
        }
    }

    Pipeline &pipeline_;
    State &state_;
    const decltype(chip_config::core) &core_;
    Clocks &clocks_;
    slot &slot_;
    const record &record_;
    const OperationTiming &timing_;

    // The slot has these too, but the compiler could not keep them in registers from there.
    uint64_t signals_;
    const int32_t ops_;
    uint64_t issue_ = 0, finish_ = 0;
    uint64_t writable_ = 0; // when a store has its line
    uint16_t group_ = 0;
    MemorySystem::Hit hit_{};
};

} // namespace pmusim
