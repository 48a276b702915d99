// The rarer accesses: the second of an instruction, the first to a page, and those that cross a page or
// fault.
#include "isa/access.h"

static void note_by_rule(struct executor *executor, uint64_t address, uint32_t size, enum access_rule rule)
{
    if (!executor->recording)
        return;
    struct record *record = current_record(executor);
    uint64_t start = address;
    uint64_t end = address + size;
    if (record->data_size) {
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

void set_alignment_check(struct executor *executor, bool on)
{
    if (on && !executor->checks_alignment)
        memory_uncache_pages(&executor->memory);
    executor->checks_alignment = on;
}

// No processor traps an access that passes. Which of the others trap depends on its maker.
static void check_alignment(struct executor *executor, uint64_t address, uint32_t size)
{
    if (executor->checks_alignment && size > 1 && address % (UINT64_C(2) << (31 - __builtin_clz(size - 1))))
        refuse_instruction(executor, "an unaligned access", "its trap is not simulated; leave AC clear");
}

static void note_access(struct executor *executor, uint64_t address, uint32_t size, enum line_kind kind)
{
    check_alignment(executor, address, size);
    log_line(executor, address, kind);
    note_by_rule(executor, address, size,
                 current_record(executor) == executor->special ? executor->access_rule : ACCESS_SPAN);
}

static uint8_t *reach_part(struct executor *executor, uint64_t address, uint32_t size, bool store)
{
    struct memory *memory = &executor->memory;
    struct cached_page *cache = store ? memory->writable : memory->readable;
    const struct cached_page *page = &cache[page_cache_slot(address)];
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
    if (executor->checks_alignment)
        uncache_page(cache, address);
    if (untouched) // a size of 0 stands for this
        *executor->next_store++ = (struct logged_store){.address = address};
    return host;
}

static void read_parts(struct executor *executor, uint64_t address, void *bytes, uint32_t size)
{
    for (uint32_t done = 0, part; done < size; done += part) {
        part = bytes_in_page(address + done, size - done);
        memcpy((uint8_t *)bytes + done, reach_part(executor, address + done, part, false), part);
    }
}

// The last word may overlap the one before. Stores are undone in reverse order, so that does no harm.
static void write_words(struct executor *executor, uint64_t address, uint8_t *host, const uint8_t *bytes,
                        uint32_t size)
{
    uint64_t word = 0;
    if (size < sizeof(word)) {
        memcpy(&word, bytes, size);
        store_and_log(executor, address, host, word, size);
        return;
    }
    for (uint32_t done = 0; done < size; done += sizeof(word)) {
        uint32_t offset = done < size - sizeof(word) ? done : size - sizeof(word);
        memcpy(&word, bytes + offset, sizeof(word));
        store_and_log(executor, address + offset, host + offset, word, sizeof(word));
    }
}

static void write_parts(struct executor *executor, uint64_t address, const void *bytes, uint32_t size)
{
    for (uint32_t done = 0, part; done < size; done += part) {
        part = bytes_in_page(address + done, size - done);
        write_words(executor, address + done, reach_part(executor, address + done, part, true),
                    (const uint8_t *)bytes + done, part);
    }
}

void guest_read_slowly(struct executor *executor, uint64_t address, void *bytes, uint32_t size)
{
    if (size)
        note_access(executor, address, size, LINE_LOADED);
    read_parts(executor, address, bytes, size);
}

void guest_write_slowly(struct executor *executor, uint64_t address, const void *bytes, uint32_t size)
{
    if (size)
        note_access(executor, address, size, LINE_STORED);
    write_parts(executor, address, bytes, size);
}

uint64_t guest_load_slowly(struct executor *executor, uint64_t address, uint32_t size)
{
    uint64_t value = 0;
    guest_read_slowly(executor, address, &value, size);
    return value;
}

void guest_store_slowly(struct executor *executor, uint64_t address, uint64_t value, uint32_t size)
{
    guest_write_slowly(executor, address, &value, size);
}

static void note_for_thunk(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker,
                           enum line_kind kind)
{
    executor->position = marker % MAX_BASIC_BLOCK;
    check_alignment(executor, address, size);
    log_line(executor, address, kind);
    if (marker >= MAX_BASIC_BLOCK)
        note_by_rule(executor, address, size, marker / MAX_BASIC_BLOCK - 1);
}

const void *load_for_thunk(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker)
{
    note_for_thunk(executor, address, size, marker, LINE_LOADED);
    if (bytes_in_page(address, size) == size)
        return reach_part(executor, address, size, false);
    read_parts(executor, address, executor->buffer, size);
    return executor->buffer;
}

void store_for_thunk(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker)
{
    note_for_thunk(executor, address, size, marker, LINE_STORED);
    write_parts(executor, address, executor->buffer, size);
}
