#include "sim/symbols/code_map.h"

#include "sim/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_SHIFT = 48,
    MAX_FILES = 0xbfff, // above that are the kernel's addresses
    PROBE_STEP = 16,
};

struct code_file {
    char *path;
    struct symbols *symbols;
};

struct code_range {
    uint64_t address, size;
    uint64_t bias; // address + bias = location
};

struct code_process {
    int32_t pid;
    struct code_range *ranges; // a later one hides an earlier
    size_t range_count;
};

struct code_map {
    enum isa isa;
    struct symbols *kernel;
    struct code_file *files; // file n is at index n - 1
    size_t file_count;
    struct code_process *processes;
    size_t process_count;
    int32_t selected;
    struct code_range last_hit;
};

struct code_map *code_map_create(enum isa isa, struct symbols *kernel)
{
    struct code_map *map = allocate(1, sizeof *map);
    map->isa = isa;
    map->kernel = kernel;
    return map;
}

void code_map_destroy(struct code_map *map)
{
    if (!map)
        return;
    for (size_t index = 0; index < map->file_count; index++) {
        free(map->files[index].path);
        symbols_close(map->files[index].symbols);
    }
    for (size_t index = 0; index < map->process_count; index++)
        free(map->processes[index].ranges);
    free(map->files);
    free(map->processes);
    free(map);
}

static struct code_process *find_process(const struct code_map *map, int32_t pid)
{
    for (size_t index = 0; index < map->process_count; index++)
        if (map->processes[index].pid == pid)
            return &map->processes[index];
    return NULL;
}

static void add_range(struct code_map *map, int32_t pid, struct code_range range)
{
    struct code_process *process = find_process(map, pid);
    if (!process) {
        map->processes = reallocate(map->processes, map->process_count + 1, sizeof *process);
        process = &map->processes[map->process_count++];
        *process = (struct code_process){.pid = pid};
    }
    size_t kept = 0;
    for (size_t index = 0; index < process->range_count; index++) {
        struct code_range old = process->ranges[index];
        if (old.address < range.address || old.address + old.size > range.address + range.size)
            process->ranges[kept++] = old;
    }
    process->ranges = reallocate(process->ranges, kept + 1, sizeof range);
    process->ranges[kept] = range;
    process->range_count = kept + 1;
    map->last_hit.size = 0;
}

void code_map_clear(struct code_map *map, int32_t pid)
{
    struct code_process *process = find_process(map, pid);
    if (!process)
        return;
    free(process->ranges);
    *process = map->processes[--map->process_count];
    map->last_hit.size = 0;
}

void code_map_fork(struct code_map *map, int32_t parent, int32_t child)
{
    code_map_clear(map, child);
    const struct code_process *process = NULL;
    for (size_t index = 0; (process = find_process(map, parent)) && index < process->range_count; index++)
        add_range(map, child, process->ranges[index]);
}

// 0 if there is none.
static uint64_t file_number(const struct code_map *map, const char *path)
{
    for (size_t index = 0; index < map->file_count; index++)
        if (strcmp(map->files[index].path, path) == 0)
            return index + 1;
    return 0;
}

// A mapping is rounded down to a page, so it may begin before its segment does.
static uint64_t linked_address(const struct symbols *symbols, uint64_t offset, uint64_t size)
{
    uint64_t address = 0;
    for (uint64_t skipped = 0; symbols && skipped < size; skipped += PROBE_STEP)
        if (symbols_address_of_offset(symbols, offset + skipped, &address))
            return address - skipped;
    return offset;
}

void code_map_add(struct code_map *map, int32_t pid, uint64_t address, uint64_t size, uint64_t offset,
                  const char *path)
{
    uint64_t number = path ? file_number(map, path) : 0;
    if (path && !number && map->file_count < MAX_FILES) {
        map->files = reallocate(map->files, map->file_count + 1, sizeof *map->files);
        map->files[map->file_count++] = (struct code_file){format_text("%s", path), symbols_open(path)};
        number = map->file_count;
    }
    location start = address;
    if (number)
        start = (number << FILE_SHIFT) + linked_address(map->files[number - 1].symbols, offset, size);
    add_range(map, pid, (struct code_range){address, size, start - address});
}

