// How the filter of a line log holds a line. An entry for code has the low 32 bits of the address of the
// line's first half, and then those of its second. So one comparison finds a basic block that lies in two
// lines.
#pragma once

#include "isa/executor.h"

#include <string.h>

enum {
    HALF_LINE = LOGGED_LINE_SIZE / 2,
    NEVER_HELD = 1, // as halves
};

static inline uint64_t filter_entry(uint64_t address, enum line_kind kind)
{
    uint64_t line = address - address % LOGGED_LINE_SIZE;
    return kind == LINE_CODE ? (line + HALF_LINE) << 32 | (uint32_t)line : line;
}

static inline bool is_line_logged(const struct line_log *log, uint64_t address, enum line_kind kind)
{
    return log->filter[kind][address / LOGGED_LINE_SIZE % LINE_FILTER_ENTRIES] == filter_entry(address, kind);
}

// Two halves of lines in a row. A filter that has them has all the lines of that code.
static inline uint64_t halves_of(uint64_t address, size_t size)
{
    uint64_t first = address / LOGGED_LINE_SIZE;
    uint64_t last = (address + size - 1) / LOGGED_LINE_SIZE;
    if (last == first)
        return filter_entry(address, LINE_CODE);
    if (last != first + 1 || last % LINE_FILTER_ENTRIES == 0)
        return NEVER_HELD;
    return filter_entry(address + size - 1, LINE_CODE) << 32 | filter_entry(address, LINE_CODE) >> 32;
}

// In a struct line_log.
static inline size_t offset_of_halves(uint64_t halves)
{
    return offsetof(struct line_log, filter[LINE_CODE]) +
           (uint32_t)halves / HALF_LINE % (2 * LINE_FILTER_ENTRIES) * sizeof(uint32_t);
}

static inline bool has_halves(const struct line_log *log, uint64_t halves)
{
    uint64_t held;
    memcpy(&held, (const uint8_t *)log + offset_of_halves(halves), sizeof(held));
    return held == halves;
}
