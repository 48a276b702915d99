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
uint64_t tally_get(const struct tally *tally, uint64_t key, uint64_t subkey);
uint64_t tally_total(const struct tally *tally);

// The tally's `size` entries in the order of their keys. The caller frees them.
struct tally_entry *tally_sorted(const struct tally *tally);

void tally_free(struct tally *tally);

#define TALLY_FOR_EACH(entry, tally)                                                                         \
    for (const struct tally_entry *entry = (tally)->entries,                                                 \
                                  *end_of_##entry = entry ? entry + (tally)->capacity : NULL;                \
         entry != end_of_##entry; entry++)                                                                   \
        if (entry->count)
