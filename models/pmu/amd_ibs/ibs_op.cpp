#include "models/pmu/amd_ibs/ibs_op.h"

namespace pmusim
{

namespace
{

constexpr uint64_t random_start_range = 128;
constexpr uint64_t mebibyte = UINT64_C(1024) * 1024;
constexpr uint64_t apic_lvt_slot = 0;
constexpr uint64_t latency_threshold_unit = 128;

enum Source : uint64_t {
    source_own_complex = 1,
    source_this_node = 2,
    source_dram = 3
};

// A software prefetch is a load to IBS.
bool is_load(const slot &slot)
{
    return slot.record->data_size != 0 && (slot.record->decoded.traits & (IS_LOAD | IS_PREFETCH)) != 0;
}

bool misses_l1(const slot &slot)
{
    return (slot.signals & (SIGNAL_BIT(SIGNAL_LOAD_MISS) | SIGNAL_BIT(SIGNAL_STORE_MISS) |
                            SIGNAL_BIT(DETAIL_PREFETCH_MISS) | SIGNAL_BIT(DETAIL_LINE_PENDING))) != 0;
}

bool comes_from_l3(const slot &slot)
{
    return slot_has(&slot, SIGNAL_DATA_FROM_L3) || slot_has(&slot, DETAIL_LINE_FROM_L3);
}

bool comes_from_memory(const slot &slot)
{
    return slot_has(&slot, SIGNAL_DATA_FROM_MEMORY) || slot_has(&slot, DETAIL_LINE_FROM_MEMORY);
}

} // namespace

IbsOp::IbsOp(const sc_core::sc_module_name &name, const Environment &environment)
    : IbsUnit(name, environment, UNIT_IBS_OP, SIGNAL_OP)
{
}

moment IbsOp::done_at(const slot &slot, uint64_t seq) const
{
    return {slot.complete, seq + 1};
}

uint64_t IbsOp::restart_count() const
{
    return environment_.random.draw(Chooser::ibs_op_start, tags()) % random_start_range;
}

void IbsOp::report_branch(const slot &branch)
{
    const record &record = *branch.record;
    data(MSR_IBS_OP_DATA) |= DATA_BRANCH | (record.taken != 0 ? DATA_TAKEN : 0) |
                             (slot_has(&branch, SIGNAL_MISPREDICT) ? DATA_MISPREDICTED : 0) |
                             ((record.decoded.traits & IS_RETURN) != 0 ? DATA_RETURN : 0);
    data(MSR_IBS_BRANCH_TARGET) = record.next;
}

uint64_t IbsOp::translation_bits(const slot &slot) const
{
    const uint64_t page_size = environment_.config.memory.page_size;
    auto by_size = [&](uint64_t large, uint64_t huge) {
        return page_size >= 1024 * mebibyte ? huge : page_size >= 2 * mebibyte ? large : 0;
    };
    const bool missed = slot_has(&slot, SIGNAL_DERAT_MISS);
    const bool walked = slot_has(&slot, SIGNAL_DTLB_MISS);
    const uint64_t bits = (missed ? DATA3_L1_TLB_MISS : 0) | (walked ? DATA3_L2_TLB_MISS : 0) |
                          field_put(refill_latency(slot, true), DATA3_REFILL_LATENCY);
    if (has(IBS_CAPS_DATA_PAGE_SIZE))
        return bits | field_put(by_size(1, 2), DATA3_PAGE_SIZE);
    if (!missed)
        return bits | by_size(DATA3_L1_TLB_HIT_2M, DATA3_L1_TLB_HIT_1G);
    return bits | (walked ? 0 : by_size(DATA3_L2_TLB_HIT_2M, DATA3_L2_TLB_HIT_1G));
}

// Nothing waits for the line of a store or a prefetch, so only a demand load has one.
uint64_t IbsOp::miss_latency(const slot &slot) const
{
    if (!slot_has(&slot, SIGNAL_LOAD) || !misses_l1(slot))
        return 0;
    return slot.data_delay - std::min<uint64_t>(refill_latency(slot, true), slot.data_delay);
}

uint64_t IbsOp::cache_bits(const slot &slot) const
{
    if (!misses_l1(slot))
        return 0;
    const bool misses_l2 = comes_from_l3(slot) || comes_from_memory(slot) ||
                           slot_has(&slot, DETAIL_LINE_FROM_PEER) || slot_has(&slot, SIGNAL_STORE_L2_MISS);
    return DATA3_CACHE_MISS | (misses_l2 ? DATA3_L2_MISS : 0) |
           (slot_has(&slot, DETAIL_LINE_PENDING) ? DATA3_NO_NEW_REQUEST : 0) |
           field_put(miss_latency(slot), DATA3_MISS_LATENCY) |
           field_put(is_load(slot) ? slot.open_misses : 0, DATA3_OPEN_REQUESTS);
}

// The chip gives a source for loads only. Another core's line is in the modified state, and the L3's own
// lines are owned.
uint64_t IbsOp::source_bits(const slot &slot) const
{
    if (!is_load(slot))
        return 0;
    if (comes_from_memory(slot))
        return field_put(source_dram, DATA2_SOURCE);
    const Source l3 = has(IBS_CAPS_ZEN4) ? source_own_complex : source_this_node;
    if (slot_has(&slot, DETAIL_LINE_FROM_PEER))
        return field_put(l3, DATA2_SOURCE);
    return comes_from_l3(slot) ? field_put(l3, DATA2_SOURCE) | DATA2_OWNED : 0;
}

void IbsOp::apply_erratum_1293()
{
    if ((data(MSR_IBS_OP_DATA3) & (DATA3_NO_NEW_REQUEST | DATA3_PREFETCH)) == 0)
        return;
    const uint64_t noise = environment_.random.draw(Chooser::ibs_op_noise, tags());
    const uint64_t spoilt = DATA3_L2_MISS | field_mask(DATA3_OPEN_REQUESTS);
    data(MSR_IBS_OP_DATA3) = (data(MSR_IBS_OP_DATA3) & ~spoilt) | (noise & spoilt);
    data(MSR_IBS_OP_DATA2) = noise & (field_mask(DATA2_SOURCE) | DATA2_OWNED);
}

void IbsOp::report_access(const slot &slot)
{
    const record &record = *slot.record;
    const uint64_t line_size = environment_.config.memory.line_size;
    auto bit_if = [&](uint32_t trait, uint64_t bit) {
        return (record.decoded.traits & trait) != 0 ? bit : 0;
    };
    const bool crosses_line = record.data_address % line_size + record.data_size > line_size;
    const uint64_t width = 32 - __builtin_clz(record.data_size); // log2 of the bytes, plus 1
    data(MSR_IBS_OP_DATA3) = bit_if(IS_LOAD, DATA3_LOAD) | bit_if(IS_STORE, DATA3_STORE) |
                             bit_if(IS_PREFETCH, DATA3_PREFETCH | DATA3_LOAD) |
                             bit_if(IS_ATOMIC, DATA3_LOCKED) | (crosses_line ? DATA3_MISALIGNED : 0) |
                             DATA3_LINEAR_VALID | DATA3_PHYSICAL_VALID | field_put(width, DATA3_WIDTH) |
                             translation_bits(slot) | cache_bits(slot);
    data(MSR_IBS_OP_DATA2) = source_bits(slot);
    data(MSR_IBS_DATA_LINEAR) = record.data_address;
    data(MSR_IBS_DATA_PHYSICAL) = physical(record.data_address);
    if (environment_.config.errata.ibs_1293 != 0)
        apply_erratum_1293();
}

const char *IbsOp::filter(const slot &slot) const
{
    if ((control_ & OP_L3_MISS_ONLY) != 0 && !(is_load(slot) && comes_from_memory(slot)))
        return "not_an_l3_miss";
    const uint64_t threshold = (field_get(control_, OP_LATENCY_THRESHOLD) + 1) * latency_threshold_unit;
    if ((control_ & OP_LATENCY_FILTER) != 0 && miss_latency(slot) <= threshold)
        return "below_load_latency";
    return nullptr;
}

void IbsOp::report(const span &span, uint64_t seq, sampled_instruction &sampled)
{
    const slot &slot = *span_slot(&span, seq);
    control_ |= OP_VALID;
    data_.fill(0);
    data(MSR_IBS_OP_RIP) = slot.record->address;
    data(MSR_IBS_OP_DATA) = field_put(slot.complete - slot.finish, DATA_FINISH_TO_RETIRE) |
                            field_put(slot.complete - slot.dispatch, DATA_TAG_TO_RETIRE) |
                            ((slot.record->decoded.traits & IS_MICROCODED) != 0 ? DATA_MICROCODED : 0);
    const auto &errata = environment_.config.errata;
    if (errata.ibs_invalid_rip != 0 &&
        environment_.random.one_in(errata.one_in, Chooser::ibs_invalid_rip, tags())) {
        data(MSR_IBS_OP_RIP) = 0;
        data(MSR_IBS_OP_DATA) |= DATA_RIP_INVALID;
    }
    const struct slot *branch = &slot;
    if (seq + 1 < span.end && slot_has(span_slot(&span, seq + 1), DETAIL_FUSED)) {
        branch = span_slot(&span, seq + 1);
        data(MSR_IBS_OP_DATA) |= DATA_FUSED;
        sampled.fused = true;
        sampled.branch = *branch->record;
    }
    if (slot_has(branch, SIGNAL_BRANCH))
        report_branch(*branch);
    if (slot.record->data_size != 0)
        report_access(slot);
    sampled.mispredicted = slot_has(branch, SIGNAL_MISPREDICT);
    sampled.cycle = slot.complete;
}

std::optional<uint64_t> IbsOp::peek(uint32_t number) const
{
    if (number == MSR_IBS_OP_CTL)
        return control_ | field_put((control_ & OP_VALID) != 0 ? restart_count() : count(), OP_COUNT);
    if (number == MSR_IBS_CONTROL)
        return IBS_CONTROL_LVT_VALID | apic_lvt_slot;
    if (number - MSR_IBS_OP_RIP < data_.size())
        return data_.at(number - MSR_IBS_OP_RIP);
    return std::nullopt;
}

bool IbsOp::write(uint32_t number, uint64_t value)
{
    if (number != MSR_IBS_OP_CTL)
        return peek(number).has_value();
    control_ = acting_bits(number, value) & ~field_mask(OP_COUNT);
    if ((value & OP_ENABLE) == 0 || (value & OP_VALID) != 0) {
        stop();
        return true;
    }
    const uint64_t limit =
        field_get(control_, IBS_LIMIT) * IBS_PERIOD_UNIT + (control_ & field_mask(OP_LIMIT_HIGH));
    start((value & OP_COUNT_OPS) != 0 ? SIGNAL_OP : SIGNAL_CYCLE, field_get(value, OP_COUNT), limit);
    return true;
}

} // namespace pmusim