void code_map_select(struct code_map *map, int32_t pid)
{
    map->selected = pid;
    map->last_hit.size = 0;
}

// The part of a range around `address` that no later range hides.
static struct code_range visible_part(const struct code_process *process, size_t index, uint64_t address)
{
    uint64_t start = process->ranges[index].address;
    uint64_t end = start + process->ranges[index].size;
    for (const struct code_range *later = &process->ranges[index + 1];
         later < process->ranges + process->range_count; later++) {
        if (later->address > address && later->address < end)
            end = later->address;
        if (later->address < address && later->address + later->size > start)
            start = later->address + later->size;
    }
    return (struct code_range){start, end - start, process->ranges[index].bias};
}

location code_map_locate(struct code_map *map, uint64_t address)
{
    if (address - map->last_hit.address < map->last_hit.size)
        return address + map->last_hit.bias;
    const struct code_process *process = find_process(map, map->selected);
    for (size_t index = process ? process->range_count : 0; index-- > 0;) {
        if (address - process->ranges[index].address < process->ranges[index].size) {
            map->last_hit = visible_part(process, index, address);
            return address + map->last_hit.bias;
        }
    }
    return address;
}

static const struct code_file *file_of(const struct code_map *map, location where)
{
    uint64_t index = (where >> FILE_SHIFT) - 1;
    return index < map->file_count ? &map->files[index] : NULL;
}

bool code_map_find_name(const struct code_map *map, const char *name, uint64_t *address)
{
    const struct code_process *process = find_process(map, map->selected);
    for (size_t index = 0; process && index < process->range_count; index++) {
        const struct code_range *range = &process->ranges[index];
        location start = range->address + range->bias;
        const struct code_file *file = file_of(map, start);
        uint64_t linked = 0;
        if (!file || !file->symbols || !symbols_address_of_name(file->symbols, name, &linked))
            continue;
        *address = (start >> FILE_SHIFT << FILE_SHIFT) + linked - range->bias;
        if (*address - range->address < range->size)
            return true;
    }
    return false;
}

size_t code_map_file_count(const struct code_map *map)
{
    return map->file_count;
}

struct symbols *code_map_symbols(const struct code_map *map, const char *path)
{
    uint64_t number = file_number(map, path);
    return number ? map->files[number - 1].symbols : NULL;
}

struct code_place code_map_place(const struct code_map *map, location where)
{
    struct code_place place = {"[unknown]", where, NULL, NULL};
    const struct code_file *file = file_of(map, where);
    size_t size = 0;
    if (file)
        place = (struct code_place){basename(file->path), where & ((UINT64_C(1) << FILE_SHIFT) - 1),
                                    file->symbols, NULL};
    else if (map->kernel && symbols_bytes_at(map->kernel, where, &size))
        place = (struct code_place){"[kernel]", where, map->kernel, NULL};
    if (place.symbols)
        place.function = symbols_function_at(place.symbols, place.address);
    return place;
}

location code_map_function(const struct code_map *map, location where)
{
    struct code_place place = code_map_place(map, where);
    return where - place.address + (place.function ? place.function->start : 0);
}

void code_map_name(const struct code_map *map, location where, char text[CODE_TEXT_SIZE])
{
    struct code_place place = code_map_place(map, where);
    if (place.function)
        snprintf(text, CODE_TEXT_SIZE, "%.130s+0x%" PRIx64, place.function->name,
                 place.address - place.function->start);
    else
        snprintf(text, CODE_TEXT_SIZE, "0x%" PRIx64, place.address);
}

uint32_t code_map_disassemble(const struct code_map *map, location where, char text[CODE_TEXT_SIZE])
{
    struct code_place place = code_map_place(map, where);
    size_t size = 0;
    const uint8_t *bytes = place.symbols ? symbols_bytes_at(place.symbols, place.address, &size) : NULL;
    // The guest kernel is little-endian whatever the program is.
    enum isa isa = place.symbols == map->kernel ? ISA_POWER_LITTLE : map->isa;
    uint32_t length = bytes ? disassemble(isa, place.address, bytes, size, text, CODE_TEXT_SIZE) : 0;
    if (!length)
        text[0] = '\0';
    return length;
}
