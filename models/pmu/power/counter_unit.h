// The PMCs, the registers that select and freeze them, and the alert.
#pragma once

#include "models/monitor.h"
#include "models/pmu/power/events.h"
#include "models/pmu/power/generation.h"

#include <array>

namespace pmusim
{

class CounterUnit : public RegisterUnit
{
public:
    // What the rest of the PMU learns from this unit.
    class Listener
    {
    public:
        virtual ~Listener() = default;
        virtual void alert_raised() = 0;  // by a counter
        virtual void alert_written() = 0; // software set PMAO
        virtual void alert_cleared() = 0;
        virtual void mmcr0_written() = 0;
    };

    CounterUnit(const sc_core::sc_module_name &name, const Environment &environment, Listener &listener);

    // The first cycle in which a counter can raise an alert.
    uint64_t earliest_alert(const span &ahead, Budget &budget) const;
    moment next_change(const span &span);
    void observe(const span &span);

    uint64_t mmcr0() const { return selectors_.mmcr0; }
    bool is_armed() const { return (selectors_.mmcr0 & MMCR0_PMXE) != 0; }

    // Whether the privilege bits freeze every counter in use.
    bool ignores(privilege privilege) const { return ignored_.at(privilege); }

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    std::optional<uint64_t> read(uint32_t number) override;
    bool write(uint32_t number, uint64_t value) override;

private:
    struct Counter {
        uint32_t pmc = 0;
        uint32_t value = 0;
        signal_choice choice = {SIGNAL_NONE, false};
        bool limited = false;
        uint32_t lead = 0; // counts that the early_interrupt erratum adds, and takes back after the alert
        std::optional<occurrence> overflow; // in the span being shown
    };

    static uint64_t remaining(const Counter &counter);
    Counter *counter_at(uint32_t number);
    bool is_frozen_in(const Counter &counter, privilege privilege) const;
    bool is_condition_enabled(const Counter &counter) const;
    bool may_alert(const Counter &counter) const;
    void write_counter(Counter &counter, uint32_t value);
    void write_mmcr0(uint64_t value);
    void set_mmcr0(uint64_t value);
    void select_events();
    void find_running();
    void check_level();
    void meet_condition();

    const Environment &environment_;
    const power_generation &generation_;
    Listener &listener_;
    power_selectors selectors_{};
    std::vector<Counter> counters_;
    std::array<std::vector<Counter *>, PRIVILEGE_COUNT> running_;
    std::array<bool, PRIVILEGE_COUNT> ignored_{};
    uint64_t loads_ = 0, speculative_reads_ = 0; // they key the errata's choices
};

} // namespace pmusim
