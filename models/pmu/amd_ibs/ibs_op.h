// IBS op: follows one op from dispatch to retirement.
#pragma once

#include "models/pmu/amd_ibs/ibs_unit.h"

#include <array>

namespace pmusim
{

class IbsOp : public IbsUnit
{
public:
    IbsOp(const sc_core::sc_module_name &name, const Environment &environment);

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    bool write(uint32_t number, uint64_t value) override;
    moment done_at(const slot &slot, uint64_t seq) const override;
    const char *filter(const slot &slot) const override;
    void report(const span &span, uint64_t seq, sampled_instruction &sampled) override;
    uint64_t restart_count() const override;

private:
    uint64_t &data(uint32_t number) { return data_.at(number - MSR_IBS_OP_RIP); }
    void report_branch(const slot &branch);
    void report_access(const slot &slot);
    uint64_t translation_bits(const slot &slot) const;
    uint64_t miss_latency(const slot &slot) const;
    uint64_t cache_bits(const slot &slot) const;
    uint64_t source_bits(const slot &slot) const;
    void apply_erratum_1293();

    uint64_t control_ = 0;
    std::array<uint64_t, MSR_IBS_BRANCH_TARGET - MSR_IBS_OP_RIP + 1> data_{};
};

} // namespace pmusim
