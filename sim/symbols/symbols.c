#include "sim/symbols/symbols.h"

#include "sim/error.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct symbol {
    struct function function;
    uint64_t section_end;
    size_t index; // in the file's table
    uint8_t binding;
    bool is_code;
};

struct symbols {
    Elf *elf;
    bool big_endian;
    const uint8_t *image;
    size_t image_size;
    GElf_Phdr *segments; // those that are loaded
    size_t segment_count;
    struct symbol *all; // by address, and at one address the best name first
    size_t count;
    struct function *functions; // by address, one for each
    size_t function_count;
    Dwarf *dwarf; // opened when a line is first asked for
    bool tried_dwarf;
};

static void read_segments(struct symbols *symbols)
{
    size_t count = 0;
    if (elf_getphdrnum(symbols->elf, &count))
        return;
    symbols->segments = allocate(count + 1, sizeof *symbols->segments);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(symbols->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
            segment.p_offset <= symbols->image_size &&
            segment.p_filesz <= symbols->image_size - segment.p_offset)
            symbols->segments[symbols->segment_count++] = segment;
    }
}

static Elf_Scn *find_section(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

// An ELFv1 function's symbol names its descriptor in .opd, whose first word is the address of the code.
static bool follow_descriptor(const struct symbols *symbols, struct symbol *symbol)
{
    size_t size = 0;
    uint64_t entry = 0;
    const uint8_t *descriptor = symbols_bytes_at(symbols, symbol->function.start, &size);
    if (!descriptor || size < sizeof entry)
        return false;
    memcpy(&entry, descriptor, sizeof entry);
    symbol->function.start = symbols->big_endian ? be64toh(entry) : le64toh(entry);
    symbol->is_code = true;
    if (!symbols_bytes_at(symbols, symbol->function.start, &size))
        return false;
    symbol->section_end = symbol->function.start + size;
    return true;
}

// False for an entry that names no address.
static bool read_symbol(const struct symbols *symbols, const GElf_Sym *entry, size_t names,
                        struct symbol *symbol)
{
    uint8_t type = GELF_ST_TYPE(entry->st_info);
    const char *name = elf_strptr(symbols->elf, names, entry->st_name);
    GElf_Shdr section;
    if (!name || !name[0] || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
        type == STT_SECTION || type == STT_TLS ||
        !gelf_getshdr(elf_getscn(symbols->elf, entry->st_shndx), &section))
        return false;
    *symbol = (struct symbol){
        .function = {name, entry->st_value, entry->st_size},
        .section_end = section.sh_addr + section.sh_size,
        .binding = GELF_ST_BIND(entry->st_info),
    };
    bool is_hidden_label = type == STT_NOTYPE && GELF_ST_VISIBILITY(entry->st_other) == STV_HIDDEN;
    symbol->is_code =
        (section.sh_flags & SHF_EXECINSTR) && !is_hidden_label && entry->st_value < symbol->section_end;
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    return is_function && !(section.sh_flags & SHF_EXECINSTR) ? follow_descriptor(symbols, symbol) : true;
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
        order(strspn(left->function.name, "_"), strspn(right->function.name, "_")),
        order(strlen(right->function.name), strlen(left->function.name)),
        order(left->index, right->index),
    };
    for (size_t i = 0; !result && i < sizeof preferences / sizeof preferences[0]; i++)
        result = preferences[i];
    return result;
}

static void read_symbols(struct symbols *symbols)
{
    GElf_Shdr header;
    Elf_Scn *table = find_section(symbols->elf, SHT_SYMTAB, &header);
    if (!table)
        table = find_section(symbols->elf, SHT_DYNSYM, &header);
    Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
    size_t entries = data ? data->d_size / sizeof(Elf64_Sym) : 0;
    symbols->all = allocate(entries + 1, sizeof *symbols->all);
    for (size_t i = 0; i < entries; i++) {
        GElf_Sym entry;
        struct symbol *symbol = &symbols->all[symbols->count];
        if (gelf_getsym(data, (int)i, &entry) && read_symbol(symbols, &entry, header.sh_link, symbol)) {
            symbol->index = i;
            symbols->count++;
        }
    }
    qsort(symbols->all, symbols->count, sizeof *symbols->all, compare_symbols);
}

