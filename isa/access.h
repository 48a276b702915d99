// Loads and stores by the current instruction. Values are in little-endian order.
// A fault ends the run and does not return.
#pragma once

#include "isa/engine.h"

#include <string.h>

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size);
void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size);
void guest_read_slowly(struct executor *executor, uint64_t address, void *bytes, uint32_t size);
void guest_write_slowly(struct executor *executor, uint64_t address, const void *bytes, uint32_t size);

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

// This and guest_write take any size up to a page, and are quickest if it is a constant.
static inline void guest_read(struct executor *executor, uint64_t address, void *bytes, uint32_t size)
{
    const struct cached_page *page = &executor->memory.readable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, *executor->position, address, size),
                         0))
        guest_read_slowly(executor, address, bytes, size);
    else
        memcpy(bytes, page->host + address % MEMORY_GRAIN, size);
}

static inline void guest_write(struct executor *executor, uint64_t address, const void *bytes, uint32_t size)
{
    const struct cached_page *page = &executor->memory.writable[page_cache_slot(address)];
    if (__builtin_expect(size % sizeof(uint64_t) || !page_cache_hit(page, address, size) ||
                             !note_first_access(executor, *executor->position, address, size),
                         0)) {
        guest_write_slowly(executor, address, bytes, size);
        return;
    }
    for (uint32_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t value;
        memcpy(&value, (const uint8_t *)bytes + done, sizeof(value));
        store_and_log(executor, address + done, page->host + address % MEMORY_GRAIN + done, value,
                      sizeof(value));
    }
}
