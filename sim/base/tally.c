#include "sim/base/tally.h"

#include "sim/base/error.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

// Neighbouring instructions have neighbouring entries.
static size_t first_index(uint64_t key, uint64_t subkey)
{
    return (((key >> 6) + subkey * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15) >> 32) +
           key % 64;
}

static struct tally_entry *find(const struct tally *tally, uint64_t key, uint64_t subkey)
{
    for (size_t index = first_index(key, subkey);; index++) {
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

void tally_batch_close(struct tally_batch *batch)
{
    struct tally *tally = batch->tally;
    const struct tally_entry *end = batch->additions + batch->count;
    batch->count = 0;
    if (!tally->capacity)
        grow(tally);
    struct tally_entry *entries = tally->entries;
    size_t mask = tally->capacity - 1;
    struct tally_entry *firsts[sizeof batch->additions / sizeof batch->additions[0]];
    struct tally_entry **first = firsts;
    for (const struct tally_entry *addition = batch->additions; addition != end; addition++, first++) {
        *first = &entries[first_index(addition->key, addition->subkey) & mask];
        __builtin_prefetch(*first);
    }
    // Those that are not in their first place wait, as a new one may move them all.
    struct tally_entry *left = batch->additions;
    first = firsts;
    for (const struct tally_entry *addition = batch->additions; addition != end; addition++, first++) {
        bool is_there = !(((*first)->key ^ addition->key) | ((*first)->subkey ^ addition->subkey)) &
                        ((*first)->count != 0);
        (*first)->count += addition->count & -(uint64_t)is_there;
        *left = *addition;
        left += !is_there;
    }
    for (const struct tally_entry *addition = batch->additions; addition != left; addition++)
        tally_add(tally, addition->key, addition->subkey, addition->count);
}

void tally_add_tally(struct tally *sum, const struct tally *part)
{
    TALLY_FOR_EACH (entry, part)
        tally_add(sum, entry->key, entry->subkey, entry->count);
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

struct tally_list tally_list_gains(const struct tally *tally, const struct tally *earlier)
{
    struct tally_list list = {reallocate(NULL, tally->size + 1, sizeof *list.entries), 0};
    TALLY_FOR_EACH (entry, tally) {
        list.entries[list.size] = *entry;
        list.entries[list.size].count -= tally_get(earlier, entry->key, entry->subkey);
        list.size += list.entries[list.size].count != 0;
    }
    list.entries = reallocate(list.entries, list.size + 1, sizeof *list.entries);
    return list;
}

void tally_free(struct tally *tally)
{
    free(tally->entries);
    *tally = (struct tally){0};
}
