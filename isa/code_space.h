// Where translations are kept, with the instructions and stretches that they point to. See
// unicorn/segments.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SEGMENT_SIZE = 8 << 20,
    SEGMENT_COUNT = 64,
    CODE_DATA_ALIGNMENT = 16,
};

struct code_space {
    uint8_t *data; // the lowest byte allocated at the end of the current segment
    uint32_t current;
    uint32_t used;
    uint32_t limit; // at most SEGMENT_COUNT
    uint32_t seed;
    bool full; // the current segment
    bool pages_dropped;
    struct listed_block *blocks[SEGMENT_COUNT];
};

// What allocate_beside_code would give.
static inline void *next_beside_code(const struct code_space *space, size_t size)
{
    return space->data - (size + CODE_DATA_ALIGNMENT - 1) / CODE_DATA_ALIGNMENT * CODE_DATA_ALIGNMENT;
}

// The result lasts as long as the block that is being translated.
static inline void *allocate_beside_code(struct code_space *space, size_t size)
{
    return space->data = next_beside_code(space, size);
}
