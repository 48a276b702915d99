// The memory that a program maps from an event: the user page, then a ring of records.
#pragma once

#include "traces/perf_record.h"

struct ring {
    struct perf_event_mmap_page *page;
    uint64_t page_size; // the data starts after one
    uint64_t size;      // of the data; 0 or a power of two
    bool overwrites;    // it was mapped read-only, so the program cannot say what it has read
    bool backward, paused, big_endian;
    uint64_t head;      // the user page's copy is not trusted
    uint64_t watermark; // bytes between wake-ups
    uint64_t bytes_since_wakeup, samples_since_wakeup;
    uint64_t lost; // not yet reported
    bool readable; // for the next poll
};

// `file` receives the host descriptor behind the memory, which the caller closes. NULL if the host has none.
struct ring *ring_create(uint64_t page_size, uint64_t data_size, const struct perf_event_attr *attr,
                         bool writable, bool big_endian, int32_t *file);
void ring_destroy(struct ring *ring); // accepts NULL

bool ring_has_room(const struct ring *ring, uint64_t size);

// There must be room. True if the record passes the watermark.
bool ring_write(struct ring *ring, const union perf_record *record, const struct perf_event_attr *attr);

// A field of the user page, to or from the program's byte order.
static inline uint64_t ring_word(const struct ring *ring, uint64_t word)
{
    return ring->big_endian ? __builtin_bswap64(word) : word;
}

static inline uint32_t ring_half(const struct ring *ring, uint32_t half)
{
    return ring->big_endian ? __builtin_bswap32(half) : half;
}
