#include "models/pmu/amd_ibs/ibs_fetch.h"

namespace pmusim
{

namespace
{

constexpr uint64_t kibibyte = 1024;
constexpr uint64_t last_family_with_sticky_count = 0x18;

} // namespace

IbsFetch::IbsFetch(const sc_core::sc_module_name &name, const Environment &environment)
    : IbsUnit(name, environment, UNIT_IBS_FETCH, SIGNAL_FETCH)
{
}

// Until the bytes reach dispatch.
uint64_t IbsFetch::latency(const slot &slot) const
{
    return slot.fetch_delay + environment_.config.core.fetch_to_dispatch;
}

moment IbsFetch::done_at(const slot &slot, uint64_t seq) const
{
    return {slot.fetch + latency(slot), seq + 1};
}

uint64_t IbsFetch::restart_count() const
{
    const bool randomise = (control_ & FETCH_RANDOMISE) != 0;
    return randomise ? environment_.random.draw(Chooser::ibs_fetch_start, tags()) % IBS_PERIOD_UNIT : 0;
}

// Erratum 1347 puts a code for 16K before those for 2M and 1G.
uint64_t IbsFetch::page_size_code() const
{
    const uint64_t size = environment_.config.memory.page_size;
    const uint64_t shifted = environment_.config.errata.ibs_1347;
    if (size < 2 * kibibyte * kibibyte)
        return size >= 16 * kibibyte ? shifted : 0;
    return (size < kibibyte * kibibyte * kibibyte ? 1 : 2) + shifted;
}

uint64_t IbsFetch::outcome_bits(const slot &slot) const
{
    auto bit_if = [&](enum signal signal, uint64_t bit) { return slot_has(&slot, signal) ? bit : 0; };
    uint64_t bits = bit_if(SIGNAL_L1I_MISS, FETCH_CACHE_MISS) | bit_if(SIGNAL_IERAT_MISS, FETCH_L1_TLB_MISS) |
                    bit_if(SIGNAL_ITLB_MISS, FETCH_L2_TLB_MISS) | bit_if(SIGNAL_INST_L2_MISS, FETCH_L2_MISS);
    // There is no op cache in the model: it is taken to miss whenever the instruction cache does.
    if (has(IBS_CAPS_ZEN4))
        bits |= bit_if(SIGNAL_L1I_MISS, FETCH_OP_CACHE_MISS) | bit_if(SIGNAL_INST_FROM_MEMORY, FETCH_L3_MISS);
    if (environment_.config.errata.ibs_1238 != 0)
        bits ^= environment_.random.draw(Chooser::ibs_fetch_noise, tags()) % 2 * FETCH_CACHE_MISS;
    return bits;
}

const char *IbsFetch::filter(const slot &slot) const
{
    const bool passes = (control_ & FETCH_L3_MISS_ONLY) == 0 || slot_has(&slot, SIGNAL_INST_FROM_MEMORY);
    return passes ? nullptr : "not_an_l3_miss";
}

void IbsFetch::report(const span &span, uint64_t seq, sampled_instruction &sampled)
{
    const slot &slot = *span_slot(&span, seq);
    const auto &errata = environment_.config.errata;
    control_ &= field_mask(IBS_LIMIT) | FETCH_ENABLE | FETCH_RANDOMISE | FETCH_L3_MISS_ONLY;
    control_ |= FETCH_VALID | FETCH_COMPLETED | FETCH_PHYSICAL_VALID | outcome_bits(slot) |
                field_put(latency(slot), FETCH_LATENCY) | field_put(page_size_code(), FETCH_PAGE_SIZE);
    linear_ = slot.record->address;
    physical_ = physical(linear_);
    extension_ = field_put(refill_latency(slot, false), FETCH_REFILL_LATENCY);
    if (errata.ibs_1197 != 0 && environment_.random.one_in(errata.one_in, Chooser::ibs_fetch_noise, tags()))
        linear_ = 0;
    sampled.cycle = slot.fetch;
}

std::optional<uint64_t> IbsFetch::peek(uint32_t number) const
{
    switch (number) {
    case MSR_IBS_FETCH_CTL:
        return control_ |
               field_put(std::min(count() / IBS_PERIOD_UNIT, field_get(control_, IBS_LIMIT)), FETCH_COUNT);
    case MSR_IBS_FETCH_LINEAR:
        return linear_;
    case MSR_IBS_FETCH_PHYSICAL:
        return physical_;
    case MSR_IBS_FETCH_EXTENSION:
        return extension_;
    default:
        return std::nullopt;
    }
}

bool IbsFetch::write(uint32_t number, uint64_t value)
{
    if (number != MSR_IBS_FETCH_CTL)
        return peek(number).has_value();
    // Up to Zen2 the count is loaded only when the enable bit rises.
    const bool keeps_count =
        environment_.config.cpu.family <= last_family_with_sticky_count && (control_ & FETCH_ENABLE) != 0;
    control_ = acting_bits(number, value) & ~field_mask(FETCH_COUNT);
    if ((value & FETCH_ENABLE) == 0 || (value & FETCH_VALID) != 0) {
        stop();
        return true;
    }
    const uint64_t loaded = field_get(value, FETCH_COUNT) * IBS_PERIOD_UNIT + restart_count();
    start(SIGNAL_FETCH, keeps_count ? count() : loaded, field_get(value, IBS_LIMIT) * IBS_PERIOD_UNIT);
    return true;
}

} // namespace pmusim
