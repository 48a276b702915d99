// The rarer accesses: the second of an instruction, the first to a page, and those that cross a page or
// fault.
#include "isa/access.h"

static void note_access(struct executor *executor, uint64_t address, uint32_t size)
{
    if (!executor->recording)
        return;
    struct record *record = current_record(executor);
    uint64_t start = address;
    uint64_t end = address + size;
    if (record->data_size) {
        enum access_rule rule =
            record->address == executor->ruled_address ? executor->access_rule : ACCESS_SPAN;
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

static uint8_t *reach_part(struct executor *executor, uint64_t address, uint32_t size, bool store)
{
    struct memory *memory = &executor->memory;
    const struct cached_page *page = &(store ? memory->writable : memory->readable)[page_cache_slot(address)];
    if (page_cache_hit(page, address, size))
        return page->host + address % MEMORY_GRAIN;
    uint8_t *host;
    bool untouched = store && memory_is_untouched(memory, address);
    enum reach reach = store ? memory_reach_to_store(memory, address, size, &host)
                             : memory_reach_to_load(memory, address, &host);
    if (reach != REACHED) {
        executor->batch->fault.store = store;
        raise_memory_fault(executor, reach, address);
    }
    if (untouched) // a size of 0 stands for this
        *executor->next_store++ = (struct logged_store){.address = address};
    return host;
}

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size)
{
    note_access(executor, address, size);
    uint32_t first = bytes_in_page(address, size);
    const uint8_t *host = reach_part(executor, address, first, false);
    uint64_t value = 0;
    // The halves of a vector come this way, and a copy of a known size is much quicker.
    if (first == sizeof(value))
        memcpy(&value, host, sizeof(value));
    else
        memcpy(&value, host, first);
    if (first < size)
        memcpy((uint8_t *)&value + first, reach_part(executor, address + first, size - first, false),
               size - first);
    return value;
}

void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    note_access(executor, address, size);
    uint32_t first = bytes_in_page(address, size);
    uint8_t *host = reach_part(executor, address, first, true);
    if (first == sizeof(value))
        store_and_log(executor, address, host, value, sizeof(value));
    else
        store_and_log(executor, address, host, value, first);
    if (first < size)
        store_and_log(executor, address + first, reach_part(executor, address + first, size - first, true),
                      value >> 8 * first, size - first);
}

void guest_read_slowly(struct executor *executor, uint64_t address, void *bytes, uint32_t size)
{
    if (size)
        note_access(executor, address, size);
    for (uint32_t done = 0, part; done < size; done += part) {
        part = bytes_in_page(address + done, size - done);
        memcpy((uint8_t *)bytes + done, reach_part(executor, address + done, part, false), part);
    }
}

void guest_write_slowly(struct executor *executor, uint64_t address, const void *bytes, uint32_t size)
{
    if (size)
        note_access(executor, address, size);
    for (uint32_t done = 0, part; done < size; done += part) {
        uint64_t value = 0;
        part = bytes_in_page(address + done, size - done < sizeof(value) ? size - done : sizeof(value));
        memcpy(&value, (const uint8_t *)bytes + done, part);
        store_and_log(executor, address + done, reach_part(executor, address + done, part, true), value,
                      part);
    }
}
