// A PMU as the core sees it: it watches the stream, has registers, and drives one interrupt.
#pragma once

#include "models/bus/interrupt_line.h"
#include "models/bus/register_unit.h"
#include "models/chip_config.h"
#include "models/control_bits.h"
#include "models/core/budget.h"
#include "models/observer.h"
#include "models/random.h"

#include <memory>
#include <vector>

namespace pmusim
{

// The instructions mfbhrbe and clrbhrb appear on the register bus above the SPRs.
constexpr uint32_t bhrb_entry_address = 0x1000;
constexpr uint32_t bhrb_clear_address = 0x1020;

// What every unit of a PMU is built from.
struct Environment {
    chip_config config;
    Random random;
    chip_observer observer;

    template <typename Function, typename... Arguments>
    void tell(Function chip_observer::*function, Arguments... arguments) const
    {
        if (observer.*function != nullptr)
            (observer.*function)(observer.context, arguments...);
    }
};

class MonitorInterface : public virtual sc_core::sc_interface
{
public:
    // Narrows the budget so that the core cannot run past the interrupt. `ahead` has no end.
    virtual void limit(const span &ahead, Budget &budget) = 0;

    // The instructions from `first` to before `end` have just been timed, and may be tagged. A PMU that
    // never does so spares the core the call.
    virtual void scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end) = 0;
    virtual bool tags() const { return true; }

    // The first moment of the span at which the PMU changes state, or its end. The core ends the span there.
    virtual moment next_change(const span &span) = 0;
    virtual void observe(const span &span) = 0;

    virtual void flushed(uint64_t seq) = 0; // and all after it
    virtual void transferred(const transfer &transfer) = 0;
    virtual void acknowledged() = 0; // the core took the interrupt
    virtual void address_space_changed(uint16_t space) = 0;
};

class Monitor : public sc_core::sc_module, public MonitorInterface
{
public:
    InterruptLine interrupt{"interrupt"};

    // Bind an initiator to the socket of each.
    virtual std::vector<RegisterUnit *> units() = 0;

protected:
    explicit Monitor(const sc_core::sc_module_name &name) : sc_module(name) {}
};

// Each folder of models/pmu defines one, as NAME_model.
struct PmuModel {
    const char *name;
    std::unique_ptr<Monitor> (*make)(const char *name, const Environment &environment);
    const control_registers *controls;
};

template <typename Pmu>
std::unique_ptr<Monitor> make_monitor(const char *name, const Environment &environment)
{
    return std::make_unique<Pmu>(name, environment);
}

// The first cycle in which `remaining` more events can have happened. If that depends on instructions not
// yet timed, the budget is made to stop the core when they appear.
uint64_t earliest_overflow(const span &ahead, signal_choice choice, uint64_t remaining, Budget &budget);

// The event that uses up `remaining`, if it is within the span.
std::optional<occurrence> find_overflow(const span &span, signal_choice choice, uint64_t remaining);

} // namespace pmusim
