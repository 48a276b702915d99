// The rarer accesses: the second of an instruction, the first to a page, and those that cross a page or
// fault.
#include "isa/access.h"

static void note_access(struct executor *executor, uint64_t address, uint32_t size)
{
    struct record *record = executor->cursor - 1;
    uint64_t start = address;
    uint64_t end = address + size;
    if (record->data_size) {
        enum access_rule rule = near_instruction(executor, record->address)->access_rule;
        if (rule == ACCESS_FIRST)
            return;
        if (rule == ACCESS_SPAN) {
            uint64_t old_end = record->data_address + record->data_size;
            start = record->data_address < start ? record->data_address : start;
            end = old_end > end ? old_end : end;
        }
    }
    record->data_address = start;
    record->data_size = end - start;
}

// Returns NULL after a fault.
static uint8_t *reach_part(struct executor *executor, uint64_t address, uint32_t size, bool store)
{
    struct memory *memory = &executor->memory;
    const struct cached_page *page = &(store ? memory->writable : memory->readable)[page_cache_slot(address)];
    if (page_cache_hit(page, address, size))
        return page->host + address % MEMORY_GRAIN;
    uint8_t *host;
    enum reach reach = store ? memory_reach_to_store(memory, address, size, &host)
                             : memory_reach_to_load(memory, address, &host);
    if (reach == REACHED)
        return host;
    raise_memory_fault(executor, reach, address);
    return NULL;
}

// Goes by the doubleword where it can, because a copy of unknown size is a slow call.
static uint32_t part_size(uint64_t address, uint32_t size)
{
    return size == sizeof(uint64_t) && page_of(address) == page_of(address + size - 1) ? size : 1;
}

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size)
{
    note_access(executor, address, size);
    uint64_t value = 0;
    if (part_size(address, size) == sizeof(value)) {
        const uint8_t *host = reach_part(executor, address, size, false);
        if (host)
            memcpy(&value, host, sizeof(value));
        return value;
    }
    for (uint32_t index = 0; index < size; index++) {
        const uint8_t *host = reach_part(executor, address + index, 1, false);
        value |= host ? (uint64_t)*host << 8 * index : 0;
    }
    return value;
}

void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    note_access(executor, address, size);
    uint32_t room = MEMORY_GRAIN - address % MEMORY_GRAIN;
    uint32_t first = size < room ? size : room;
    uint8_t *host = reach_part(executor, address, first, true);
    if (host && first == sizeof(uint64_t))
        store_and_log(executor, address, host, value, sizeof(uint64_t));
    else if (host && first == sizeof(uint32_t))
        store_and_log(executor, address, host, value, sizeof(uint32_t));
    else if (host)
        store_and_log(executor, address, host, value, first);
    if (first == size)
        return;
    host = reach_part(executor, address + first, size - first, true);
    if (host)
        store_and_log(executor, address + first, host, value >> 8 * first, size - first);
}
