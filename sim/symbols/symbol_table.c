#include "sim/symbols/symbol_table.h"

#include "sim/base/error.h"

#include <endian.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION_HIDDEN = 0x8000
};

struct symbol {
    struct function function;
    uint64_t section_end;
    size_t index; // in the file's table
    uint8_t binding;
    bool is_code, is_indirect, is_old_version;
};

struct symbol_table {
    Elf *elf;
    const struct symbols *file;
    struct symbol *all; // by address, and at one address the best name first
    size_t count;
    struct function *functions; // by address, one for each; named when first found
    size_t function_count;
    char *last_name; // it is asked for again at every task switch
    struct name_match last_match;
};

static Elf_Scn *find_section(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

// An ELFv1 function's symbol names its descriptor in .opd, whose first word is the address of the code.
static bool follow_descriptor(const struct symbol_table *table, struct symbol *symbol)
{
    size_t size = 0;
    uint64_t entry = 0;
    const uint8_t *descriptor = symbols_bytes_at(table->file, symbol->function.start, &size);
    if (!descriptor || size < sizeof entry)
        return false;
    memcpy(&entry, descriptor, sizeof entry);
    symbol->function.start =
        elf_getident(table->elf, NULL)[EI_DATA] == ELFDATA2MSB ? be64toh(entry) : le64toh(entry);
    symbol->is_code = true;
    if (!symbols_bytes_at(table->file, symbol->function.start, &size))
        return false;
    symbol->section_end = symbol->function.start + size;
    return true;
}

// False for an entry that names no address.
static bool read_symbol(const struct symbol_table *table, const GElf_Sym *entry, size_t names,
                        struct symbol *symbol)
{
    uint8_t type = GELF_ST_TYPE(entry->st_info);
    const char *name = elf_strptr(table->elf, names, entry->st_name);
    GElf_Shdr section;
    if (!name || !name[0] || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
        type == STT_SECTION || type == STT_TLS ||
        !gelf_getshdr(elf_getscn(table->elf, entry->st_shndx), &section))
        return false;
    *symbol = (struct symbol){
        .function = {NULL, name, entry->st_value, entry->st_size},
        .section_end = section.sh_addr + section.sh_size,
        .binding = GELF_ST_BIND(entry->st_info),
        .is_indirect = type == STT_GNU_IFUNC,
    };
    bool is_hidden_label = type == STT_NOTYPE && GELF_ST_VISIBILITY(entry->st_other) == STV_HIDDEN;
    symbol->is_code =
        (section.sh_flags & SHF_EXECINSTR) && !is_hidden_label && entry->st_value < symbol->section_end;
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    return is_function && !(section.sh_flags & SHF_EXECINSTR) ? follow_descriptor(table, symbol) : true;
}

static int32_t order(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

// Among aliases perf prefers, in this order: a size, not weak, global, fewer leading underscores, a longer
// name, an earlier entry.
static int compare_symbols(const void *left_symbol, const void *right_symbol)
{
    const struct symbol *left = left_symbol;
    const struct symbol *right = right_symbol;
    int32_t result = order(left->function.start, right->function.start);
    if (result)
        return result;
    const int32_t preferences[] = {
        order(!left->function.size, !right->function.size),
        order(left->binding == STB_WEAK, right->binding == STB_WEAK),
        order(left->binding != STB_GLOBAL, right->binding != STB_GLOBAL),
        order(strspn(left->function.symbol, "_"), strspn(right->function.symbol, "_")),
        order(strlen(right->function.symbol), strlen(left->function.symbol)),
        order(left->index, right->index),
    };
    for (size_t i = 0; !result && i < sizeof preferences / sizeof preferences[0]; i++)
        result = preferences[i];
    return result;
}

static void read_symbols(struct symbol_table *table)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(table->elf, SHT_SYMTAB, &header);
    if (!section)
        section = find_section(table->elf, SHT_DYNSYM, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr versions_header;
    Elf_Scn *versions_section = data && header.sh_type == SHT_DYNSYM
                                    ? find_section(table->elf, SHT_GNU_versym, &versions_header)
                                    : NULL;
    Elf_Data *versions = versions_section ? elf_getdata(versions_section, NULL) : NULL;
    size_t entries = data ? data->d_size / sizeof(Elf64_Sym) : 0;
    table->all = allocate(entries + 1, sizeof *table->all);
    for (size_t i = 0; i < entries; i++) {
        GElf_Sym entry;
        struct symbol *symbol = &table->all[table->count];
        if (gelf_getsym(data, (int)i, &entry) && read_symbol(table, &entry, header.sh_link, symbol)) {
            GElf_Versym version = 0;
            symbol->is_old_version = gelf_getversym(versions, (int)i, &version) && version & VERSION_HIDDEN;
            symbol->index = i;
            table->count++;
        }
    }
    qsort(table->all, table->count, sizeof *table->all, compare_symbols);
}

// A label inside a function that has a size does not split it. Any other reaches to the next symbol.
static void list_functions(struct symbol_table *table)
{
    table->functions = allocate(table->count + 1, sizeof *table->functions);
    struct function *last = NULL;
    bool last_is_label = false;
    for (const struct symbol *symbol = table->all; symbol < table->all + table->count; symbol++) {
        uint64_t start = symbol->function.start;
        bool is_label = !symbol->function.size;
        bool inside_last = last && start - last->start < last->size;
        if (!symbol->is_code || (last && last->start == start) || (inside_last && is_label && !last_is_label))
            continue;
        if (inside_last && last_is_label)
            last->size = start - last->start;
        last = &table->functions[table->function_count++];
        *last = symbol->function;
        last_is_label = is_label;
        if (is_label)
            last->size = symbol->section_end - start;
    }
}

bool has_full_symbol_table(Elf *elf)
{
    GElf_Shdr header;
    return find_section(elf, SHT_SYMTAB, &header);
}

struct symbol_table *symbol_table_read(Elf *elf, const struct symbols *file)
{
    struct symbol_table *table = allocate(1, sizeof *table);
    table->elf = elf;
    table->file = file;
    read_symbols(table);
    list_functions(table);
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->function_count; i++)
        free((char *)table->functions[i].name);
    free(table->all);
    free(table->functions);
    free(table->last_name);
    free(table);
}

const struct function *symbol_table_function_at(struct symbol_table *table, uint64_t address)
{
    size_t low = 0;
    size_t high = table->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct function *function = low ? &table->functions[low - 1] : NULL;
    if (!function || address - function->start >= function->size)
        return NULL;
    if (!function->name)
        function->name = symbol_display_name(function->symbol);
    return function;
}

// A global symbol wins over local ones of the same name.
static struct name_match find_exactly(const struct symbol_table *table, const char *name)
{
    struct name_match match = {0};
    for (const struct symbol *symbol = table->all; symbol < table->all + table->count; symbol++) {
        enum name_fit fit = symbol_fits_exactly(symbol->function.symbol, name);
        if (fit && symbol->is_old_version)
            fit = NAME_OF_OLD_VERSION;
        if (fit > match.fit || (fit && fit == match.fit && symbol->binding == STB_GLOBAL))
            match = (struct name_match){
                fit, symbol->function.start,   symbol->is_indirect, symbol->binding == STB_LOCAL,
                1,   {symbol->function.symbol}};
    }
    return match;
}

static struct name_match find_demangled(const struct symbol_table *table, const char *name)
{
    struct name_match match = {0};
    for (const struct symbol *symbol = table->all; symbol < table->all + table->count; symbol++) {
        enum name_fit fit =
            symbol->is_code ? symbol_fits_demangled(symbol->function.symbol, name) : NAME_DIFFERS;
        if (fit > match.fit)
            match = (struct name_match){.fit = fit};
        bool is_alias = match.count && match.address == symbol->function.start;
        if (!fit || fit < match.fit || is_alias)
            continue;
        if (match.count < LISTED_MATCHES)
            match.symbols[match.count] = symbol->function.symbol;
        match.count++;
        match.address = symbol->function.start;
        match.is_indirect = symbol->is_indirect;
        match.is_local = symbol->binding == STB_LOCAL;
    }
    return match;
}

const struct name_match *symbol_table_find(struct symbol_table *table, const char *name)
{
    if (table->last_name && strcmp(table->last_name, name) == 0)
        return &table->last_match;
    free(table->last_name);
    table->last_name = format_text("%s", name);
    table->last_match = find_exactly(table, name);
    if (!table->last_match.fit)
        table->last_match = find_demangled(table, name);
    return &table->last_match;
}

void symbol_table_offer(const struct symbol_table *table, struct nearest *nearest)
{
    for (const struct symbol *symbol = table->all; symbol < table->all + table->count; symbol++)
        if (symbol->is_code)
            symbol_offer(nearest, symbol->function.symbol);
}
