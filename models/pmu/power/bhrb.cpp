#include "models/pmu/power/bhrb.h"

namespace pmusim
{

namespace
{

constexpr uint64_t entry_mispredicted = 1;
constexpr uint64_t entry_is_target = 2;

// The traits that a branch needs under each value of MMCRA's filter field. Sources disagree on value 2;
// Linux's use of it, indirect calls, is assumed.
constexpr std::array<uint32_t, 4> required_traits = {0, IS_CALL, IS_CALL | IS_INDIRECT, IS_CONDITIONAL};

// Real POWER8 machines lost the source of 8% to 69% of entries, for no known reason. This rate is assumed.
constexpr uint64_t sources_per_loss = 4;

} // namespace

Bhrb::Bhrb(const sc_core::sc_module_name &name, const Environment &environment)
    : RegisterUnit(name, environment.config.pmu.register_access), environment_(environment),
      generation_(*power_generation_of(static_cast<pmu_generation>(environment.config.cpu.pmu)))
{
}

// That FCS acts as FCP does is inferred: a POWER8 with FCS set showed next to no kernel branches.
bool Bhrb::is_frozen_in(privilege privilege) const
{
    return (mmcr0_ & MMCR0_PMXE) == 0 ||
           (mmcr0_ & (privilege == PRIVILEGE_USER ? MMCR0_FCP : MMCR0_FCS)) != 0;
}

bool Bhrb::records_in(privilege privilege, uint64_t mmcra) const
{
    if (is_frozen_in(privilege))
        return false;
    if (generation_.has_isa31)
        return privilege == PRIVILEGE_USER && (mmcra & MMCRA_BHRB_DISABLE) == 0;
    // It is assumed that a partition never sees the hypervisor's branches.
    return generation_.has_isa207 && privilege != PRIVILEGE_HYPERVISOR;
}

// A value that the chip does not define is assumed to filter nothing.
uint64_t Bhrb::filter_of(uint64_t mmcra) const
{
    const uint64_t filter = field_get(mmcra, MMCRA_BRANCH_FILTER);
    return filter < generation_.branch_filters ? filter : 0;
}

void Bhrb::record_branch(const slot &slot, uint64_t seq)
{
    const record &branch = *slot.record;
    const uint64_t flags = slot_has(&slot, SIGNAL_MISPREDICT) ? entry_mispredicted : 0;
    if ((branch.decoded.traits & (IS_INDIRECT | IS_RETURN)) == 0) {
        push(branch.address | flags);
        return;
    }
    // A register branch has no target in its encoding, so it costs a second slot.
    if (environment_.config.bhrb.missing_sources == 0 ||
        !environment_.random.one_in(sources_per_loss, Chooser::missing_source, seq))
        push(branch.address);
    else
        push(entry_is_target);
    push(branch.next | entry_is_target | flags);
}

void Bhrb::follow(const span &span, uint64_t mmcra)
{
    if (!records_in(span.privilege, mmcra))
        return;
    // Only the newest branches can still be in the buffer when the span ends.
    const uint32_t required = required_traits.at(filter_of(mmcra));
    constexpr uint64_t stride = 8;
    std::array<uint64_t, BHRB_ENTRIES + stride> newest_first; // NOLINT(*-member-init)
    uint64_t found = 0;
    for (uint64_t end = span.completed; end > span.first && found < BHRB_ENTRIES;) {
        // An aligned stride lies together in the ring, and is searched without a branch.
        if (required == 0 && end % stride == 0 && end - span.first >= stride) {
            const slot *slots = span_slot(&span, end -= stride);
#pragma GCC unroll 8
            for (uint64_t index = stride; index-- > 0;) {
                newest_first[found] = end + index;
                found += slots[index].signals >> SIGNAL_TAKEN_BRANCH & 1;
            }
            continue;
        }
        const slot &slot = *span_slot(&span, --end);
        if (slot_has(&slot, SIGNAL_TAKEN_BRANCH) && (slot.record->decoded.traits & required) == required)
            newest_first[found++] = end;
    }
    for (found = std::min<uint64_t>(found, BHRB_ENTRIES); found-- > 0;)
        record_branch(*span_slot(&span, newest_first[found]), newest_first[found]);
}

void Bhrb::transferred(const transfer &transfer, uint64_t mmcra)
{
    if (environment_.config.bhrb.records_interrupts == 0 || filter_of(mmcra) != 0 ||
        !records_in(transfer.from_privilege, mmcra) || !records_in(transfer.to_privilege, mmcra))
        return;
    push(transfer.from);
    push(transfer.to | entry_is_target);
}

std::optional<uint64_t> Bhrb::peek(uint32_t number) const
{
    const uint32_t age = number - first_entry_address;
    if (!generation_.has_isa207 || age >= BHRB_ENTRIES)
        return std::nullopt;
    return entries_[(newest_ - age) % BHRB_ENTRIES];
}

// mfbhrbe gives 0 while the buffer may be rolling.
std::optional<uint64_t> Bhrb::read(uint32_t number)
{
    const std::optional<uint64_t> entry = peek(number);
    return entry && (mmcr0_ & MMCR0_PMXE) != 0 ? 0 : entry;
}

bool Bhrb::write(uint32_t number, uint64_t /*value*/)
{
    if (!generation_.has_isa207 || number != clear_address)
        return false;
    entries_.fill(0);
    environment_.tell(&chip_observer::history_cleared);
    return true;
}

} // namespace pmusim
