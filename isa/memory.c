#include "isa/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *insert_element(void *array, size_t *count, size_t index, size_t size)
{
    uint8_t *grown = reallocarray(array, *count + 1, size);
    if (!grown)
        abort();
    memmove(grown + (index + 1) * size, grown + index * size, (*count - index) * size);
    ++*count;
    return grown;
}

static size_t first_mapping_above(const struct memory *memory, uint64_t address)
{
    size_t low = 0;
    for (size_t high = memory->mapping_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (memory->mappings[middle].address + memory->mappings[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct mapping *find_mapping(const struct memory *memory, uint64_t address)
{
    size_t index = first_mapping_above(memory, address);
    if (index == memory->mapping_count || memory->mappings[index].address > address)
        return NULL;
    return &memory->mappings[index];
}

// A futex call that moves no waiter has the host's kernel touch the page, and gives EFAULT for SIGBUS.
static bool file_reaches(const uint8_t *host)
{
    uintptr_t page = page_of((uintptr_t)host);
    return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page, 0) == 0 || errno != EFAULT;
}

static void touch(const struct mapping *mapping, uint64_t address)
{
    struct memory_usage *usage = mapping->backing->usage;
    if (*page_state(mapping, address) != PAGE_ABSENT)
        return;
    *page_state(mapping, address) = PAGE_PRESENT;
    if (usage) {
        usage->resident += MEMORY_GRAIN;
        usage->touched += MEMORY_GRAIN;
    }
}

struct memory_usage memory_usage(const struct memory *memory)
{
    struct memory_usage usage = memory->usage;
    usage.peak = usage.resident > usage.peak ? usage.resident : usage.peak;
    return usage;
}

bool memory_is_untouched(const struct memory *memory, uint64_t address)
{
    const struct mapping *mapping = find_mapping(memory, address);
    return mapping && mapping->backing->usage && *page_state(mapping, address) == PAGE_ABSENT;
}

void memory_uncache_lines(struct memory *memory)
{
    if (!memory->caches_lines)
        return;
    memset(memory->lines, 0, sizeof(memory->lines));
    memory->lines[0][0].address = memory->lines[1][0].address = MEMORY_GRAIN;
}

void memory_untouch(struct memory *memory, uint64_t address)
{
    *page_state(find_mapping(memory, address), address) = PAGE_ABSENT;
    memory->usage.resident -= MEMORY_GRAIN;
    memory->usage.touched -= MEMORY_GRAIN;
    uncache_page(memory->writable, address);
    memory_uncache_lines(memory);
}

void memory_set_fault_size(struct memory *memory, uint64_t size)
{
    memory->fault_size = size;
}

void memory_make_present(const struct memory *memory, uint64_t address, uint64_t size)
{
    if (!memory->fault_size || !size)
        return;
    uint64_t first = address & ~(memory->fault_size - 1);
    uint64_t last = (address + size - 1) | (memory->fault_size - 1);
    for (size_t index = first_mapping_above(memory, first);
         index < memory->mapping_count && memory->mappings[index].address <= last; index++) {
        const struct mapping *mapping = &memory->mappings[index];
        for (uint64_t page = first > mapping->address ? first : mapping->address;
             page < last && page - mapping->address < mapping->size; page += MEMORY_GRAIN)
            touch(mapping, page);
    }
}

static bool store_would_fault(const struct memory *memory, uint64_t address)
{
    const struct mapping *mapping = memory->fault_size ? find_mapping(memory, address) : NULL;
    return mapping && (mapping->protection & MEMORY_WRITE) && !mapping->backing->file &&
           *page_state(mapping, address) == PAGE_ABSENT;
}

enum reach memory_reach(const struct memory *memory, uint64_t address, uint32_t protection, uint8_t **host)
{
    const struct mapping *mapping = find_mapping(memory, address);
    if (!mapping)
        return NOT_MAPPED;
    // As on the hardware, a page that allows anything can be read.
    uint32_t allowed = mapping->protection ? mapping->protection | MEMORY_READ : 0;
    if ((protection & ~allowed) || (!protection && mapping->backing->read_only))
        return NOT_ALLOWED;
    *host = mapping->host + (address - mapping->address);
    if (mapping->backing->file && !file_reaches(*host))
        return PAST_END_OF_FILE;
    if (protection == MEMORY_WRITE || !protection) {
        if (*page_state(mapping, address) == PAGE_ABSENT && !mapping->backing->file)
            memory_make_present(memory, address, 1);
        touch(mapping, address);
        *page_state(mapping, address) = PAGE_WRITTEN;
    }
    return REACHED;
}

static void cache_page(struct cached_page *cache, uint64_t address, uint8_t *host)
{
    cache[page_cache_slot(address)] = (struct cached_page){page_of(address), host - address % MEMORY_GRAIN};
}

uint32_t memory_changeability(const struct memory *memory, uint64_t address)
{
    const struct mapping *mapping = find_mapping(memory, address);
    if (!mapping)
        return 0;
    return (mapping->protection & MEMORY_WRITE ? CHANGED_BY_STORES : 0) |
           (mapping->backing->shared || mapping->backing->writable_file ? CHANGED_UNSEEN : 0);
}

enum reach memory_reach_to_fetch(struct memory *memory, uint64_t address, uint8_t **host)
{
    const struct cached_page *page = &memory->executable[page_cache_slot(address)];
    if (page_cache_hit(page, address, 1)) {
        *host = page->host + address % MEMORY_GRAIN;
        return REACHED;
    }
    enum reach reach = memory_reach(memory, address, MEMORY_EXECUTE, host);
    if (reach == REACHED)
        cache_page(memory->executable, address, *host);
    return reach;
}

enum reach memory_reach_to_load(struct memory *memory, uint64_t address, uint8_t **host)
{
    enum reach reach = memory_reach(memory, address, MEMORY_READ, host);
    if (reach == REACHED)
        cache_page(memory->readable, address, *host);
    return reach;
}

enum reach memory_reach_to_store(struct memory *memory, uint64_t address, size_t size, uint8_t **host)
{
    if (store_would_fault(memory, address))
        return NOT_PRESENT;
    enum reach reach = memory_reach(memory, address, MEMORY_WRITE, host);
    if (reach != REACHED)
        return reach;
    if (!memory_overwrite_code(memory, address, size))
        cache_page(memory->writable, address, *host);
    return REACHED;
}

int32_t memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part, address += part) {
        const struct cached_page *page = &memory->readable[page_cache_slot(address)];
        uint8_t *host;
        if (page_cache_hit(page, address, 1))
            host = page->host + address % MEMORY_GRAIN;
        else if (memory_reach(memory, address, MEMORY_READ, &host) != REACHED)
            return -EFAULT;
        part = bytes_in_page(address, size - done);
        memcpy((uint8_t *)bytes + done, host, part);
    }
    return 0;
}

static int32_t write_bytes(struct memory *memory, uint64_t address, const uint8_t *bytes, size_t size,
                           uint32_t protection)
{
    for (size_t done = 0, part; done < size; done += part, address += part) {
        uint8_t *host;
        if (memory_reach(memory, address, protection, &host) != REACHED)
            return -EFAULT;
        part = bytes_in_page(address, size - done);
        memory_overwrite_code(memory, address, part);
        memcpy(host, bytes + done, part);
    }
    return 0;
}

int32_t memory_write(struct memory *memory, uint64_t address, const void *bytes, size_t size)
{
    return write_bytes(memory, address, bytes, size, MEMORY_WRITE);
}

int32_t memory_load(struct memory *memory, uint64_t address, const void *bytes, size_t size)
{
    return write_bytes(memory, address, bytes, size, 0);
}

static void forget_pages(struct memory *memory, uint64_t address, uint64_t size)
{
    for (uint64_t page = 0; page < size / MEMORY_GRAIN && page < PAGE_CACHE_ENTRIES; page++) {
        uncache_page(memory->readable, address + page * MEMORY_GRAIN);
        uncache_page(memory->writable, address + page * MEMORY_GRAIN);
        uncache_page(memory->executable, address + page * MEMORY_GRAIN);
    }
    memory_uncache_lines(memory);
}

void memory_uncache_pages(struct memory *memory)
{
    forget_pages(memory, 0, UINT64_MAX);
}

static void insert_mapping(struct memory *memory, size_t index, struct mapping mapping)
{
    memory->mappings = insert_element(memory->mappings, &memory->mapping_count, index, sizeof(mapping));
    memory->mappings[index] = mapping;
    mapping.backing->users++;
    extent_retain(mapping.extent);
}

size_t mappings_split_at(struct memory *memory, uint64_t address)
{
    size_t index = first_mapping_above(memory, address);
    if (index == memory->mapping_count || memory->mappings[index].address >= address)
        return index;
    struct mapping upper = memory->mappings[index];
    uint64_t lower_size = address - upper.address;
    memory->mappings[index].size = lower_size;
    upper.address += lower_size;
    upper.host += lower_size;
    upper.size -= lower_size;
    insert_mapping(memory, index + 1, upper);
    return index + 1;
}

static bool is_page_range(uint64_t address, uint64_t size)
{
    return (address | size) % MEMORY_GRAIN == 0 && address + size > address;
}

static void release_mapping(const struct mapping *mapping)
{
    struct memory_usage *usage = mapping->backing->usage;
    const uint8_t *states = page_state(mapping, mapping->address);
    for (size_t page = 0; usage && page < mapping->size / MEMORY_GRAIN; page++)
        if (states[page] != PAGE_ABSENT)
            usage->resident -= MEMORY_GRAIN;
    munmap(mapping->host, mapping->size);
    extent_release(mapping->extent);
    if (--mapping->backing->users == 0)
        free(mapping->backing);
}

int32_t memory_unmap(struct memory *memory, uint64_t address, uint64_t size)
{
    if (!is_page_range(address, size))
        return -EINVAL;
    forget_pages(memory, address, size);
    memory_drop_code(memory, address, size);
    size_t first = mappings_split_at(memory, address);
    size_t end = mappings_split_at(memory, address + size);
    if (first == end)
        return 0;
    memory->usage = memory_usage(memory);
    for (size_t index = first; index < end; index++)
        release_mapping(&memory->mappings[index]);
    memmove(&memory->mappings[first], &memory->mappings[end],
            (memory->mapping_count - end) * sizeof(struct mapping));
    memory->mapping_count -= end - first;
    return 0;
}

int32_t mappings_adopt(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection,
                       const struct backing *kind)
{
    if (kind->host == MAP_FAILED)
        return -errno;
    struct backing *backing = calloc(1, sizeof(*backing) + size / MEMORY_GRAIN);
    if (!backing) {
        munmap(kind->host, size);
        return -ENOMEM;
    }
    memcpy(backing, kind, offsetof(struct backing, page_states));
    backing->usage = kind->file || kind->shared ? NULL : &memory->usage;
    memory_unmap(memory, address, size);
    insert_mapping(memory, first_mapping_above(memory, address),
                   (struct mapping){address, size, protection, kind->host, backing, NULL});
    return 0;
}

int32_t memory_map(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection,
                   const struct memory_source *source)
{
    if (!is_page_range(address, size))
        return -EINVAL;
    struct backing kind = {.shared = source && source->shared, .file = source && source->file >= 0};
    int32_t flags =
        MAP_NORESERVE | (kind.shared ? MAP_SHARED : MAP_PRIVATE) | (kind.file ? 0 : MAP_ANONYMOUS);
    int32_t file = kind.file ? source->file : -1;
    off_t offset = kind.file ? (off_t)source->offset : 0;
    kind.writable_file = kind.file && (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR;
    kind.host = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, offset);
    if (kind.host == MAP_FAILED && kind.shared && !(protection & MEMORY_WRITE)) {
        kind.host = mmap(NULL, size, PROT_READ, flags, file, offset);
        kind.read_only = true;
    }
    return mappings_adopt(memory, address, size, protection, &kind);
}

int32_t memory_protect(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection)
{
    if (!is_page_range(address, size))
        return -EINVAL;
    for (uint64_t next = address; next < address + size;) {
        const struct mapping *mapping = find_mapping(memory, next);
        if (!mapping)
            return -ENOMEM;
        if (mapping->backing->read_only && (protection & MEMORY_WRITE))
            return -EACCES;
        next = mapping->address + mapping->size;
    }
    forget_pages(memory, address, size);
    memory_drop_code(memory, address, size);
    size_t first = mappings_split_at(memory, address);
    size_t end = mappings_split_at(memory, address + size);
    for (size_t index = first; index < end; index++)
        memory->mappings[index].protection = protection;
    return 0;
}

void memory_open(struct memory *memory, void (*code_changed)(struct memory *memory, struct code_page *page))
{
    memory->code_changed = code_changed;
    forget_pages(memory, 0, MEMORY_GRAIN);
}

void memory_release(struct memory *memory)
{
    for (size_t index = 0; index < memory->mapping_count; index++)
        release_mapping(&memory->mappings[index]);
    for (size_t index = 0; index < memory->code_page_count; index++)
        free(memory->code_pages[index].fetched);
    page_store_release(memory->store);
    free(memory->mappings);
    free(memory->code_pages);
}
