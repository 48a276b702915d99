// Warns, once for each field, of the bits of a control register that the model ignores.
#pragma once

#include <stdint.h>

struct machine;

enum {
    MAX_REPORTED_REGISTERS = 16
};

struct control_report {
    struct reported_bits {
        uint32_t number;
        uint64_t bits;
    } registers[MAX_REPORTED_REGISTERS];
};

// `writer` is "the driver" or "the program".
void control_report_write(struct machine *machine, const char *writer, uint32_t number, uint64_t value);
