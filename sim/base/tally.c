#include "sim/base/tally.h"

#include "sim/base/error.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

static struct tally_entry *find(const struct tally *tally, uint64_t key, uint64_t subkey)
{
    uint64_t hash = (key + subkey * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t index = hash >> 32;; index++) {
        struct tally_entry *entry = &tally->entries[index & (tally->capacity - 1)];
        if ((entry->key == key && entry->subkey == subkey) || !entry->count)
            return entry;
    }
}

static void grow(struct tally *tally)
{
    struct tally old = *tally;
    tally->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    tally->entries = allocate(tally->capacity, sizeof *tally->entries);
    TALLY_FOR_EACH (entry, &old)
        *find(tally, entry->key, entry->subkey) = *entry;
    free(old.entries);
}

void tally_add(struct tally *tally, uint64_t key, uint64_t subkey, uint64_t count)
{
    if (tally->size * 4 >= tally->capacity)
        grow(tally);
    struct tally_entry *entry = find(tally, key, subkey);
    if (!entry->count && count) {
        entry->key = key;
        entry->subkey = subkey;
        tally->size++;
    }
    entry->count += count;
}

uint64_t tally_get(const struct tally *tally, uint64_t key, uint64_t subkey)
{
    return tally->capacity ? find(tally, key, subkey)->count : 0;
}

uint64_t tally_total(const struct tally *tally)
{
    uint64_t total = 0;
    TALLY_FOR_EACH (entry, tally)
        total += entry->count;
    return total;
}

static int compare_keys(const void *left, const void *right)
{
    const struct tally_entry *a = left;
    const struct tally_entry *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->subkey > b->subkey) - (a->subkey < b->subkey);
}

struct tally_entry *tally_sorted(const struct tally *tally)
{
    struct tally_entry *sorted = allocate(tally->size, sizeof *sorted);
    size_t count = 0;
    TALLY_FOR_EACH (entry, tally)
        sorted[count++] = *entry;
    qsort(sorted, count, sizeof *sorted, compare_keys);
    return sorted;
}

void tally_free(struct tally *tally)
{
    free(tally->entries);
    *tally = (struct tally){0};
}
