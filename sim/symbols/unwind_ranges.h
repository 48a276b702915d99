// Where functions start and end by .eh_frame, which a stripped file keeps.
#pragma once

#include <libelf.h>
#include <stdint.h>

struct unwind_ranges {
    struct unwind_range {
        uint64_t start, size;
    } *items; // by address; the caller frees them
    size_t count;
};

struct unwind_ranges unwind_ranges_read(Elf *elf);

// The start of the range that holds the address, or 0.
uint64_t unwind_range_start(const struct unwind_ranges *ranges, uint64_t address);
