// What an ELF file (ppc64le, big-endian ELFv1 or x86-64) says about its addresses, all as linked.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbols;

struct function {
    const char *name;
    uint64_t start, size;
};

// Reads the symbol table, or else the dynamic one. Fails with NULL. Every pointer that the functions below
// give lasts until symbols_close(), which accepts NULL.
struct symbols *symbols_open(const char *path);
void symbols_close(struct symbols *symbols);

// False if no segment loads that offset of the file.
bool symbols_address_of_offset(const struct symbols *symbols, uint64_t offset, uint64_t *address);

// NULL if there is none. One function is always the same pointer. Among aliases the name is perf's choice.
// A label without a size reaches to the next symbol, unless it lies inside a function that has one.
const struct function *symbols_function_at(const struct symbols *symbols, uint64_t address);

// Finds a function, alias, label or variable. For an ELFv1 function this is its code, not its descriptor.
bool symbols_address_of_name(const struct symbols *symbols, const char *name, uint64_t *address);

// The file's bytes from `address` to the end of its segment, and how many they are; or NULL.
const uint8_t *symbols_bytes_at(const struct symbols *symbols, uint64_t address, size_t *size);

// False if there is no line table for the address.
bool symbols_line_at(struct symbols *symbols, uint64_t address, const char **file, int32_t *line);
// After that: the folder that a relative `file` starts from, or NULL.
const char *symbols_build_folder_at(const struct symbols *symbols, uint64_t address);

// NULL, and a size of 0, if the file has none.
const uint8_t *symbols_build_id(const struct symbols *symbols, size_t *size);
