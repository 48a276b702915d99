#include "models/core/core.h"

#include <utility>

namespace pmusim
{

Core::Core(const sc_core::sc_module_name &name, const Environment &environment, uint64_t quantum)
    : sc_module(name), environment_(environment), quantum_(std::min(quantum, MAX_CYCLES)),
      pipeline_(environment.config, environment.random)
{
    SC_METHOD(step);
    sensitive << wake_;
    dont_initialize();
}

void Core::begin(const record *records, uint32_t count, bool drain)
{
    records_ = records;
    waiting_ = count;
    drain_ = drain;
    // If no time passes, a register write needs one delta to reach the line and one to be seen.
    settling_deltas_ = 1;
    if (!synchronise())
        wake_.notify(sc_core::SC_ZERO_TIME);
}

// Lets SystemC catch up. The core wakes in mid-cycle, when that cycle's signals have settled.
bool Core::synchronise()
{
    const sc_core::sc_time local =
        sc_core::sc_time::from_value(now_.cycle * ticks_per_cycle + ticks_per_cycle / 2);
    if (local == sc_core::sc_time_stamp())
        return false;
    settling_deltas_ = 0;
    wake_.notify(local - sc_core::sc_time_stamp());
    return true;
}

void Core::step()
{
    if (settling_deltas_ > 0) {
        settling_deltas_--;
        wake_.notify(sc_core::SC_ZERO_TIME);
        return;
    }
    if ((pmu_enabled_ && interrupt.read()) || now_.cycle >= deadline_) {
        take_interrupt();
        return;
    }
    // An empty core cannot tell whether its turn ends before an instruction or at a fault until it is given
    // more.
    const bool empty = waiting_ == 0 && pipeline_.scheduled() == completed_;
    if (now_.cycle >= turn_end_ && empty && !drain_) {
        pause(false, 0);
        return;
    }
    if (now_.cycle >= turn_end_ && !empty && turn_is_over()) {
        park();
        return;
    }
    while (run_ahead())
        if (synchronise())
            return;
    pause(false, pipeline_.scheduled() - completed_ + waiting_);
    outcome_.left = waiting_;
}

// False when there is nothing more to do with the instructions at hand.
bool Core::run_ahead()
{
    Budget budget;
    if (pmu_enabled_)
        monitor->limit(span_to(end_of_cycle(NEVER)), budget);
    budget.stop_at(std::min({deadline_, turn_end_, now_.cycle + quantum_}));
    budget.cycle = std::max(budget.cycle, now_.cycle + 1);
    const uint64_t before = pipeline_.scheduled();
    const bool retimed = schedule(waiting_, budget, may_leave_ && !drain_);
    const bool leaves = pipeline_.is_waiting();
    // What was just timed may bring the interrupt forward, though not to before its own fetch.
    if ((budget.watched != 0 || retimed) && pipeline_.scheduled() != before) {
        const slot &youngest = pipeline_.ring()[(pipeline_.scheduled() - 1) & pipeline_.ring_mask()];
        advance_to(std::min(budget.cycle, youngest.fetch - 1));
        return true;
    }
    const bool draining = drain_ && waiting_ == 0;
    // Until fetch gets that far, another core may yet remove the reason to drain.
    if (draining && std::min(pipeline_.next_fetch(), pipeline_.last_completion()) <= turn_end_)
        pipeline_.hold_fetch_until(pipeline_.last_completion() + 1);
    const uint64_t certain = draining ? pipeline_.last_completion() : pipeline_.next_fetch() - 1;
    advance_to(std::min(budget.cycle, certain));
    return (waiting_ > 0 && !leaves) || budget.cycle < certain;
}

// Fetch has stopped. The oldest instructions complete, and the rest are dropped.
void Core::take_interrupt()
{
    if (pipeline_.scheduled() == completed_) {
        if (waiting_ == 0) {
            pause(false, 0);
            return;
        }
        schedule(1, Budget{}, false);
    }
    advance_to(pipeline_.complete_for_interrupt(completed_));
    const uint64_t unfinished = pipeline_.scheduled() - completed_ + waiting_;
    flush();
    was_interrupted_ = true;
    pause(true, unfinished);
}

void Core::flush()
{
    const span dropped = span_to(now_);
    environment_.tell(&chip_observer::flushed, &dropped);
    monitor->flushed(completed_);
    pipeline_.flush(completed_, now_.cycle);
}

// After a clear the turn lasts until an instruction completes, so that other cores cannot starve this one.
bool Core::turn_is_over()
{
    constexpr uint64_t extension = 16;
    if (completed_ != cleared_at_)
        return true;
    turn_end_ = now_.cycle + extension;
    return false;
}

// The executor is about to reuse the records, so those in flight are copied.
void Core::park()
{
    parked_.resize(pipeline_.ring_mask() + 1);
    for (uint64_t seq = completed_; seq < pipeline_.scheduled(); seq++) {
        const uint64_t index = seq & pipeline_.ring_mask();
        parked_[index] = *pipeline_.ring()[index].record;
        pipeline_.ring()[index].record = &parked_[index];
    }
    pause(false, pipeline_.scheduled() - completed_ + waiting_);
    outcome_.parked = true;
    outcome_.in_flight = static_cast<uint32_t>(pipeline_.scheduled() - completed_);
}

bool Core::has_in_flight(uint32_t first, const record *records, uint32_t count)
{
    uint64_t seq = completed_ + first;
    return std::all_of(records, records + count, [&](const record &again) {
        const record &old = parked_[seq++ & pipeline_.ring_mask()];
        return again.address == old.address && again.next == old.next && again.taken == old.taken &&
               ((again.decoded.traits ^ old.decoded.traits) & ~IS_VARIABLE) == 0 &&
               again.decoded.instruction_class == old.decoded.instruction_class &&
               again.data_size == old.data_size &&
               (old.data_size == 0 || again.data_address == old.data_address);
    });
}

void Core::clear()
{
    flush();
    cleared_at_ = completed_;
}

// Says whether older instructions were timed again.
bool Core::schedule(uint32_t most, const Budget &budget, bool may_leave)
{
    const uint64_t first = pipeline_.scheduled();
    const uint32_t taken = pipeline_.schedule(records_, most, budget, may_leave);
    records_ += taken;
    waiting_ -= taken;
    if (taken != 0 && monitor->tags())
        monitor->scheduled(pipeline_.ring(), pipeline_.ring_mask(), first, first + taken);
    if (!pipeline_.retime())
        return false;
    monitor->scheduled(pipeline_.ring(), pipeline_.ring_mask(), first + taken, first + taken);
    return true;
}

span Core::span_to(moment end)
{
    Backlog &backlog = pipeline_.backlog();
    return {pipeline_.partial_ring(),
            pipeline_.ring_mask(),
            completed_,
            backlog.first_to_complete_after(end, completed_),
            pipeline_.scheduled(),
            now_,
            end,
            privilege_,
            memory().signals_absent_from(completed_),
            backlog.count != 0 ? &backlog : nullptr};
}

void Core::advance_to(uint64_t cycle)
{
    const moment end = end_of_cycle(cycle);
    while (is_before(now_, end)) {
        span span = span_to(stepping_ ? end_of_cycle(now_.cycle + (now_.rank == NEVER ? 1 : 0)) : end);
        const moment change = monitor->next_change(span);
        if (is_before(change, span.to))
            span = span_to(change);
        environment_.tell(&chip_observer::span, &span);
        monitor->observe(span);
        if (memory().has_peers())
            memory().follow_reservations(span);
        now_ = span.to;
        completed_ = span.completed;
    }
    pipeline_.retire(completed_);
}

void Core::pause(bool interrupted, uint64_t unfinished)
{
    outcome_ = {interrupted, static_cast<uint32_t>(unfinished), false, 0, 0};
    sc_core::sc_pause();
}

void Core::set_interrupts(bool pmu_enabled, uint64_t deadline)
{
    pmu_enabled_ = pmu_enabled;
    deadline_ = deadline;
}

void Core::set_privilege(privilege privilege)
{
    const bool returns =
        std::exchange(privilege_, privilege) != PRIVILEGE_USER && privilege == PRIVILEGE_USER;
    pipeline_.set_address_space(privilege == PRIVILEGE_USER ? space_ : 0);
    if (privilege == PRIVILEGE_USER && std::exchange(was_interrupted_, false))
        pipeline_.resume_after_handler(now_.cycle);
    if (returns)
        pipeline_.start_cold();
}

void Core::set_address_space(uint16_t space)
{
    space_ = space;
    pipeline_.set_address_space(privilege_ == PRIVILEGE_USER ? space : 0);
    monitor->address_space_changed(space);
}

void Core::idle(uint64_t cycle_count)
{
    const bool stepping = std::exchange(stepping_, stepping_ && cycle_count <= LONGEST_STEPPED_WAIT);
    advance_to(now_.cycle + cycle_count);
    stepping_ = stepping;
    pipeline_.hold_fetch_until(now_.cycle + 1);
}

} // namespace pmusim
