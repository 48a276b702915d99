// The functions and names in one ELF symbol table.
#pragma once

#include "sim/symbols/symbols.h"

struct symbol_table;

bool has_full_symbol_table(Elf *elf);

// Reads the full table of `elf`, or else the dynamic one. `file` has the bytes that the symbols describe.
struct symbol_table *symbol_table_read(Elf *elf, const struct symbols *file);
void symbol_table_free(struct symbol_table *table); // accepts NULL

const struct function *symbol_table_function_at(struct symbol_table *table, uint64_t address);
const struct name_match *symbol_table_find(struct symbol_table *table, const char *name);
void symbol_table_offer(const struct symbol_table *table, struct nearest *nearest);
