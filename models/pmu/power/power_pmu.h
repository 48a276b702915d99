// A POWER PMU: the counters, the sampling unit and the BHRB, and the order in which they stop for an alert.
//
// An overflow freezes the counters at once. pmu.alert_delay cycles later SIAR, SDAR and the BHRB hold, and
// pmu.interrupt_delay cycles after that the core sees the interrupt.
#pragma once

#include "models/pmu/power/bhrb.h"
#include "models/pmu/power/sampling_unit.h"

namespace pmusim
{

class PowerPmu : public Monitor, private CounterUnit::Listener
{
public:
    PowerPmu(const sc_core::sc_module_name &name, const Environment &environment);

    std::vector<RegisterUnit *> units() override { return {&counters_, &sampler_, &bhrb_}; }

    void limit(const span &ahead, Budget &budget) override;
    void scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end) override;
    moment next_change(const span &span) override;
    void observe(const span &span) override;
    void flushed(uint64_t seq) override { sampler_.tagger.flushed(seq); }
    void transferred(const transfer &transfer) override;
    void acknowledged() override {} // the interrupt lasts until software clears PMAO
    void address_space_changed(uint16_t /*space*/) override {}

private:
    void alert_raised() override;
    void alert_written() override;
    void alert_cleared() override;
    void mmcr0_written() override { update_history(); }
    uint64_t cycles_to_interrupt() const;
    void hold();
    void update_history();

    const Environment &environment_;
    CounterUnit counters_;
    SamplingUnit sampler_;
    Bhrb bhrb_;
    uint64_t cycle_ = 0;
    uint64_t completed_ = 0;
    privilege privilege_ = PRIVILEGE_KERNEL;
    uint64_t hold_cycle_ = NEVER; // set between an overflow and the hold
};

} // namespace pmusim
