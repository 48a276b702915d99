// Which file's code is at which address in each process.
#pragma once

#include "isa/executor.h"
#include "sim/symbols/symbols.h"

// An instruction, whatever process runs it and wherever its file is mapped: the file's number above the
// address as linked. In the guest kernel and in code without a file it is the address itself.
typedef uint64_t location;

static inline bool location_is_in_kernel(location where)
{
    return where >> 62 == 3;
}

struct code_map;

struct code_range {
    uint64_t address, size;
    uint64_t bias; // address + bias = location
};

// `kernel` stays the caller's, and may be NULL.
struct code_map *code_map_create(enum isa isa, struct symbols *kernel);
void code_map_destroy(struct code_map *map);

// Detached debug files are looked for under this folder too, if it is not NULL; or `only` there, and beside
// their files.
void code_map_set_sysroot(struct code_map *map, const char *sysroot, bool only);

void code_map_clear(struct code_map *map, int32_t pid);
void code_map_fork(struct code_map *map, int32_t parent, int32_t child);
// `path` is NULL for code without a file.
void code_map_add(struct code_map *map, int32_t pid, uint64_t address, uint64_t size, uint64_t offset,
                  const char *path);

// The four after this speak of that process.
void code_map_select(struct code_map *map, int32_t pid);
location code_map_search(struct code_map *map, uint64_t address);
bool code_map_find_name(const struct code_map *map, const char *name, uint64_t *address);
// Fails with the reason why that found nothing, as a sentence about "that name".
int32_t code_map_refuse_name(const struct code_map *map, const char *name);

// As code_map_search(), but quick in the range that was found last.
static inline location code_map_locate(struct code_map *map, uint64_t address)
{
    const struct code_range *last = (const struct code_range *)map;
    return address - last->address < last->size ? address + last->bias : code_map_search(map, address);
}

struct code_place {
    const char *file;                // without its folder; "[kernel]" or "[unknown]"
    uint64_t address;                // as linked
    struct symbols *symbols;         // or NULL
    const struct function *function; // or NULL
};

struct code_place code_map_place(const struct code_map *map, location where);

// Where its function starts. Instructions with neither a symbol nor an unwind table give 0 as their file's
// address, and so count as one.
location code_map_function(const struct code_map *map, location where);

// NULL if the file has never been mapped as code, or is no ELF file.
struct symbols *code_map_symbols(const struct code_map *map, const char *path);

enum {
    CODE_TEXT_SIZE = 160
};

// As "rand+0x1c". Outside any function, as "libc.so.6+0x4a230"; and outside any file, the address alone.
void code_map_name(const struct code_map *map, location where, char text[CODE_TEXT_SIZE]);
// Returns the instruction's length. That is 0, and the text empty, if the bytes are in no file.
uint32_t code_map_disassemble(const struct code_map *map, location where, char text[CODE_TEXT_SIZE]);
