// AMD's core PMU: the counters and, from Zen4 on, the LBR.
#pragma once

#include "models/pmu/amd_core/counters.h"

namespace pmusim
{

class AmdCorePmu : public Monitor
{
public:
    AmdCorePmu(const sc_core::sc_module_name &name, const Environment &environment)
        : Monitor(name), lbr_("lbr", environment), counters_("counters", environment, interrupt, lbr_)
    {
    }

    std::vector<RegisterUnit *> units() override { return {&counters_, &lbr_}; }

    void limit(const span &ahead, Budget &budget) override { counters_.limit(ahead, budget); }
    moment next_change(const span &span) override { return counters_.next_change(span); }

    // In this order, a branch that overflows a counter is the last to be recorded.
    void observe(const span &span) override
    {
        lbr_.observe(span);
        counters_.observe(span);
    }

    void transferred(const transfer &transfer) override { lbr_.transferred(transfer); }
    void acknowledged() override { counters_.acknowledge(); }

    void scheduled(slot * /*ring*/, uint64_t /*ring_mask*/, uint64_t /*first*/, uint64_t /*end*/) override {}
    bool tags() const override { return false; }
    void flushed(uint64_t /*seq*/) override {}
    void address_space_changed(uint16_t /*space*/) override {}

private:
    Lbr lbr_;
    CoreCounters counters_;
};

} // namespace pmusim
