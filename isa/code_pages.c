// Which bytes have been run as code, and noticing when they change.
#include "isa/address_space.h"

#include <stdlib.h>
#include <string.h>

static size_t first_code_page_from(const struct memory *memory, uint64_t address)
{
    size_t low = 0;
    for (size_t high = memory->code_page_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (memory->code_pages[middle].address < page_of(address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct code_page *find_code_page(const struct memory *memory, uint64_t address)
{
    size_t index = first_code_page_from(memory, address);
    if (index == memory->code_page_count || memory->code_pages[index].address != page_of(address))
        return NULL;
    return &memory->code_pages[index];
}

// Adds the page if it is new. The result is good until the next page is added or dropped.
static struct code_page *memory_code_page(struct memory *memory, uint64_t address)
{
    struct code_page *page = find_code_page(memory, address);
    if (page)
        return page;
    const size_t bitmap_size = MEMORY_GRAIN / 8;
    bool copied = memory_changeability(memory, address) & CHANGED_UNSEEN;
    memory->has_copied_code |= copied;
    uint8_t *fetched = calloc(bitmap_size + (copied ? MEMORY_GRAIN : 0), 1);
    if (!fetched)
        abort();
    uint8_t *host;
    size_t index = first_code_page_from(memory, address);
    memory->code_pages =
        insert_element(memory->code_pages, &memory->code_page_count, index, sizeof(struct code_page));
    memory->code_pages[index] =
        (struct code_page){.address = page_of(address),
                           .fetched = fetched,
                           .copy = copied ? fetched + bitmap_size : NULL,
                           .reachable = copied && memory_reach_to_fetch(memory, address, &host) == REACHED};
    uncache_page(memory->writable, address);
    memory_uncache_lines(memory);
    return &memory->code_pages[index];
}

static bool is_fetched(const struct code_page *page, uint64_t address)
{
    return page->fetched[address % MEMORY_GRAIN / 8] >> address % 8 & 1;
}

static void copy_new_bytes(struct memory *memory, struct code_page *page, uint64_t address, size_t size)
{
    uint8_t *host;
    if (memory_reach_to_fetch(memory, address, &host) != REACHED)
        return;
    for (size_t index = 0; index < size; index++)
        if (!is_fetched(page, address + index))
            page->copy[address % MEMORY_GRAIN + index] = host[index];
}

void memory_mark_code(struct memory *memory, uint64_t address, size_t size)
{
    for (size_t part; size; size -= part, address += part) {
        part = bytes_in_page(address, size);
        struct code_page *page = memory_code_page(memory, address);
        if (page->copy)
            copy_new_bytes(memory, page, address, part);
        for (size_t at = address % MEMORY_GRAIN, end = at + part; at < end; at = (at | 7) + 1)
            page->fetched[at / 8] |= ((1U << (end - at < 8 ? end - at : 8)) - 1) << at % 8;
    }
}

void memory_drop_code(struct memory *memory, uint64_t address, uint64_t size)
{
    size_t first = first_code_page_from(memory, address);
    size_t end = first;
    for (; end < memory->code_page_count && memory->code_pages[end].address <= address + size - 1; end++) {
        memory->code_changed(memory, &memory->code_pages[end]);
        free(memory->code_pages[end].fetched);
    }
    if (end == first)
        return;
    memmove(&memory->code_pages[first], &memory->code_pages[end],
            (memory->code_page_count - end) * sizeof(struct code_page));
    memory->code_page_count -= end - first;
}

bool memory_overwrite_code(struct memory *memory, uint64_t address, size_t size)
{
    const struct code_page *page = find_code_page(memory, address);
    for (size_t index = 0; page && index < size; index++) {
        if (is_fetched(page, address + index)) {
            memory_drop_code(memory, address, size);
            break;
        }
    }
    return page;
}

static bool has_changed(struct memory *memory, const struct code_page *page, uint64_t address, size_t size)
{
    const uint8_t *copy = page->copy + address % MEMORY_GRAIN;
    uint8_t *host;
    if (memory_reach_to_fetch(memory, address, &host) != REACHED)
        return page->reachable;
    if (!page->reachable)
        return true;
    if (memcmp(host, copy, size) == 0)
        return false;
    for (size_t index = 0; index < size; index++)
        if (host[index] != copy[index] && is_fetched(page, address + index))
            return true;
    return false;
}

void memory_check_code(struct memory *memory, uint64_t address, size_t size)
{
    for (size_t part; size && memory->has_copied_code; size -= part, address += part) {
        part = bytes_in_page(address, size);
        const struct code_page *page = find_code_page(memory, address);
        if (page && page->copy && has_changed(memory, page, address, part))
            memory_drop_code(memory, address, part);
    }
}
