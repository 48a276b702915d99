// What IBS fetch and IBS op share: count to a limit, tag, wait for the tagged work, report, and hold.
#pragma once

#include "models/monitor.h"
#include "models/pmu/amd_ibs/registers.h"

namespace pmusim
{

class IbsUnit : public RegisterUnit
{
public:
    IbsUnit(const sc_core::sc_module_name &name, const Environment &environment, pmu_unit unit,
            enum signal tagged_signal);

    void limit(const span &ahead, Budget &budget);
    moment next_change(const span &span);
    void observe(const span &span);
    void flushed(uint64_t seq);
    void switch_task(uint16_t space);

    // When this unit's NMI reaches the core, or NEVER.
    uint64_t interrupt_due() const { return interrupt_due_; }
    void acknowledge();

    std::function<void()> on_interrupt_change;

protected:
    enum class Phase {
        stopped,
        counting,
        seeking,
        tagged,
        holding
    };

    // Counts `counted` from `count` up to `limit`.
    void start(enum signal counted, uint64_t count, uint64_t limit);
    void stop();

    uint64_t count() const { return count_; }
    uint64_t tags() const { return tags_; } // keys the random choices
    uint64_t physical(uint64_t address) const;
    uint64_t refill_latency(const slot &slot, bool data) const;
    uint64_t acting_bits(uint32_t number, uint64_t value) const;
    bool has(uint64_t capability) const { return (environment_.config.cpu.ibs_caps & capability) != 0; }

    // The moment at which the tagged work is done, and its sample valid.
    virtual moment done_at(const slot &slot, uint64_t seq) const = 0;
    // Why the tagged work gives no sample, or nullptr.
    virtual const char *filter(const slot &slot) const = 0;
    // Fills in the registers.
    virtual void report(const span &span, uint64_t seq, sampled_instruction &sampled) = 0;
    // Where counting resumes after a tag that gave no sample.
    virtual uint64_t restart_count() const = 0;

    const Environment &environment_;

private:
    uint64_t remaining() const { return limit_ > count_ ? limit_ - count_ : 1; }
    std::optional<occurrence> next_step(const span &span) const;
    void overflow(const span &span, uint64_t trigger);
    uint64_t choose_in_group(const span &span, uint64_t first) const;
    void finish(const span &span);
    void abandon(const char *reason);
    void halt();
    void enter(Phase phase);
    void set_interrupt_due(uint64_t cycle);

    const pmu_unit unit_;
    const signal_choice tagged_signal_;
    signal_choice counted_ = {SIGNAL_NONE, false};
    Phase phase_ = Phase::stopped;
    uint64_t count_ = 0, limit_ = 0;
    uint64_t tagged_ = 0, tags_ = 0, switches_ = 0;
    std::optional<occurrence> step_; // in the span being shown
    uint64_t cycle_ = 0;
    uint64_t interrupt_due_ = NEVER;
    uint16_t space_ = 0;
    bool was_stopped_ = false; // since the last task switch
};

} // namespace pmusim
