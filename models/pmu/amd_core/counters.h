// The six core counters, with the global control and status of Zen4 and later.
#pragma once

#include "models/pmu/amd_core/lbr.h"

namespace pmusim
{

class CoreCounters : public RegisterUnit
{
public:
    CoreCounters(const sc_core::sc_module_name &name, const Environment &environment, InterruptLine &nmi,
                 Lbr &lbr);

    void limit(const span &ahead, Budget &budget) const;
    moment next_change(const span &span);
    void observe(const span &span);
    void acknowledge();

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    bool write(uint32_t number, uint64_t value) override;

private:
    struct Counter {
        uint32_t index = 0;
        uint64_t control = 0, value = 0;
        signal_choice choice = {SIGNAL_NONE, false};
        bool enabled = false;               // by its own bit and the global control
        std::optional<occurrence> overflow; // in the span being shown

        uint64_t remaining() const { return PERF_CTR_MASK - value + 1; }
    };

    void overflow(const Counter &counter);
    void write_counter(uint32_t number, uint64_t value);
    void change_status(uint64_t bits, bool set);
    void find_running();

    const Environment &environment_;
    InterruptLine &nmi_;
    Lbr &lbr_;
    std::array<Counter, CORE_COUNTERS> counters_;
    std::array<std::vector<Counter *>, PRIVILEGE_COUNT> running_;
    uint64_t global_control_ = GLOBAL_COUNTERS, overflowed_ = 0;
    bool any_enabled_ = false;
    uint64_t cycle_ = 0;
};

} // namespace pmusim
