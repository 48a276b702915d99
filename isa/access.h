// Loads and stores by the current instruction. Values are in little-endian order.
// A fault ends the run and does not return.
#pragma once

#include "isa/engine.h"

#include <string.h>

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size);
void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size);

// False if the record already has an access.
static inline bool note_first_access(struct executor *executor, uint64_t position, uint64_t address,
                                     uint32_t size)
{
    if (!executor->recording)
        return true;
    struct record *record = executor->opened + position;
    if (record->data_size)
        return false;
    record->data_address = address;
    record->data_size = size;
    return true;
}

// This and guest_store_at serve translated code that has not stored its position.
static inline uint64_t guest_load_at(struct executor *executor, uint64_t position, uint64_t address,
                                     uint32_t size)
{
    const struct cached_page *page = &executor->memory.readable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, position, address, size),
                         0)) {
        *executor->position = position;
        return guest_load_slowly(executor, address, size);
    }
    uint64_t value = 0;
    memcpy(&value, page->host + address % MEMORY_GRAIN, size);
    return value;
}

static inline void store_and_log(struct executor *executor, uint64_t address, uint8_t *host, uint64_t value,
                                 uint32_t size)
{
    uint64_t old_bytes = 0;
    memcpy(&old_bytes, host, size);
    *executor->next_store++ = (struct logged_store){address, old_bytes, size};
    memcpy(host, &value, size);
}

static inline void guest_store_at(struct executor *executor, uint64_t position, uint64_t address,
                                  uint64_t value, uint32_t size)
{
    const struct cached_page *page = &executor->memory.writable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, position, address, size),
                         0)) {
        *executor->position = position;
        guest_store_slowly(executor, address, value, size);
        return;
    }
    store_and_log(executor, address, page->host + address % MEMORY_GRAIN, value, size);
}

static inline uint64_t guest_load(struct executor *executor, uint64_t address, uint32_t size)
{
    return guest_load_at(executor, *executor->position, address, size);
}

static inline void guest_store(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    guest_store_at(executor, *executor->position, address, value, size);
}
