#include "models/pmu/amd_core/lbr.h"

namespace pmusim
{

namespace
{

lbr_select kind_of(uint32_t traits)
{
    const bool indirect = (traits & IS_INDIRECT) != 0;
    if ((traits & IS_RETURN) != 0)
        return LBR_RETURN;
    if ((traits & IS_CALL) != 0)
        return indirect ? LBR_INDIRECT_CALL : LBR_RELATIVE_CALL;
    if ((traits & IS_CONDITIONAL) != 0)
        return LBR_CONDITIONAL;
    return indirect ? LBR_INDIRECT_JUMP : LBR_RELATIVE_JUMP;
}

} // namespace

Lbr::Lbr(const sc_core::sc_module_name &name, const Environment &environment)
    : RegisterUnit(name, environment.config.pmu.register_access), environment_(environment)
{
}

void Lbr::record(uint32_t kind, privilege target, uint64_t from, uint64_t to, bool mispredicted)
{
    if ((select_ & (kind | (target == PRIVILEGE_USER ? LBR_TO_USER : LBR_TO_KERNEL))) != 0)
        return;
    newest_ = (newest_ + LBR_DEPTH - 1) % LBR_DEPTH;
    // There is no wrong path, so each record is valid. A far transfer is taken to wait until it is certain.
    entries_.at(newest_) = {(from & LBR_FROM_ADDRESS) | (mispredicted ? LBR_FROM_MISPREDICTED : 0),
                            (to & LBR_TO_ADDRESS) | LBR_TO_VALID |
                                (kind == LBR_FAR ? 0 : LBR_TO_SPECULATIVE)};
}

void Lbr::observe(const span &span)
{
    for (uint64_t seq = span.first; is_recording() && seq < span.completed; seq++) {
        const slot &slot = *span_slot(&span, seq);
        // A fused branch is known by the address of its compare, which the driver corrects.
        if (slot_has(&slot, SIGNAL_TAKEN_BRANCH))
            record(kind_of(slot.record->decoded.traits), span.privilege,
                   slot_has(&slot, DETAIL_FUSED) ? last_retired_ : slot.record->address, slot.record->next,
                   slot_has(&slot, SIGNAL_MISPREDICT));
        last_retired_ = slot.record->address;
    }
}

void Lbr::transferred(const transfer &transfer)
{
    if (is_recording())
        record(LBR_FAR, transfer.to_privilege, transfer.from, transfer.to, false);
}

void Lbr::set_frozen(bool frozen)
{
    frozen_ = frozen;
    environment_.tell(&chip_observer::history_paused, !is_recording());
}

std::optional<uint64_t> Lbr::peek(uint32_t number) const
{
    if (!has_perfmon_v2(&environment_.config))
        return std::nullopt;
    if (number - MSR_LBR_FROM < 2 * LBR_DEPTH) {
        const Entry &entry = entries_.at(place_of(number));
        return number % 2 == MSR_LBR_FROM % 2 ? entry.from : entry.to;
    }
    switch (number) {
    case MSR_DEBUG_CTL:
        return debug_control_;
    case MSR_DEBUG_EXTN_CFG:
        return extension_;
    case MSR_LBR_SELECT:
        return select_;
    default:
        return std::nullopt;
    }
}

void Lbr::write_entry(uint32_t number, uint64_t value)
{
    Entry &entry = entries_.at(place_of(number));
    (number % 2 == MSR_LBR_FROM % 2 ? entry.from : entry.to) = value;
    if (std::all_of(entries_.begin(), entries_.end(), [](const Entry &each) { return each.to == 0; }))
        environment_.tell(&chip_observer::history_cleared);
}

bool Lbr::write(uint32_t number, uint64_t value)
{
    if (!peek(number))
        return false;
    if (number == MSR_DEBUG_CTL) {
        debug_control_ = value;
    } else if (number == MSR_LBR_SELECT) {
        select_ = value;
    } else if (number == MSR_DEBUG_EXTN_CFG) {
        extension_ = value;
        environment_.tell(&chip_observer::history_paused, !is_recording());
    } else {
        write_entry(number, value);
    }
    return true;
}

} // namespace pmusim
