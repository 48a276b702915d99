// A run of bits in a register.
#pragma once

#include <stdint.h>

struct register_field {
    uint32_t shift, width;
};

static inline uint64_t field_mask(struct register_field field)
{
    return ((UINT64_C(1) << field.width) - 1) << field.shift;
}

static inline uint64_t field_get(uint64_t value, struct register_field field)
{
    return (value & field_mask(field)) >> field.shift;
}

// A value too large for the field saturates.
static inline uint64_t field_put(uint64_t value, struct register_field field)
{
    return value >> field.width ? field_mask(field) : value << field.shift;
}
