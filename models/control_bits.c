#include "models/control_bits.h"

#include <stddef.h>

uint64_t control_ignored_bits(const struct chip_config *config, uint32_t number, uint64_t value)
{
    const struct control_registers *owner = control_registers_of(number);
    return owner ? value & ~owner->acting_bits(config, number, value) : 0;
}

struct control_field control_field_of(const struct chip_config *config, uint32_t number, uint64_t bits)
{
    const struct control_registers *owner = control_registers_of(number);
    uint64_t lowest = bits & -bits;
    for (const struct control_field *field = owner ? owner->fields(config) : NULL; field && field->mask;
         field++)
        if (field->number == number && field->mask & lowest)
            return *field;
    return (struct control_field){number, lowest, NULL};
}
