// Takes each instruction through the stages that were compiled for its kind, and has the rare steps.
#include "models/core/stages.h"

#include <cstddef>
#include <cstring>

namespace pmusim
{

// Everything from the next instruction on happens later, so a stall costs its length whatever bounds the
// code.
void Pipeline::stall()
{
    const uint64_t length = noise_.stall_at(next_stall_);
    for (uint64_t &ready : register_ready_)
        ready += length;
    register_ready_[NO_SOURCE] = 0;
    state_.next_fetch = std::max(state_.next_fetch, state_.fetched + 1) + length;
    state_.dispatch += length;
    state_.complete += length;
    state_.fetch_room = block_ended;
    state_.dispatch_room = state_.complete_room = 0;
    state_.restart = state_.seq;
    expect_stall_after(state_.complete);
}

// Of the instruction that is in the stages.
AccessOutcome Pipeline::access(const record &record, uint64_t issue)
{
    if (access_log_.has_passed(state_.seq))
        return access_log_.outcome_of(state_.seq);
    const AccessOutcome outcome = memory_.access(state_.seq, record, issue);
    access_log_.add(state_.seq, outcome);
    return outcome;
}

Pipeline::Execution Pipeline::execute_specially(const decoded &decoded, const OperationTiming &timing,
                                                uint64_t start)
{
    uint64_t latency = timing.latency;
    if (timing.unit == float_adder) {
        for (const uint8_t source : decoded.sources)
            if (product_ready_[source] == register_ready_[source])
                start = std::max(start, register_ready_[source] + config_.latency.float_bypass);
    } else if (timing.unit != float_multiplier) {
        const OperationTiming division = timings_.of_division(decoded);
        SharedUnit &divider = dividers_.at(timing.unit - fixed_divider);
        divider.forget_until(state_.dispatch);
        start = divider.reserve(start, division.repeat);
        latency = division.latency;
    }
    start = ports_.reserve(timing.ports, state_.dispatch, start);
    if (timing.unit == float_multiplier || timing.unit == float_divider)
        product_ready_[decoded.targets[0]] = start + latency;
    return {start, latency};
}

namespace
{

constexpr uint32_t telling_traits = IS_LOAD | IS_STORE | IS_ATOMIC | IS_PREFETCH | IS_MICROCODED | IS_REPEAT;

// The fields that tell kinds apart lie together, so the compiler reads them at once.
constexpr uint64_t shape_of(uint64_t traits, uint64_t updated_base, uint64_t ops, uint64_t base,
                            uint64_t index)
{
    return traits | updated_base << 16 | ops << 24 | base << 32 | index << 40;
}

// A single op of that kind, with no address sources.
constexpr uint64_t plain(uint32_t kind)
{
    return shape_of(kind, NO_TARGET, 1, NO_SOURCE, NO_SOURCE);
}

STAGE uint64_t shape_of(const decoded &decoded)
{
    static_assert(offsetof(struct decoded, updated_base) == 2 && offsetof(struct decoded, ops) == 3 &&
                  offsetof(struct decoded, address_sources) == 4 &&
                  __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    uint64_t fields = 0;
    std::memcpy(&fields, &decoded, sizeof(fields));
    return fields & shape_of(telling_traits, UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX);
}

template <uint32_t K>
constexpr std::integral_constant<uint32_t, K> as{};

// Calls `run` with the narrowest kind that the instruction is of. Returns 0 if that is kind_any.
template <bool Grouped, typename Run>
STAGE uint64_t run_by_kind(const record &record, const OperationTiming &timing, Run run)
{
    constexpr uint32_t branch = kind_branch | kind_executes,
                       optional = kind_executes | kind_accesses | kind_varied;
    if (LIKELY(record.data_size == 0)) {
        const uint64_t shape = shape_of(record.decoded) | timing.kind;
        if (LIKELY(shape == plain(kind_executes)))
            return run(as<kind_executes>);
        if (shape == plain(branch))
            return run(as<branch>);
        if (shape == plain(kind_renamed))
            return run(as<kind_renamed>);
        return ((record.decoded.traits & telling_traits) | (timing.kind & ~optional)) == 0
                   ? run(as<kind_varied>)
                   : 0;
    }
    const uint32_t kind = (record.decoded.traits & telling_traits) | timing.kind;
    if (LIKELY(kind == (kind_accesses | IS_LOAD)))
        return run(as < kind_accesses | IS_LOAD >);
    if (LIKELY(kind == (kind_accesses | IS_STORE)))
        return run(as < kind_accesses | IS_STORE >);
    // Only x86 has the rest.
    if (Grouped)
        return 0;
    switch (kind & ~optional) {
    case IS_LOAD:
        return run(as < kind_varied | IS_LOAD >);
    case IS_LOAD | IS_STORE:
        return run(as < kind_varied | IS_LOAD | IS_STORE >);
    case kind_branch | IS_LOAD:
        return run(as < kind_varied | kind_branch | IS_LOAD >);
    case kind_branch | IS_STORE:
        return run(as < kind_varied | kind_branch | IS_STORE >);
    default:
        return 0;
    }
}

} // namespace

// Takes instructions of the common kinds for as long as they hit, and no position in the ring wraps around.
// The one before them must be just before them. False if it has spent the budget's events.
template <bool Grouped>
__attribute__((noinline)) bool Pipeline::schedule_common(const record *records, uint64_t count,
                                                         Budget &budget)
{
    slot *current = &slot_of(state_.seq - 1) + 1;
    const ptrdiff_t dispatched =
        &slot_of(state_.seq - front_capacity_) - current; // makes room in the front end
    const ptrdiff_t leaving = &slot_of(state_.seq - config_.core.window) - current;
    const slot *highest = current + std::max<ptrdiff_t>({0, dispatched, leaving});
    const record *end =
        records + std::min(count, static_cast<uint64_t>(slots_.data() + (ring_mask_ + 1) - highest));
    const uint64_t last_cycle = budget.cycle, watched = budget.watched;
    Clocks clocks = state_;
    bool goes_on = true;
    for (; records != end && LIKELY(clocks.complete < next_stall_); records++, current++) {
        const uint64_t earliest = later(clocks.next_fetch, current[dispatched].dispatch);
        if (UNLIKELY(earliest > last_cycle))
            break;
        const OperationTiming &timing = timings_.of(records->decoded);
        const uint64_t signals =
            run_by_kind<Grouped>(*records, timing, [&](auto kind) __attribute__((always_inline)) {
                return Stages<Grouped, kind>(*this, clocks, *current, *records, timing)
                    .run(earliest, current[leaving]);
            });
        if (UNLIKELY(signals == 0))
            break;
        if (UNLIKELY((signals & watched) != 0) && !budget.spend(std::max<uint8_t>(current->ops, 1))) {
            goes_on = false;
            current++;
            break;
        }
    }
    state_.seq = seq_of(current);
    static_cast<Clocks &>(state_) = clocks;
    return goes_on;
}

template <bool Grouped>
bool Pipeline::schedule_until(uint64_t end, const record *records, Budget &budget)
{
    for (const uint64_t first = state_.seq; state_.seq != end;) {
        if (state_.complete >= next_stall_)
            stall();
        const uint64_t earliest = later(state_.next_fetch, slot_of(state_.seq - front_capacity_).dispatch);
        if (earliest > budget.cycle)
            return false;
        const record &record = records[state_.seq - first];
        slot &slot = slot_of(state_.seq);
        const uint64_t signals =
            Stages<Grouped, kind_any>(*this, state_, slot, record, timings_.of(record.decoded))
                .run(earliest, slot_of(state_.seq - config_.core.window));
        state_.seq++;
        if (slot_has(&slot, DETAIL_OVERTOOK) ||
            ((signals & budget.watched) != 0 && !budget.spend(std::max<uint8_t>(slot.ops, 1))) ||
            (!access_log_.has_passed(state_.seq) &&
             !schedule_common<Grouped>(&record + 1, end - state_.seq, budget)))
            return false;
    }
    return true;
}

// Takes the records through the stages. False if the budget or a retiming has stopped it.
bool Pipeline::simulate(const record *records, uint64_t count, Budget &budget)
{
    catch_up();
    const uint64_t first = state_.seq;
    if (config_.core.groups == 0)
        return schedule_until<false>(first + count, records, budget);
    const bool goes_on = schedule_until<true>(first + count, records, budget);
    if (state_.seq != first)
        settle_groups(first);
    return goes_on;
}

} // namespace pmusim
