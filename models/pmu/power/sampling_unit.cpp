#include "models/pmu/power/sampling_unit.h"

namespace pmusim
{

namespace
{

// The driver names load, store and atomic; the other types are assumed.
enum SierType : uint64_t {
    type_load = 1,
    type_store,
    type_branch,
    type_vector,
    type_fixed,
    type_other,
    type_atomic
};
enum SierSource : uint64_t {
    source_none,
    source_l1,
    source_l2,
    source_l3,
    source_memory,
    source_other_core,
    source_l1_miss = 7
};
enum SdarMode : uint64_t {
    sdar_never,
    sdar_on_tlb_miss,
    sdar_on_cache_miss,
    sdar_on_store
};

constexpr uint64_t sub_source_local_memory = 1;
constexpr uint64_t sub_source_modified_in_l2 = 1;

// For how many instructions the wrong_privilege erratum still shows the state before a change. Assumed.
constexpr uint64_t privilege_lag = 16;

// SIER2 counts from dispatch to issue, and from issue to finish. In real Power10 samples an L1 hit, whose
// result can be used after 4 cycles, finishes after 7. The same lag is assumed for every instruction.
constexpr uint64_t finish_report_delay = 3;

SierType type_of(const slot &slot, bool has_atomic_type)
{
    if (has_atomic_type && (slot_has(&slot, SIGNAL_LARX) || slot_has(&slot, SIGNAL_STCX)))
        return type_atomic;
    if (slot_has(&slot, SIGNAL_LOAD_OR_STORE))
        return slot_has(&slot, SIGNAL_STORE) ? type_store : type_load;
    if (slot_has(&slot, SIGNAL_BRANCH))
        return type_branch;
    if (slot_has(&slot, SIGNAL_VECTOR_SCALAR))
        return type_vector;
    return slot_has(&slot, SIGNAL_FIXED) ? type_fixed : type_other;
}

SierSource source_of(const slot &slot)
{
    if (slot_has(&slot, SIGNAL_DATA_FROM_L2))
        return source_l2;
    if (slot_has(&slot, SIGNAL_DATA_FROM_L3))
        return source_l3;
    if (slot_has(&slot, SIGNAL_DATA_FROM_MEMORY))
        return source_memory;
    if (slot_has(&slot, SIGNAL_LOAD_MISS) && slot_has(&slot, DETAIL_LINE_FROM_PEER))
        return source_other_core;
    if (slot_has(&slot, SIGNAL_STORE_MISS) ||
        (slot_has(&slot, DETAIL_LINE_PENDING) && slot_has(&slot, SIGNAL_LOAD_OR_STORE)))
        return source_l1_miss;
    return slot_has(&slot, SIGNAL_LOAD_OR_STORE) ? source_l1 : source_none;
}

bool is_within(const span &span, moment when)
{
    return is_before(span.from, when) && !is_before(span.to, when);
}

} // namespace

SamplingUnit::SamplingUnit(const sc_core::sc_module_name &name, const Environment &environment,
                           CounterUnit &counters)
    : RegisterUnit(name, environment.config.pmu.register_access), tagger(environment),
      environment_(environment),
      generation_(*power_generation_of(static_cast<pmu_generation>(environment.config.cpu.pmu))),
      counters_(counters)
{
    write_mmcra(generation_.has_isa31 ? MMCRA_BHRB_DISABLE : 0);
}

void SamplingUnit::follow(const span &span)
{
    if (counters_.ignores(span.privilege) && environment_.config.errata.kernel_siar == 0)
        return;
    if (is_marking()) {
        follow_tags(span);
        return;
    }
    if (!generation_.marks_only)
        follow_completion(span);
    follow_accesses(span);
}

void SamplingUnit::take(const span &span, uint64_t seq)
{
    const slot &slot = *span_slot(&span, seq);
    followed_ = {true, seq, slot, *slot.record, 0, seq < span.completed};
    siar_ = slot.record->address;
}

void SamplingUnit::follow_completion(const span &span)
{
    if (span.completed != span.first)
        take(span, span.completed - 1);
}

void SamplingUnit::follow_accesses(const span &span)
{
    if ((sdar_signals_ & ~span.absent_signals) == 0)
        return;
    moment latest = span.from;
    for (uint64_t seq = span.first; seq < span.end; seq++) {
        const slot &slot = *span_slot(&span, seq);
        if ((slot.signals & sdar_signals_) == 0)
            continue;
        const moment when = {slot.issue, seq + 1};
        if (is_before(latest, when) && is_within(span, when)) {
            latest = when;
            sdar_ = slot.record->data_address;
        }
    }
}

// SIAR takes a tagged instruction at its dispatch, and SDAR at its completion.
void SamplingUnit::follow_tags(const span &span)
{
    for (uint64_t seq = span.first; seq < span.end; seq++) {
        const slot &slot = *span_slot(&span, seq);
        if (!slot_has(&slot, DETAIL_TAGGED))
            continue;
        if (is_within(span, {slot.dispatch, seq + 1})) {
            previous_siar_ = siar_;
            previous_sdar_ = sdar_;
        } else if (seq >= span.completed) {
            continue;
        }
        take(span, seq);
        if (followed_.completed && slot_has(&slot, SIGNAL_LOAD_OR_STORE))
            sdar_ = slot.record->data_address;
        if (!generation_.has_slot_field)
            continue;
        while (followed_.place_in_group + 1 < field_get(UINT64_MAX, MMCRA_SLOT) &&
               !slot_has(span_slot(&span, seq - followed_.place_in_group), SIGNAL_COMPLETION_CYCLE) &&
               !slot_has(span_slot(&span, seq - followed_.place_in_group - 1), SIGNAL_TAKEN_BRANCH))
            followed_.place_in_group++;
        siar_ -= sizeof(uint32_t) * followed_.place_in_group;
    }
}

void SamplingUnit::transferred(const transfer &transfer, uint64_t seq)
{
    transfer_seq_ = seq;
    privilege_before_transfer_ = transfer.from_privilege;
}

uint64_t SamplingUnit::privilege_bits(privilege current) const
{
    auto shown = followed_.present ? static_cast<privilege>(followed_.instruction.privilege) : current;
    // Near a change between user and kernel state, the erratum shows the state on its other side.
    if (environment_.config.errata.wrong_privilege != 0 && shown != PRIVILEGE_HYPERVISOR) {
        const bool just_after = followed_.seq - transfer_seq_ < privilege_lag;
        const privilege other = just_after ? privilege_before_transfer_ : current;
        shown = other != PRIVILEGE_HYPERVISOR ? other : shown;
    }
    if (shown == PRIVILEGE_USER)
        return generation_.sampled.problem_state;
    const bool hypervisor = shown == PRIVILEGE_HYPERVISOR || environment_.config.machine.bare_metal != 0;
    return hypervisor ? generation_.sampled.hypervisor : 0;
}

// Also puts stale values into the registers where an erratum says so.
uint64_t SamplingUnit::validity_bits()
{
    const auto &errata = environment_.config.errata;
    const Random &random = environment_.random;
    bool siar_valid = followed_.present && followed_.completed;
    bool sdar_valid = siar_valid && slot_has(&followed_.timing, SIGNAL_LOAD_OR_STORE);
    if (errata.stale_sample != 0 && random.one_in(errata.one_in, Chooser::stale_sample, holds_)) {
        sdar_ = previous_sdar_;
        sdar_valid = false;
        if (random.draw(Chooser::stale_sample, holds_) % 2 == 0 && generation_.sampled.siar_valid != 0) {
            siar_ = previous_siar_;
            siar_valid = followed_.present = false;
        }
    }
    if (errata.missing_siar_valid != 0 && random.one_in(errata.one_in, Chooser::missing_valid_bit, holds_))
        siar_valid = false;
    return (siar_valid ? generation_.sampled.siar_valid : 0) |
           (sdar_valid ? generation_.sampled.sdar_valid : 0);
}

uint64_t SamplingUnit::sier_fields() const
{
    if (!followed_.present)
        return 0;
    // Only a tagged instruction is followed through the caches.
    const SierSource source = is_marking() ? source_of(followed_.timing) : source_none;
    return field_put(type_of(followed_.timing, generation_.has_isa31), SIER_TYPE) |
           field_put(source, SIER_SOURCE) |
           field_put(source == source_memory       ? sub_source_local_memory
                     : source == source_other_core ? sub_source_modified_in_l2
                                                   : 0,
                     SIER_SUB_SOURCE);
}

// The latency is mantissa x 4^exponent.
uint64_t SamplingUnit::latency_fields() const
{
    uint64_t mantissa = Tagger::latency(followed_.timing);
    uint64_t exponent = 0;
    for (; mantissa >> generation_.latency_mantissa.width != 0; mantissa >>= 2)
        exponent++;
    return field_put(mantissa, generation_.latency_mantissa) | field_put(exponent, MMCRA_LATENCY_EXPONENT);
}

void SamplingUnit::hold(privilege privilege)
{
    const auto &errata = environment_.config.errata;
    const sampled_bits &bits = generation_.sampled;
    holds_++;
    const uint64_t described = sier_fields();
    const uint64_t status = privilege_bits(privilege) | (is_marking() ? validity_bits() : 0);
    if (generation_.has_isa207) {
        const slot &timing = followed_.timing;
        const bool timed = is_marking() && followed_.present;
        sier_ = status | described;
        mmcra_ &= ~(field_mask(generation_.latency_mantissa) | field_mask(MMCRA_LATENCY_EXPONENT));
        mmcra_ |= timed ? latency_fields() : 0;
        sier2_ = timed ? field_put(timing.finish - timing.issue + finish_report_delay, SIER2_FINISH_CYCLES) |
                             field_put(timing.issue - timing.dispatch, SIER2_DISPATCH_CYCLES)
                       : 0;
    } else {
        mmcra_ =
            (mmcra_ & ~(bits.problem_state | bits.hypervisor | bits.siar_valid | bits.sdar_valid)) | status;
    }
    if (generation_.has_slot_field && is_marking())
        mmcra_ = (mmcra_ & ~field_mask(MMCRA_SLOT)) | field_put(followed_.place_in_group + 1, MMCRA_SLOT);
    if (errata.siar_not_latched != 0 && !is_marking() &&
        environment_.random.one_in(errata.one_in, Chooser::unlatched_siar, holds_)) {
        siar_ = 0;
        followed_.present = false;
    }
    sampled_instruction sampled{};
    sampled.present = followed_.present;
    sampled.seq = followed_.seq;
    sampled.cycle = followed_.completed ? followed_.timing.complete : followed_.timing.dispatch;
    sampled.record = followed_.instruction;
    sampled.signals = followed_.timing.signals;
    environment_.tell(&chip_observer::sampled, UNIT_COUNTERS, &sampled);
}

uint64_t SamplingUnit::sdar_signals() const
{
    constexpr uint64_t cache_miss = SIGNAL_BIT(SIGNAL_LOAD_MISS) | SIGNAL_BIT(SIGNAL_STORE_MISS);
    if (generation_.sdar_rule == SDAR_ON_LOAD_MISS)
        return SIGNAL_BIT(SIGNAL_LOAD_MISS);
    if (generation_.sdar_rule == SDAR_BY_MMCRA_BITS)
        return ((mmcra_ & MMCRA_SDAR_ON_CACHE_MISS) != 0 ? cache_miss : 0) |
               ((mmcra_ & MMCRA_SDAR_ON_ERAT_MISS) != 0 ? SIGNAL_BIT(SIGNAL_DERAT_MISS) : 0);
    switch (field_get(mmcra_, MMCRA_SDAR_MODE)) {
    case sdar_on_tlb_miss:
        return SIGNAL_BIT(SIGNAL_DTLB_MISS);
    case sdar_on_cache_miss:
        return cache_miss;
    case sdar_on_store:
        return SIGNAL_BIT(SIGNAL_STORE);
    default:
        return 0;
    }
}

void SamplingUnit::write_mmcra(uint64_t value)
{
    if (((mmcra_ ^ value) & MMCRA_SAMPLE_ENABLE) != 0)
        followed_.present = false;
    mmcra_ = value;
    sdar_signals_ = sdar_signals();
    uint64_t eligible = SIGNAL_BIT(SIGNAL_INSTRUCTION);
    uint64_t threshold = 0;
    if (generation_.has_isa207) {
        eligible = power_eligible_signals(field_get(value, MMCRA_SAMPLING_MODE),
                                          field_get(value, MMCRA_ELIGIBILITY));
        const uint64_t compare = field_get(value, generation_.threshold);
        const uint32_t mantissa_bits = generation_.latency_mantissa.width;
        threshold = field_get(compare, {0, mantissa_bits}) << (2 * (compare >> mantissa_bits));
    }
    tagger.configure(is_marking() ? eligible : 0, threshold);
}

std::optional<uint64_t> SamplingUnit::peek(uint32_t number) const
{
    if (number == SPR_MMCRA)
        return mmcra_;
    if (number == SPR_SIAR)
        return siar_;
    if (number == SPR_SDAR)
        return sdar_;
    if (number == SPR_SIER && generation_.has_isa207)
        return sier_;
    if ((number == SPR_SIER2 || number == SPR_SIER3) && generation_.has_isa31)
        return number == SPR_SIER2 ? sier2_ : sier3_;
    return std::nullopt;
}

bool SamplingUnit::write(uint32_t number, uint64_t value)
{
    if (!peek(number))
        return false;
    switch (number) {
    case SPR_MMCRA:
        write_mmcra(value);
        break;
    case SPR_SIAR:
        siar_ = value;
        followed_.present = false;
        break;
    case SPR_SDAR:
        sdar_ = value;
        break;
    case SPR_SIER:
        sier_ = value;
        break;
    default:
        (number == SPR_SIER2 ? sier2_ : sier3_) = value;
    }
    return true;
}

} // namespace pmusim
