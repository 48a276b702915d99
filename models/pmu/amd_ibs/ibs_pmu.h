// AMD's Instruction-Based Sampling: two independent units that share one NMI.
#pragma once

#include "models/pmu/amd_ibs/ibs_fetch.h"
#include "models/pmu/amd_ibs/ibs_op.h"

namespace pmusim
{

class IbsPmu : public Monitor
{
public:
    IbsPmu(const sc_core::sc_module_name &name, const Environment &environment)
        : Monitor(name), fetch_("fetch", environment), op_("op", environment)
    {
        for (IbsUnit *unit : both_)
            unit->on_interrupt_change = [this] {
                interrupt.set_due(std::min(fetch_.interrupt_due(), op_.interrupt_due()));
            };
    }

    std::vector<RegisterUnit *> units() override { return {&op_, &fetch_}; }

    void limit(const span &ahead, Budget &budget) override
    {
        budget.stop_at(interrupt.due());
        for (IbsUnit *unit : both_)
            unit->limit(ahead, budget);
    }

    moment next_change(const span &span) override
    {
        return std::min(fetch_.next_change(span), op_.next_change(span), is_before);
    }

    void observe(const span &span) override
    {
        for (IbsUnit *unit : both_)
            unit->observe(span);
    }

    void flushed(uint64_t seq) override
    {
        for (IbsUnit *unit : both_)
            unit->flushed(seq);
    }

    // An NMI is an edge: it does not come again for a sample that the handler leaves valid.
    void acknowledged() override
    {
        for (IbsUnit *unit : both_)
            unit->acknowledge();
    }

    void address_space_changed(uint16_t space) override
    {
        for (IbsUnit *unit : both_)
            unit->switch_task(space);
    }

    void scheduled(slot * /*ring*/, uint64_t /*ring_mask*/, uint64_t /*first*/, uint64_t /*end*/) override {}
    bool tags() const override { return false; }
    void transferred(const transfer & /*transfer*/) override {}

private:
    IbsFetch fetch_;
    IbsOp op_;
    const std::array<IbsUnit *, 2> both_ = {&fetch_, &op_};
};

} // namespace pmusim
