#include "sim/symbols/code_map.h"

#include "sim/base/error.h"
#include "sim/base/printable.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_SHIFT = 48,
    MAX_FILES = 0xbfff, // above that are the kernel's addresses
    LONGEST_NAME = CODE_TEXT_SIZE - sizeof "...+0xffffffffffffffff",
};

struct code_file {
    char *path;
    char *name; // without its folder, and safe to print
    struct symbols *symbols;
};

struct code_process {
    int32_t pid;
    struct code_range *ranges; // a later one hides an earlier
    size_t range_count;
};

struct code_map {
    struct code_range last_hit; // first, for code_map_locate()
    enum isa isa;
    struct symbols *kernel;
    struct debug_roots debug_roots;
    struct code_file *files; // file n is at index n - 1
    size_t file_count;
    struct code_process *processes;
    size_t process_count;
    int32_t selected;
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
        free(map->files[index].name);
        symbols_close(map->files[index].symbols);
    }
    for (size_t index = 0; index < map->process_count; index++)
        free(map->processes[index].ranges);
    free((char *)map->debug_roots.sysroot);
    free(map->files);
    free(map->processes);
    free(map);
}

void code_map_set_sysroot(struct code_map *map, const char *sysroot, bool only)
{
    free((char *)map->debug_roots.sysroot);
    map->debug_roots = (struct debug_roots){sysroot ? realpath(sysroot, NULL) : NULL, only};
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

static bool has_bias(const struct code_process *process, uint64_t bias)
{
    for (size_t index = 0; process && index < process->range_count; index++)
        if (process->ranges[index].bias == bias)
            return true;
    return false;
}

// Of the segments that a mapping could be, the right one lies where it was linked, or has moved as far as the
// file's other code. Failing that it is the first, since loaders map segments in order.
static location first_location(const struct code_map *map, int32_t pid, uint64_t number,
                               struct code_range range, uint64_t offset)
{
    const struct symbols *symbols = map->files[number - 1].symbols;
    location base = number << FILE_SHIFT;
    uint64_t first = offset;
    uint64_t linked = 0;
    for (size_t choice = 0;
         symbols && symbols_address_of_mapping(symbols, offset, range.size, choice, &linked); choice++) {
        if (linked == range.address || has_bias(find_process(map, pid), base + linked - range.address))
            return base + linked;
        if (!choice)
            first = linked;
    }
    return base + first;
}

static uint64_t add_file(struct code_map *map, const char *path)
{
    struct symbols *symbols = symbols_open(path);
    if (symbols)
        symbols_set_debug_roots(symbols, &map->debug_roots);
    map->files = reallocate(map->files, map->file_count + 1, sizeof *map->files);
    map->files[map->file_count] =
        (struct code_file){format_text("%s", path), printable(basename(path), ""), symbols};
    return ++map->file_count;
}

void code_map_add(struct code_map *map, int32_t pid, uint64_t address, uint64_t size, uint64_t offset,
                  const char *path)
{
    struct code_range range = {address, size, 0};
    uint64_t number = path ? file_number(map, path) : 0;
    if (path && !number && map->file_count < MAX_FILES)
        number = add_file(map, path);
    if (number)
        range.bias = first_location(map, pid, number, range, offset) - address;
    add_range(map, pid, range);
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

location code_map_search(struct code_map *map, uint64_t address)
{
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

// It has private copies of read(), strlen() and the like, and runs them before the C library is mapped.
static bool is_dynamic_loader(const struct code_file *file)
{
    return strncmp(file->name, "ld-", strlen("ld-")) == 0 ||
           strncmp(file->name, "ld64.", strlen("ld64.")) == 0;
}

// The first file wins, so the program before its libraries, unless the name fits it only without a scope.
// The address is the process's.
static struct name_match best_match(const struct code_map *map, const char *name)
{
    const struct code_process *process = find_process(map, map->selected);
    struct name_match best = {0};
    for (size_t index = 0; process && index < process->range_count && best.fit <= NAME_UNQUALIFIED; index++) {
        const struct code_range *range = &process->ranges[index];
        location start = range->address + range->bias;
        const struct code_file *file = file_of(map, start);
        if (!file || !file->symbols)
            continue;
        struct name_match match = symbols_find(file->symbols, name);
        if (match.is_local && file != map->files && is_dynamic_loader(file))
            continue;
        match.address += (start >> FILE_SHIFT << FILE_SHIFT) - range->bias;
        if (match.fit > best.fit && match.address - range->address < range->size)
            best = match;
    }
    return best;
}

bool code_map_find_name(const struct code_map *map, const char *name, uint64_t *address)
{
    struct name_match match = best_match(map, name);
    *address = match.address;
    return match.count == 1 && !match.is_indirect;
}

static int32_t refuse_ambiguous(const struct name_match *match)
{
    fail("%zu functions have that name; choose one by its full name or its symbol", match->count);
    for (size_t index = 0; index < match->count && index < LISTED_MATCHES; index++) {
        char *name = symbol_display_name(match->symbols[index]);
        char *symbol = printable(match->symbols[index], "");
        fail("%s%s %s is %s", failure(), index ? ";" : ":", name, symbol);
        free(name);
        free(symbol);
    }
    return -1;
}

int32_t code_map_refuse_name(const struct code_map *map, const char *name)
{
    struct name_match match = best_match(map, name);
    if (match.count > 1)
        return refuse_ambiguous(&match);
    if (match.count && match.is_indirect)
        return fail(
            "that is an indirect function, whose symbol is only the code that picks an implementation; "
            "name the implementation, or a caller");
    struct nearest nearest = {.word = name};
    for (size_t index = 0; index < map->file_count; index++)
        if (map->files[index].symbols)
            symbols_offer(map->files[index].symbols, &nearest);
    fail("neither the program nor its libraries have code of that name");
    if (nearest.best && strcmp(nearest.best, name) != 0) {
        char *suggestion = printable(nearest.best, "");
        fail("%s; did you mean %s?", failure(), suggestion);
        free(suggestion);
    }
    free((char *)nearest.best);
    return -1;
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
        place =
            (struct code_place){file->name, where & ((UINT64_C(1) << FILE_SHIFT) - 1), file->symbols, NULL};
    else if (map->kernel && symbols_bytes_at(map->kernel, where, &size))
        place = (struct code_place){"[kernel]", where, map->kernel, NULL};
    if (place.symbols)
        place.function = symbols_function_at(place.symbols, place.address);
    return place;
}

location code_map_function(const struct code_map *map, location where)
{
    struct code_place place = code_map_place(map, where);
    if (place.function)
        return where - place.address + place.function->start;
    return where - place.address +
           (place.symbols ? symbols_nameless_function_at(place.symbols, place.address) : 0);
}

void code_map_name(const struct code_map *map, location where, char text[CODE_TEXT_SIZE])
{
    struct code_place place = code_map_place(map, where);
    if (!place.function && !file_of(map, where)) {
        snprintf(text, CODE_TEXT_SIZE, "0x%" PRIx64, place.address);
        return;
    }
    const char *name = place.function ? place.function->name : place.file;
    size_t length = whole_characters(name, LONGEST_NAME);
    snprintf(text, CODE_TEXT_SIZE, "%.*s%s+0x%" PRIx64, (int)length, name, name[length] ? "..." : "",
             place.address - (place.function ? place.function->start : 0));
}

uint32_t code_map_disassemble(const struct code_map *map, location where, char text[CODE_TEXT_SIZE])
{
    struct code_place place = code_map_place(map, where);
    size_t size = 0;
    const uint8_t *bytes = place.symbols ? symbols_bytes_at(place.symbols, place.address, &size) : NULL;
    // POWER's guest kernel is little-endian whatever the program is.
    enum isa isa = place.symbols == map->kernel && map->isa == ISA_POWER_BIG ? ISA_POWER_LITTLE : map->isa;
    uint32_t length = bytes ? disassemble(isa, place.address, bytes, size, text, CODE_TEXT_SIZE) : 0;
    if (!length)
        text[0] = '\0';
    return length;
}
