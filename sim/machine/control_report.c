#include "sim/machine/control_report.h"

#include "models/control_bits.h"
#include "sim/base/error.h"
#include "sim/machine/machine.h"

#include <inttypes.h>

// No PMU has more registers with ignored bits than there are entries.
static uint64_t *reported_bits(struct control_report *report, uint32_t number)
{
    struct reported_bits *entry = report->registers;
    while (entry->bits && entry->number != number && entry + 1 < report->registers + MAX_REPORTED_REGISTERS)
        entry++;
    entry->number = number;
    return &entry->bits;
}

void control_report_write(struct machine *machine, const char *writer, uint32_t number, uint64_t value)
{
    const struct chip_config *chip = &machine->config->chip;
    uint64_t ignored = control_ignored_bits(chip, number, value);
    if (!ignored)
        return;
    uint64_t *reported = reported_bits(&machine->link.control_report, number);
    while (ignored & ~*reported) {
        struct control_field field = control_field_of(chip, number, ignored & ~*reported);
        char bit[sizeof "mask 0xffffffffffffffff"];
        snprintf(bit, sizeof bit, "mask 0x%" PRIx64, field.mask);
        *reported |= field.mask;
        warning("%s wrote 0x%" PRIx64 " to %s; its setting of %s is not modelled on %s", writer, value,
                pmu_register_name(number), field.name ? field.name : bit, machine->config->name);
    }
}
