#include "models/amd/ibs_op.h"

namespace pmusim
{

namespace
{

constexpr uint64_t random_start_range = 128;
constexpr uint64_t mebibyte = UINT64_C(1024) * 1024;
constexpr uint64_t apic_lvt_slot = 0;

enum Source : uint64_t {
    source_own_complex = 1,
    source_this_node = 2,
    source_dram = 3
};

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
    if (!slot_has(&slot, SIGNAL_DERAT_MISS))
        return by_size(DATA3_L1_TLB_HIT_2M, DATA3_L1_TLB_HIT_1G);
    return DATA3_L1_TLB_MISS | field_put(refill_latency(slot, true), DATA3_REFILL_LATENCY) |
           (slot_has(&slot, SIGNAL_DTLB_MISS) ? DATA3_L2_TLB_MISS
                                              : by_size(DATA3_L2_TLB_HIT_2M, DATA3_L2_TLB_HIT_1G));
}

uint64_t IbsOp::cache_bits(const slot &slot) const
{
    uint64_t bits = 0;
    if (slot_has(&slot, SIGNAL_STORE_MISS) || slot_has(&slot, DETAIL_PREFETCH_MISS))
        bits |= DATA3_CACHE_MISS;
    if (slot_has(&slot, SIGNAL_DATA_L2_MISS) || slot_has(&slot, SIGNAL_STORE_L2_MISS))
        bits |= DATA3_L2_MISS;
    // The driver takes a miss that shows no L2 miss for an L2 hit, so one that joins a request shows both.
    if (slot_has(&slot, DETAIL_LINE_PENDING))
        bits |= DATA3_NO_NEW_REQUEST | DATA3_L2_MISS;
    if (slot_has(&slot, SIGNAL_LOAD_MISS) || slot_has(&slot, DETAIL_LINE_PENDING)) {
        const uint64_t translation = std::min<uint64_t>(refill_latency(slot, true), slot.data_delay);
        bits |= DATA3_CACHE_MISS | field_put(slot.data_delay - translation, DATA3_MISS_LATENCY) |
                field_put(slot.open_misses, DATA3_OPEN_REQUESTS);
    }
    return bits;
}

// A cache hit in the modified state would read as another core's line, so ours are owned.
uint64_t IbsOp::source_bits(const slot &slot) const
{
    if (slot_has(&slot, SIGNAL_DATA_FROM_L3))
        return field_put(is_zen4() ? source_own_complex : source_this_node, DATA2_SOURCE) | DATA2_OWNED;
    return slot_has(&slot, SIGNAL_DATA_FROM_MEMORY) ? field_put(source_dram, DATA2_SOURCE) : 0;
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

bool IbsOp::report(const span &span, uint64_t seq, sampled_instruction &sampled)
{
    const slot &slot = *span_slot(&span, seq);
    if ((control_ & OP_L3_MISS_ONLY) != 0 && !slot_has(&slot, SIGNAL_DATA_FROM_MEMORY))
        return false;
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
    return true;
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
    const bool long_period = (environment_.config.cpu.ibs_caps & IBS_CAPS_LONG_OP_PERIOD) != 0;
    control_ = value & (field_mask(IBS_LIMIT) | OP_ENABLE | OP_VALID | OP_COUNT_OPS |
                        (long_period ? field_mask(OP_LIMIT_HIGH) : 0) | (is_zen4() ? OP_L3_MISS_ONLY : 0));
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
