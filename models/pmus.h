// The several PMUs of one core, as that core sees them.
#pragma once

#include "models/monitor.h"

#include <memory>

namespace pmusim
{

class PmuSet : public sc_core::sc_module, public MonitorInterface
{
public:
    // Makes each PMU that the config has.
    PmuSet(const sc_core::sc_module_name &name, const Environment &environment);

    // What to bind the core to. A PMU that is alone is called directly.
    MonitorInterface &interface()
    {
        return pmus_.size() == 1 ? static_cast<MonitorInterface &>(*pmus_[0]) : *this;
    }
    sc_core::sc_signal<bool> &interrupt() { return interrupt_; }

    uint64_t interrupt_due() const;
    std::vector<RegisterUnit *> units();

    void limit(const span &ahead, Budget &budget) override;
    void scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end) override;
    bool tags() const override;
    moment next_change(const span &span) override;
    void observe(const span &span) override;
    void flushed(uint64_t seq) override;
    void transferred(const transfer &transfer) override;
    void acknowledged() override;
    void address_space_changed(uint16_t space) override;

private:
    // High while any PMU's line is. Unlike a gate, it adds no delta cycle.
    struct WiredOr : sc_core::sc_signal<bool> {
        using sc_signal::sc_signal;
        const bool &read() const override;
        std::vector<std::unique_ptr<sc_core::sc_signal<bool>>> lines;
    };

    WiredOr interrupt_{"interrupt"};
    std::vector<std::unique_ptr<Monitor>> pmus_;
};

} // namespace pmusim