// A label inside a function that has a size does not split it. Any other reaches to the next symbol.
static void list_functions(struct symbols *symbols)
{
    symbols->functions = allocate(symbols->count + 1, sizeof *symbols->functions);
    struct function *last = NULL;
    bool last_is_label = false;
    for (const struct symbol *symbol = symbols->all; symbol < symbols->all + symbols->count; symbol++) {
        uint64_t start = symbol->function.start;
        bool is_label = !symbol->function.size;
        bool inside_last = last && start - last->start < last->size;
        if (!symbol->is_code || (last && last->start == start) || (inside_last && is_label && !last_is_label))
            continue;
        if (inside_last && last_is_label)
            last->size = start - last->start;
        last = &symbols->functions[symbols->function_count++];
        *last = symbol->function;
        last_is_label = is_label;
        if (is_label)
            last->size = symbol->section_end - start;
    }
}

// The descriptor is not kept: a guest may map any number of files.
static Elf *open_elf(const char *path)
{
    int32_t descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail("cannot read symbols from %s: %s", path, strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (!elf || gelf_getclass(elf) != ELFCLASS64 || elf_cntl(elf, ELF_C_FDREAD)) {
        fail("cannot read symbols from %s: it is not a 64-bit ELF file", path);
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

struct symbols *symbols_open(const char *path)
{
    Elf *elf = open_elf(path);
    if (!elf)
        return NULL;
    struct symbols *symbols = allocate(1, sizeof *symbols);
    symbols->elf = elf;
    symbols->big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
    symbols->image = (const uint8_t *)elf_rawfile(elf, &symbols->image_size);
    read_segments(symbols);
    read_symbols(symbols);
    list_functions(symbols);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dwarf_end(symbols->dwarf);
    elf_end(symbols->elf);
    free(symbols->segments);
    free(symbols->all);
    free(symbols->functions);
    free(symbols);
}

bool symbols_address_of_offset(const struct symbols *symbols, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < symbols->segment_count; i++) {
        const GElf_Phdr *segment = &symbols->segments[i];
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

const struct function *symbols_function_at(const struct symbols *symbols, uint64_t address)
{
    size_t low = 0;
    size_t high = symbols->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function *function = low ? &symbols->functions[low - 1] : NULL;
    return function && address - function->start < function->size ? function : NULL;
}

// A global symbol wins over local ones of the same name.
bool symbols_address_of_name(const struct symbols *symbols, const char *name, uint64_t *address)
{
    const struct symbol *found = NULL;
    for (const struct symbol *symbol = symbols->all; symbol < symbols->all + symbols->count; symbol++)
        if (!strcmp(symbol->function.name, name) && (!found || symbol->binding == STB_GLOBAL))
            found = symbol;
    if (found)
        *address = found->function.start;
    return found;
}

const uint8_t *symbols_bytes_at(const struct symbols *symbols, uint64_t address, size_t *size)
{
    for (size_t i = 0; i < symbols->segment_count; i++) {
        const GElf_Phdr *segment = &symbols->segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz) {
            *size = segment->p_filesz - offset;
            return symbols->image + segment->p_offset + offset;
        }
    }
    *size = 0;
    return NULL;
}

// dwarf_addrdie() alone needs .debug_aranges, which clang does not write.
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

bool symbols_line_at(struct symbols *symbols, uint64_t address, const char **file, int32_t *line)
{
    if (!symbols->tried_dwarf)
        symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
    symbols->tried_dwarf = true;
    Dwarf_Die unit;
    if (!symbols->dwarf || !find_unit(symbols->dwarf, address, &unit))
        return false;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    return *file && dwarf_lineno(row, line) == 0;
}

const char *symbols_build_folder_at(const struct symbols *symbols, uint64_t address)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    if (!symbols->dwarf || !find_unit(symbols->dwarf, address, &unit))
        return NULL;
    return dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
}

const uint8_t *symbols_build_id(const struct symbols *symbols, size_t *size)
{
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(symbols->elf, &id);
    *size = length > 0 ? (size_t)length : 0;
    return length > 0 ? id : NULL;
}
