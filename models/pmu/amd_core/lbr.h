// The last branch records of Zen4 and later.
#pragma once

#include "models/monitor.h"
#include "models/pmu/amd_core/registers.h"

#include <array>

namespace pmusim
{

class Lbr : public RegisterUnit
{
public:
    Lbr(const sc_core::sc_module_name &name, const Environment &environment);

    void observe(const span &span);
    void transferred(const transfer &transfer);

    bool freezes_on_interrupt() const { return (debug_control_ & DEBUG_CTL_FREEZE_LBR) != 0; }
    bool frozen() const { return frozen_; }
    void set_frozen(bool frozen);

protected:
    std::optional<uint64_t> peek(uint32_t number) const override;
    bool write(uint32_t number, uint64_t value) override;

private:
    struct Entry {
        uint64_t from, to;
    };

    bool is_recording() const { return !frozen_ && (extension_ & DEBUG_EXTN_LBR_ENABLE) != 0; }
    uint32_t place_of(uint32_t number) const { return (newest_ + (number - MSR_LBR_FROM) / 2) % LBR_DEPTH; }
    void record(uint32_t kind, privilege target, uint64_t from, uint64_t to, bool mispredicted);
    void write_entry(uint32_t number, uint64_t value);

    const Environment &environment_;
    uint64_t debug_control_ = 0, extension_ = 0, select_ = 0;
    bool frozen_ = false;
    std::array<Entry, LBR_DEPTH> entries_{};
    uint32_t newest_ = 0;
    uint64_t last_retired_ = 0; // its address
};

} // namespace pmusim
