// Drives the interrupt signal for a PMU that, being ahead of SystemC's time, knows when it will rise.
#pragma once

#include "models/bus/clock.h"
#include "models/stream.h"

namespace pmusim
{

class InterruptLine : public sc_core::sc_module
{
public:
    sc_core::sc_out<bool> out{"out"};

    SC_HAS_PROCESS(InterruptLine);

    explicit InterruptLine(const sc_core::sc_module_name &name) : sc_module(name)
    {
        SC_METHOD(drive);
        sensitive << changed_;
    }

    // The signal is high from this cycle on. NEVER lowers it.
    void set_due(uint64_t cycle)
    {
        if (cycle != due_)
            changed_.notify(sc_core::SC_ZERO_TIME);
        due_ = cycle;
    }

    uint64_t due() const { return due_; }

private:
    void drive()
    {
        const sc_core::sc_time &now = sc_core::sc_time_stamp();
        const bool high = whole_cycles(now) >= due_;
        out.write(high);
        if (!high && due_ != NEVER)
            changed_.notify(cycles(due_) - now);
    }

    uint64_t due_ = NEVER;
    sc_core::sc_event changed_;
};

} // namespace pmusim
