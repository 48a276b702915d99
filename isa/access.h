// Loads and stores by the instruction in the newest record. Values are in little-endian order.
// A fault ends the run and does not return.
#pragma once

#include "isa/engine.h"

#include <string.h>

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size);
void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size);

static inline uint64_t guest_load(struct executor *executor, uint64_t address, uint32_t size)
{
    const struct cached_page *page = &executor->memory.readable[page_cache_slot(address)];
    struct record *record = executor->cursor - 1;
    if (__builtin_expect(!page_cache_hit(page, address, size) || record->data_size, 0))
        return guest_load_slowly(executor, address, size);
    record->data_address = address;
    record->data_size = size;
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

static inline void guest_store(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    const struct cached_page *page = &executor->memory.writable[page_cache_slot(address)];
    struct record *record = executor->cursor - 1;
    if (__builtin_expect(!page_cache_hit(page, address, size) || record->data_size, 0)) {
        guest_store_slowly(executor, address, value, size);
        return;
    }
    record->data_address = address;
    record->data_size = size;
    store_and_log(executor, address, page->host + address % MEMORY_GRAIN, value, size);
}
