#include "models/core/operation_timing.h"

#include <algorithm>

namespace pmusim
{

namespace
{

OperationTiming pipelined(Ports ports, uint64_t latency)
{
    OperationTiming timing;
    // An operation that takes no time is done by the renamer.
    timing.ports = latency == 0 ? Ports{} : ports;
    timing.latency = static_cast<uint16_t>(latency);
    return timing;
}

// The repeat rate is given for the operation whose latency is `of`, and goes with the latency.
OperationTiming dividing(Unit divider, uint64_t latency, uint64_t repeat, uint64_t of)
{
    OperationTiming timing;
    timing.ports =
        divider == fixed_divider ? Ports::of(port_fixed, port_multiply) : Ports::of(port_vector, port_vector);
    timing.latency = static_cast<uint16_t>(latency);
    timing.repeat =
        static_cast<uint16_t>(std::clamp<uint64_t>((repeat * latency + of / 2) / of, 1, UINT16_MAX));
    timing.unit = divider;
    return timing;
}

// An lea that is quicker than one of three terms is a single op.
OperationTiming address(const chip_config &config, uint64_t latency)
{
    OperationTiming timing =
        pipelined(Ports::of(port_fixed, port_fixed), std::min(latency, config.latency.fixed));
    timing.address_lead = static_cast<uint16_t>(latency - timing.latency);
    timing.extra_ops =
        static_cast<uint8_t>(latency < config.latency.address ? 0 : config.core.address_ops - 1);
    return timing;
}

bool takes(const OperationTiming &timing, Port port)
{
    return timing.ports.one == Ports::of(port, port).one || timing.ports.other == Ports::of(port, port).one;
}

// A unit may report an op as done before its result is there, or some cycles after.
void add_completion(const chip_config &config, OperationTiming &timing)
{
    const auto &core = config.core;
    uint64_t cycles = core.finish_to_complete;
    if (takes(timing, port_float_add))
        cycles = core.float_add_to_complete;
    else if (takes(timing, port_vector) || takes(timing, port_transfer))
        cycles = core.vector_to_complete;
    else if (takes(timing, port_multiply) && timing.unit == plain_unit)
        cycles = core.multiply_to_complete;
    timing.to_complete = static_cast<uint16_t>(cycles);
    if (config.latency.float_bypass != 0 && timing.unit == plain_unit)
        timing.unit = takes(timing, port_float_add)        ? float_adder
                      : takes(timing, port_float_multiply) ? float_multiplier
                                                           : plain_unit;
}

// A row for each class, and then one for each operation.
using Rows = std::array<OperationTiming, CLASS_COUNT + OPERATION_COUNT>;

Rows execution_rows(const chip_config &config)
{
    Rows rows{};
    const auto &latency = config.latency;
    auto row = [&](operation operation) -> OperationTiming & { return rows.at(CLASS_COUNT + operation); };
    auto alone = [](Port port, uint64_t cycles) { return pipelined(Ports::of(port, port), cycles); };
    auto fixed = [](Port port, uint64_t cycles) { return pipelined(Ports::of(port_fixed, port), cycles); };
    auto vector = [](Port port, uint64_t cycles) { return pipelined(Ports::of(port_vector, port), cycles); };
    auto divide = [&](uint64_t cycles) {
        return dividing(fixed_divider, cycles, latency.divide_repeat, latency.divide);
    };
    auto float_divide = [&](uint64_t cycles) {
        return dividing(float_divider, cycles, latency.float_divide_repeat, latency.float_divide);
    };
    auto square_root = [&](uint64_t cycles) {
        return dividing(float_divider, cycles, latency.square_root_repeat, latency.square_root);
    };
    // A barrier's latency is from one to the next, so the way from dispatch to completion is part of it.
    auto barrier = [&](uint64_t cycles) {
        return pipelined({}, cycles - std::min(cycles, config.core.finish_to_complete + 2));
    };

    rows[CLASS_MOVE] = fixed(port_fixed, latency.move);
    row(OPERATION_VECTOR_MOVE) = vector(port_vector, latency.vector_move);

    rows[CLASS_FIXED] = fixed(port_fixed, latency.fixed);
    row(OPERATION_SHIFT) = fixed(port_shift, latency.shift);
    row(OPERATION_DOUBLE_SHIFT) = fixed(port_shift, latency.double_shift);
    row(OPERATION_ADDRESS) = address(config, latency.address);
    row(OPERATION_SCALED) = address(config, latency.scaled_address);
    row(OPERATION_SELECT) = fixed(port_select, latency.select);
    row(OPERATION_BIT_COUNT) = fixed(port_bit_count, latency.bit_count);
    row(OPERATION_BIT_SCAN) = fixed(port_bit_count, latency.bit_scan);

    rows[CLASS_MULTIPLY] = fixed(port_multiply, latency.multiply);
    row(OPERATION_BIT_GATHER) = fixed(port_multiply, latency.bit_gather);
    row(OPERATION_WIDE_MULTIPLY) = fixed(port_multiply, latency.wide_multiply);

    rows[CLASS_DIVIDE] = divide(latency.divide);
    row(OPERATION_DIVIDE_WORD) = divide(latency.divide_word);

    rows[CLASS_FLOAT] = vector(port_float_add, latency.floating);
    row(OPERATION_FLOAT_MULTIPLY) = vector(port_float_multiply, latency.float_multiply);
    row(OPERATION_FLOAT_MULTIPLY_ADD) = vector(port_float_multiply, latency.float_multiply_add);
    row(OPERATION_FLOAT_COMPARE) = vector(port_float_add, latency.float_compare);
    row(OPERATION_FLOAT_CONVERT) = vector(port_float_add, latency.float_convert);
    // The crossing is a second op, which starts a cycle after the first has finished.
    const uint64_t crossing =
        latency.crossing != 0 ? latency.crossing : (latency.to_vector + latency.from_vector) / 2 + 1;
    row(OPERATION_FLOAT_TO_FLAGS) = vector(port_float_add, latency.float_compare + crossing);
    row(OPERATION_FLOAT_TO_FIXED) = vector(port_float_add, latency.float_convert + crossing);
    row(OPERATION_FIXED_TO_FLOAT) =
        pipelined(Ports::of(port_float_add, port_transfer), latency.float_convert + crossing);
    row(OPERATION_QUAD) = vector(port_transfer, latency.quad);
    row(OPERATION_MATRIX) = vector(port_float_multiply, latency.matrix);

    rows[CLASS_FLOAT_DIVIDE] = float_divide(latency.float_divide);
    row(OPERATION_DIVIDE_SINGLE) = float_divide(latency.divide_single);
    row(OPERATION_SQUARE_ROOT) = square_root(latency.square_root);
    row(OPERATION_SQUARE_ROOT_SINGLE) = square_root(latency.square_root_single);
    row(OPERATION_QUAD_DIVIDE) = float_divide(latency.quad_divide);

    rows[CLASS_VECTOR] = vector(port_vector, latency.vector);
    row(OPERATION_PERMUTE) = vector(port_permute, latency.permute);
    row(OPERATION_CROSS_LANE) = vector(port_permute, latency.cross_lane);
    row(OPERATION_TO_VECTOR) = alone(port_transfer, latency.to_vector);
    row(OPERATION_TO_VECTOR).extra_ops = static_cast<uint8_t>(config.core.to_vector_ops - 1);
    row(OPERATION_FROM_VECTOR) = alone(port_transfer, latency.from_vector);

    rows[CLASS_VECTOR_COMPLEX] = vector(port_float_multiply, latency.vector_complex);
    row(OPERATION_CRYPTO) = vector(port_float_multiply, latency.crypto);

    rows[CLASS_BRANCH] = alone(port_branch, 1);
    rows[CLASS_CONDITION] = alone(port_condition, latency.condition);
    rows[CLASS_SPECIAL] = fixed(port_fixed, latency.special);

    rows[CLASS_BARRIER] = barrier(latency.barrier);
    row(OPERATION_LOAD_FENCE) = barrier(latency.load_fence);
    row(OPERATION_STORE_FENCE) = barrier(latency.store_fence);
    row(OPERATION_PAUSE) = barrier(latency.pause);
    rows[CLASS_SYSTEM] = pipelined({}, latency.special);

    for (OperationTiming &timing : rows) {
        add_completion(config, timing);
        if (timing.ports.one != 0)
            timing.queue_entry = config.core.vector_queue != 0 && takes(timing, port_vector)
                                     ? IssueQueues::vector_entry
                                     : IssueQueues::fixed_entry;
    }
    rows[CLASS_MEMORY].queue_entry = row(OPERATION_VECTOR_ACCESS).queue_entry = IssueQueues::fixed_entry;
    return rows;
}

void add_class(const chip_config &config, OperationTiming &timing, uint32_t of_class, uint32_t operation)
{
    const bool fixed = of_class >= CLASS_MOVE && of_class <= CLASS_DIVIDE;
    const bool vector = of_class >= CLASS_FLOAT && of_class <= CLASS_VECTOR_COMPLEX;
    const bool branch = of_class == CLASS_BRANCH;
    timing.signals = SIGNAL_BIT(SIGNAL_DISPATCH) | SIGNAL_BIT(SIGNAL_OP) | SIGNAL_BIT(SIGNAL_INSTRUCTION) |
                     (fixed ? SIGNAL_BIT(SIGNAL_FIXED) : 0) |
                     (vector ? SIGNAL_BIT(SIGNAL_VECTOR_SCALAR) : 0) |
                     (branch ? SIGNAL_BIT(SIGNAL_BRANCH) : 0);
    const uint64_t extra = vector || operation == OPERATION_VECTOR_ACCESS ? config.latency.vector_load : 0;
    timing.load_extra = {static_cast<uint32_t>(extra),
                         static_cast<uint32_t>(extra + config.latency.indexed_load)};
    timing.starts_group = of_class >= CLASS_CONDITION && config.core.special_starts_group != 0;
}

uint32_t kind_of(const chip_config &config, const OperationTiming &timing, uint32_t of_class)
{
    if (of_class >= CLASS_BARRIER || timing.unit != plain_unit || config.core.in_order != 0)
        return kind_any;
    const bool varied = timing.extra_ops != 0 || timing.address_lead != 0 || timing.starts_group;
    return (timing.ports.units != 0   ? kind_executes
            : timing.queue_entry != 0 ? kind_accesses
                                      : kind_renamed) |
           (of_class == CLASS_BRANCH ? kind_branch : kind_renamed) | (varied ? kind_varied : kind_renamed);
}

} // namespace

OperationTimings::OperationTimings(const chip_config &config)
    : shortest_division_(config.latency.divide_minimum), rows_(OPERATION_COUNT * classes)
{
    const Rows rows = execution_rows(config);
    for (uint32_t operation = 0; operation < OPERATION_COUNT; operation++) {
        for (uint32_t of_class = 0; of_class < CLASS_COUNT; of_class++) {
            OperationTiming &timing = rows_.at(operation * classes + of_class);
            timing = rows.at(operation != OPERATION_OF_CLASS ? CLASS_COUNT + operation : of_class);
            add_class(config, timing, of_class, operation);
            timing.kind = kind_of(config, timing, of_class);
        }
    }
}

// A divider makes a few bits of the quotient in each cycle, and stops when it has them all.
OperationTiming OperationTimings::of_division(const decoded &decoded) const
{
    const OperationTiming &longest = of(decoded);
    if (longest.unit != fixed_divider || longest.latency <= shortest_division_)
        return longest;
    const uint64_t width = decoded.operation == OPERATION_DIVIDE_WORD ? 32 : 64;
    const uint64_t bits = std::min<uint64_t>(decoded.quotient_bits, width);
    const uint64_t latency =
        shortest_division_ + ((longest.latency - shortest_division_) * bits + width / 2) / width;
    return dividing(fixed_divider, latency, longest.repeat, longest.latency);
}

} // namespace pmusim
