// Counts by a key of two words. A zeroed tally is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tally_entry {
    uint64_t key, subkey;
    uint64_t count; // 0 marks a free entry
};

struct tally {
    struct tally_entry *entries;
    size_t capacity, size;
};

void tally_add(struct tally *tally, uint64_t key, uint64_t subkey, uint64_t count);
void tally_add_tally(struct tally *sum, const struct tally *part);
uint64_t tally_get(const struct tally *tally, uint64_t key, uint64_t subkey);
uint64_t tally_total(const struct tally *tally);

// The tally's `size` entries in the order of their keys. The caller frees them.
struct tally_entry *tally_sorted(const struct tally *tally);

// In no order, and in a fraction of a tally's memory.
struct tally_list {
    struct tally_entry *entries;
    size_t size;
};

// What has been added since the tally was `earlier`. The caller frees the entries.
struct tally_list tally_list_gains(const struct tally *tally, const struct tally *earlier);

void tally_free(struct tally *tally);

// Additions that are made together, so that the host fetches their entries at once. Start it with
// tally_batch_open(), and close it before the tally is read.
struct tally_batch {
    struct tally *tally;
    size_t count;
    struct tally_entry additions[128];
};

void tally_batch_close(struct tally_batch *batch);

static inline void tally_batch_open(struct tally_batch *batch, struct tally *tally)
{
    batch->tally = tally;
    batch->count = 0;
}

static inline void tally_batch_add(struct tally_batch *batch, uint64_t key, uint64_t subkey, uint64_t count)
{
    batch->additions[batch->count++] = (struct tally_entry){key, subkey, count};
    if (batch->count == sizeof batch->additions / sizeof batch->additions[0])
        tally_batch_close(batch);
}

#define TALLY_FOR_EACH(entry, tally)                                                                         \
    for (const struct tally_entry *entry = (tally)->entries,                                                 \
                                  *end_of_##entry = entry ? entry + (tally)->capacity : NULL;                \
         entry != end_of_##entry; entry++)                                                                   \
        if (entry->count)
