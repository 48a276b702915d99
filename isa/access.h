// Loads and stores by the current instruction. Values are in little-endian order.
// A fault ends the run and does not return.
#pragma once

#include "isa/engine.h"

#include <string.h>

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size);
void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size);
void guest_read_slowly(struct executor *executor, uint64_t address, void *bytes, uint32_t size);
void guest_write_slowly(struct executor *executor, uint64_t address, const void *bytes, uint32_t size);

// The thunks' ways out: see host/thunks.S. A marker is the instruction's position. If the access is to be
// noted here, that has MAX_BASIC_BLOCK times one more than the rule added.
const void *load_for_thunk(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker);
void store_for_thunk(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker);

// While it is on, an access is refused unless it is aligned to its size, rounded up to a power of two.
void set_alignment_check(struct executor *executor, bool on);

// False if the record already has an access.
static inline bool note_first_access(struct executor *executor, uint64_t address, uint32_t size,
                                     enum line_kind kind)
{
    log_line(executor, address, kind);
    if (!executor->recording)
        return true;
    struct record *record = current_record(executor);
    if (record->data_size)
        return false;
    record->data_address = address;
    record->data_size = size;
    return true;
}

static inline uint64_t guest_load(struct executor *executor, uint64_t address, uint32_t size)
{
    const struct cached_page *page = &executor->memory.readable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, address, size, LINE_LOADED),
                         0))
        return guest_load_slowly(executor, address, size);
    uint64_t value = 0;
    memcpy(&value, page->host + address % MEMORY_GRAIN, size);
    return value;
}

static inline void store_and_log(struct executor *executor, uint64_t address, uint8_t *host, uint64_t value,
                                 uint32_t size)
{
    struct logged_store *logged = executor->next_store++;
    logged->address = address;
    logged->size = size;
    memcpy(logged->old_bytes, host, size);
    memcpy(host, &value, size);
}

static inline void guest_store(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    const struct cached_page *page = &executor->memory.writable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, address, size, LINE_STORED),
                         0))
        guest_store_slowly(executor, address, value, size);
    else
        store_and_log(executor, address, page->host + address % MEMORY_GRAIN, value, size);
}

// For a size that is not a constant. The common ones have calls of their own, which are much quicker.
static inline uint64_t guest_load_sized(struct executor *executor, uint64_t address, uint32_t size)
{
    return size == 8   ? guest_load(executor, address, 8)
           : size == 4 ? guest_load(executor, address, 4)
                       : guest_load(executor, address, size);
}

static inline void guest_store_sized(struct executor *executor, uint64_t address, uint64_t value,
                                     uint32_t size)
{
    if (size == 8)
        guest_store(executor, address, value, 8);
    else if (size == 4)
        guest_store(executor, address, value, 4);
    else
        guest_store(executor, address, value, size);
}

// This and guest_write take any size up to a page, and are quickest if it is a constant.
static inline void guest_read(struct executor *executor, uint64_t address, void *bytes, uint32_t size)
{
    const struct cached_page *page = &executor->memory.readable[page_cache_slot(address)];
    if (__builtin_expect(!page_cache_hit(page, address, size) ||
                             !note_first_access(executor, address, size, LINE_LOADED),
                         0))
        guest_read_slowly(executor, address, bytes, size);
    else
        memcpy(bytes, page->host + address % MEMORY_GRAIN, size);
}

static inline void guest_write(struct executor *executor, uint64_t address, const void *bytes, uint32_t size)
{
    const struct cached_page *page = &executor->memory.writable[page_cache_slot(address)];
    if (__builtin_expect(size % sizeof(uint64_t) || !page_cache_hit(page, address, size) ||
                             !note_first_access(executor, address, size, LINE_STORED),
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
