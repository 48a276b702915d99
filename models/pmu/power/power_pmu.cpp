#include "models/pmu/power/power_pmu.h"

namespace pmusim
{

PowerPmu::PowerPmu(const sc_core::sc_module_name &name, const Environment &environment)
    : Monitor(name), environment_(environment), counters_("counters", environment, *this),
      sampler_("sampler", environment, counters_), bhrb_("bhrb", environment)
{
    update_history();
}

uint64_t PowerPmu::cycles_to_interrupt() const
{
    return environment_.config.pmu.alert_delay + environment_.config.pmu.interrupt_delay;
}

void PowerPmu::limit(const span &ahead, Budget &budget)
{
    budget.stop_at(interrupt.due());
    const uint64_t alert = counters_.earliest_alert(ahead, budget);
    if (alert != NEVER)
        budget.stop_at(alert + cycles_to_interrupt());
    if (counters_.is_armed())
        sampler_.tagger.limit(budget);
}

void PowerPmu::scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end)
{
    sampler_.tagger.scheduled(ring, ring_mask, first, end);
}

moment PowerPmu::next_change(const span &span)
{
    const moment overflow = counters_.next_change(span);
    return hold_cycle_ < overflow.cycle ? end_of_cycle(hold_cycle_) : overflow;
}

void PowerPmu::observe(const span &span)
{
    cycle_ = span.to.cycle;
    completed_ = span.completed;
    privilege_ = span.privilege;
    if (span.first != span.end) {
        if (counters_.is_armed() || hold_cycle_ != NEVER)
            sampler_.follow(span);
        bhrb_.follow(span, sampler_.mmcra());
    }
    if (hold_cycle_ != NEVER && !is_before(span.to, end_of_cycle(hold_cycle_)))
        hold();
    counters_.observe(span);
}

void PowerPmu::transferred(const transfer &transfer)
{
    sampler_.transferred(transfer, completed_);
    bhrb_.transferred(transfer, sampler_.mmcra());
    privilege_ = transfer.to_privilege;
    if ((counters_.mmcr0() & (MMCR0_FCP | MMCR0_FCS)) != 0)
        update_history();
}

void PowerPmu::alert_raised()
{
    interrupt.set_due(std::min(interrupt.due(), cycle_ + cycles_to_interrupt()));
    // A marked sample holds at once, or the next tag could take the registers.
    if (sampler_.is_marking() || environment_.config.pmu.alert_delay == 0)
        hold();
    else
        hold_cycle_ = cycle_ + environment_.config.pmu.alert_delay;
}

void PowerPmu::alert_written()
{
    if (environment_.config.errata.pmao_write_ignored == 0)
        interrupt.set_due(cycle_ + environment_.config.pmu.interrupt_delay);
}

void PowerPmu::alert_cleared()
{
    if (hold_cycle_ != NEVER)
        hold();
    interrupt.set_due(NEVER);
}

void PowerPmu::hold()
{
    hold_cycle_ = NEVER;
    sampler_.hold(privilege_);
    update_history();
}

// The BHRB learns that an alert has cleared PMAE when the sampling registers do.
void PowerPmu::update_history()
{
    bhrb_.set_mmcr0(counters_.mmcr0() | (hold_cycle_ != NEVER ? MMCR0_PMXE : 0));
    environment_.tell(&chip_observer::history_paused, bhrb_.is_frozen_in(privilege_));
}

} // namespace pmusim
