#include "sim/symbols/unwind_ranges.h"

#include "sim/base/error.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <endian.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

static Elf_Data *find_eh_frame(Elf *elf, uint64_t *address)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".eh_frame") == 0 && header.sh_type != SHT_NOBITS) {
            *address = header.sh_addr;
            return elf_rawdata(section, NULL);
        }
    }
    return NULL;
}

// Both ISAs' compilers write addresses as 32 bits from the place itself, and say so last in the CIE.
static bool has_usual_encoding(const uint8_t *ident, Elf_Data *data, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    if (dwarf_next_cfi(ident, data, true, offset, &offset, &entry) || !dwarf_cfi_cie_p(&entry))
        return false;
    const Dwarf_CIE *cie = &entry.cie;
    return strchr(cie->augmentation, 'R') && cie->augmentation_data_size &&
           cie->augmentation_data[cie->augmentation_data_size - 1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static int64_t word_at(const uint8_t *ident, const uint8_t *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return (int32_t)(ident[EI_DATA] == ELFDATA2MSB ? be32toh(word) : le32toh(word));
}

static int compare_ranges(const void *left, const void *right)
{
    const struct unwind_range *a = left;
    const struct unwind_range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

struct unwind_ranges unwind_ranges_read(Elf *elf)
{
    const ptrdiff_t word = sizeof(uint32_t);
    const uint8_t *ident = (const uint8_t *)elf_getident(elf, NULL);
    uint64_t base = 0;
    Elf_Data *data = find_eh_frame(elf, &base);
    // An entry has four words at least.
    struct unwind_ranges ranges = {allocate(data ? data->d_size / (4 * word) : 0, sizeof *ranges.items), 0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0; data && dwarf_next_cfi(ident, data, true, offset, &offset, &entry) == 0;) {
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 2 * word ||
            !has_usual_encoding(ident, data, entry.fde.CIE_pointer))
            continue;
        uint64_t place = base + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        ranges.items[ranges.count++] =
            (struct unwind_range){place + (uint64_t)word_at(ident, entry.fde.start),
                                  (uint32_t)word_at(ident, entry.fde.start + word)};
    }
    qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_ranges);
    return ranges;
}

static int compare_with_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct unwind_range *range = item;
    return address < range->start ? -1 : address - range->start >= range->size;
}

uint64_t unwind_range_start(const struct unwind_ranges *ranges, uint64_t address)
{
    const struct unwind_range *range =
        bsearch(&address, ranges->items, ranges->count, sizeof *ranges->items, compare_with_range);
    return range ? range->start : 0;
}
