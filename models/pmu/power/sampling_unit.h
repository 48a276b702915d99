// SIAR, SDAR, SIER and MMCRA: which instruction and which data a sample describes.
#pragma once

#include "models/pmu/power/counter_unit.h"
#include "models/pmu/power/tagger.h"

namespace pmusim
{

class SamplingUnit : public RegisterUnit
{
public:
    Tagger tagger;

    SamplingUnit(const sc_core::sc_module_name &name, const Environment &environment, CounterUnit &counters);

    // Lets the registers follow the span.
    void follow(const span &span);

    // The registers keep their values until they next follow. `privilege` is the core's.
    void hold(privilege privilege);

    void transferred(const transfer &transfer, uint64_t seq);

    bool is_marking() const { return (mmcra_ & MMCRA_SAMPLE_ENABLE) != 0; }
    uint64_t mmcra() const { return mmcra_; }

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    bool write(uint32_t number, uint64_t value) override;

private:
    struct Followed {
        bool present = false;
        uint64_t seq = 0;
        slot timing{};
        record instruction{};
        uint32_t place_in_group = 0; // from 0
        bool completed = false;
    };

    void write_mmcra(uint64_t value);
    uint64_t sdar_signals() const;
    void follow_completion(const span &span);
    void follow_accesses(const span &span);
    void follow_tags(const span &span);
    void take(const span &span, uint64_t seq);
    uint64_t privilege_bits(privilege current) const;
    uint64_t validity_bits();
    uint64_t sier_fields() const;
    uint64_t latency_fields() const;

    const Environment &environment_;
    const power_generation &generation_;
    CounterUnit &counters_;
    uint64_t mmcra_ = 0, siar_ = 0, sdar_ = 0, sier_ = 0, sier2_ = 0, sier3_ = 0;
    uint64_t previous_siar_ = 0, previous_sdar_ = 0; // of the tag before
    uint64_t sdar_signals_ = 0;
    Followed followed_;
    uint64_t holds_ = 0;
    uint64_t transfer_seq_ = 0; // the first instruction after the last change of privilege
    privilege privilege_before_transfer_ = PRIVILEGE_KERNEL;
};

} // namespace pmusim
