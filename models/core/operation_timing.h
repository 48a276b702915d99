// What each operation needs of the execution units, from the config.
#pragma once

#include "models/core/issue_ports.h"
#include "models/core/issue_queues.h"
#include "models/stream.h"

namespace pmusim
{

// Units that need more than a port and a latency.
enum Unit : uint8_t {
    plain_unit,
    fixed_divider,
    float_divider,
    float_multiplier, // these two only where there is a bypass delay between them
    float_adder,
};

struct OperationTiming {
    Ports ports;
    uint32_t queue_entry;
    uint16_t latency; // of a fixed-point division, the longest
    uint16_t to_complete;
    uint16_t repeat;       // for how long it holds its divider
    uint16_t address_lead; // how much sooner than its other sources it needs those of an address
    Unit unit;
    uint8_t extra_ops;
};

class OperationTimings
{
public:
    explicit OperationTimings(const chip_config &config);

    const OperationTiming &of(const decoded &decoded) const
    {
        return rows_[decoded.operation != OPERATION_OF_CLASS ? CLASS_COUNT + decoded.operation
                                                             : decoded.instruction_class];
    }

    static uint64_t signals_of(const decoded &decoded) { return signals[decoded.instruction_class]; }

    // With its operands taken into account.
    OperationTiming of_division(const decoded &decoded) const;

private:
    static const std::array<uint64_t, CLASS_COUNT> signals;

    const uint64_t shortest_division_;
    std::array<OperationTiming, CLASS_COUNT + OPERATION_COUNT> rows_{};
};

} // namespace pmusim
