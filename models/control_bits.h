// Which bits of a PMU's control registers act in the model, so that any other can be reported by name.
#pragma once

#include "models/chip_config.h"

#ifdef __cplusplus
extern "C" {
#endif

struct control_field {
    uint32_t number; // of the SPR or MSR
    uint64_t mask;
    const char *name; // NULL for a bit that has none
};

// The bits of `value` that would have an effect on the chip, or that are reserved, and have none here.
uint64_t control_ignored_bits(const struct chip_config *config, uint32_t number, uint64_t value);

// The field that holds the lowest of `bits`, which must not be 0.
struct control_field control_field_of(const struct chip_config *config, uint32_t number, uint64_t bits);

// What each PMU provides.
struct control_registers {
    uint32_t first, last;
    // A bit also counts as acting if it speaks of a state that the model is never in.
    uint64_t (*acting_bits)(const struct chip_config *config, uint32_t number, uint64_t value);
    // The fields that may not act. A mask of 0 ends them.
    const struct control_field *(*fields)(const struct chip_config *config);
};

// Of the PMU that has this register, or NULL.
const struct control_registers *control_registers_of(uint32_t number);

#ifdef __cplusplus
}
#endif
