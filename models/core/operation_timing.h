// What each operation needs of the execution units, from the config.
#pragma once

#include "models/core/issue_ports.h"
#include "models/core/issue_queues.h"
#include "models/stream.h"

#include <vector>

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

// The pipeline is compiled once for each common kind of instruction, without the steps that it cannot need.
enum Kind : uint32_t {
    kind_plain = 0,
    kind_load = IS_LOAD,
    kind_store = IS_STORE,
    kind_branch = 1 << 16,
    kind_call = kind_branch | kind_store, // these two are x86's
    kind_return = kind_branch | kind_load,
    kind_any = 1 << 17,
};

struct alignas(64) OperationTiming {
    Ports ports;
    uint64_t signals = 0;
    uint32_t kind = kind_plain; // apart from what the traits add
    uint32_t queue_entry = 0;
    uint32_t latency = 0; // of a fixed-point division, the longest
    uint32_t to_complete = 0;
    uint32_t address_lead = 0; // how much sooner than its other sources it needs those of an address
    uint32_t load_extra = 0;
    uint16_t repeat = 0; // for how long it holds its divider
    Unit unit = plain_unit;
    uint8_t extra_ops = 0;
    bool starts_group = false;
};

class OperationTimings
{
public:
    explicit OperationTimings(const chip_config &config);

    const OperationTiming &of(const decoded &decoded) const
    {
        return rows_[decoded.operation * classes + decoded.instruction_class];
    }

    // With its operands taken into account.
    OperationTiming of_division(const decoded &decoded) const;

private:
    static constexpr size_t classes = 16;
    static_assert(CLASS_COUNT <= classes);

    const uint64_t shortest_division_;
    std::vector<OperationTiming> rows_;
};

} // namespace pmusim
