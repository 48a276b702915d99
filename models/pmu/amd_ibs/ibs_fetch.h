// IBS fetch: samples one instruction fetch.
#pragma once

#include "models/pmu/amd_ibs/ibs_unit.h"

namespace pmusim
{

class IbsFetch : public IbsUnit
{
public:
    IbsFetch(const sc_core::sc_module_name &name, const Environment &environment);

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    bool write(uint32_t number, uint64_t value) override;
    moment done_at(const slot &slot, uint64_t seq) const override;
    const char *filter(const slot &slot) const override;
    void report(const span &span, uint64_t seq, sampled_instruction &sampled) override;
    uint64_t restart_count() const override;

private:
    uint64_t latency(const slot &slot) const;
    uint64_t page_size_code() const;
    uint64_t outcome_bits(const slot &slot) const;

    uint64_t control_ = 0, linear_ = 0, physical_ = 0, extension_ = 0;
};

} // namespace pmusim
