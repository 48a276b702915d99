#include "sim/linux/memory/image.h"

#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ALIGNMENT = 1 << 30,
    LARGEST_PAGE = 64 << 10,
    ELF_V2 = 2
};

static int32_t refuse(const char *reason)
{
    fail("%s", reason);
    return -ENOEXEC;
}

static int32_t refuse_truncated(void)
{
    return refuse("it is truncated or damaged; copy or build it again");
}

static int32_t read_kind(const GElf_Ehdr *header, struct image *image)
{
    bool little = header->e_ident[EI_DATA] == ELFDATA2LSB;
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return refuse("it is a 32-bit program; build it for 64-bit POWER or x86-64");
    if (header->e_machine != EM_PPC64 && !(header->e_machine == EM_X86_64 && little)) {
        fail("it is for another processor (ELF machine %u); build it for 64-bit POWER or x86-64",
             header->e_machine);
        return -ENOEXEC;
    }
    if (header->e_type == ET_REL)
        return refuse("it is an object file; link it into a program first");
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return refuse("it is an ELF file but not a program; name an executable");
    image->isa = ISA_X86_64;
    if (header->e_machine == EM_PPC64) {
        image->isa = little ? ISA_POWER_LITTLE : ISA_POWER_BIG;
        image->has_function_descriptors = !little && (header->e_flags & EF_PPC64_ABI) != ELF_V2;
    }
    image->relocatable = header->e_type == ET_DYN;
    image->entry = header->e_entry;
    image->header_count = header->e_phnum;
    return 0;
}

// A segment must lie as it does in the file, and share a page neither with another nor with address 0.
static bool suits_large_pages(const GElf_Phdr *part, const struct image *image)
{
    uint64_t start = round_down(part->p_vaddr, LARGEST_PAGE);
    return (!part->p_filesz || (part->p_vaddr - part->p_offset) % LARGEST_PAGE == 0) && start >= image->end &&
           (start || image->relocatable);
}

static int32_t add_segment(const GElf_Ehdr *header, const GElf_Phdr *part, struct image *image)
{
    if (image->segment_count == MAX_SEGMENTS)
        return refuse("it has more than 32 loadable segments; link it with fewer");
    if (part->p_filesz > part->p_memsz || !is_user_range(part->p_vaddr, part->p_memsz) ||
        (part->p_filesz && (part->p_vaddr - part->p_offset) % PAGE_BYTES))
        return refuse("a segment has an impossible address or size; build it again");
    image->segments[image->segment_count++] =
        (struct segment){part->p_vaddr, part->p_memsz, part->p_offset, part->p_filesz,
                         (part->p_flags & PF_R ? PROT_READ : 0) | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                             (part->p_flags & PF_X ? PROT_EXEC : 0)};
    if (!suits_large_pages(part, image))
        image->page_size = PAGE_BYTES;
    image->start = smaller(image->start, part->p_vaddr);
    if (part->p_vaddr + part->p_memsz > image->end)
        image->end = part->p_vaddr + part->p_memsz;
    if (part->p_align > image->alignment && part->p_align <= MAX_ALIGNMENT &&
        __builtin_popcountll(part->p_align) == 1)
        image->alignment = part->p_align;
    if (header->e_phoff - part->p_offset < part->p_filesz)
        image->headers_address = part->p_vaddr + header->e_phoff - part->p_offset;
    return 0;
}

static int32_t read_parts(Elf *elf, int32_t file, uint64_t file_size, struct image *image)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return refuse_truncated();
    int32_t result = read_kind(&header, image);
    for (int32_t i = 0; result == 0 && i < header.e_phnum; i++) {
        GElf_Phdr part;
        if (!gelf_getphdr(elf, i, &part) ||
            (part.p_filesz && saturating_sum(part.p_offset, part.p_filesz) > file_size))
            return refuse_truncated();
        if (part.p_type == PT_LOAD && part.p_memsz)
            result = add_segment(&header, &part, image);
        else if (part.p_type == PT_GNU_STACK)
            image->executable_stack = part.p_flags & PF_X;
        else if (part.p_type == PT_INTERP &&
                 (part.p_filesz >= PATH_MAX ||
                  pread(file, image->interpreter, part.p_filesz, (off_t)part.p_offset) < 2))
            return refuse_truncated();
    }
    if (result == 0 && !image->segment_count)
        return refuse_truncated();
    if (result == 0 && !image->entry)
        return refuse("it is a library with no entry point; name a program that uses it");
    return result;
}

int32_t image_read(int32_t host_descriptor, struct image *image)
{
    char magic[SELFMAG];
    struct stat status;
    *image = (struct image){.start = NEVER, .alignment = PAGE_BYTES, .page_size = LARGEST_PAGE};
    if (fstat(host_descriptor, &status) < 0 || pread(host_descriptor, magic, SELFMAG, 0) != SELFMAG ||
        memcmp(magic, ELFMAG, SELFMAG) != 0)
        return refuse("it is not an ELF file; name a Linux program for 64-bit POWER or x86-64");
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(host_descriptor, ELF_C_READ, NULL);
    int32_t result = read_parts(elf, host_descriptor, (uint64_t)status.st_size, image);
    elf_end(elf);
    return result;
}

static int32_t map_segment(const struct segment *segment, struct address_space *space, struct open_file *file,
                           uint64_t bias)
{
    static const uint8_t zeroes[LARGEST_PAGE];
    uint64_t start = page_down(space, segment->address + bias);
    uint64_t file_end = segment->file_size ? segment->address + bias + segment->file_size : start;
    uint64_t end = page_up(space, segment->address + bias + segment->memory_size);
    struct mapping contents = {.address = start,
                               .size = page_up(space, file_end) - start,
                               .offset = page_down(space, segment->offset),
                               .protection = segment->protection,
                               .file = file};
    struct mapping rest = {.address = page_up(space, file_end),
                           .size = end - page_up(space, file_end),
                           .protection = segment->protection};
    int32_t result = contents.size ? space_map(space, &contents) : 0;
    if (result == 0 && segment->memory_size > segment->file_size)
        result = memory_load(space->memory, file_end, zeroes, page_up(space, file_end) - file_end);
    return result == 0 && rest.size ? space_map(space, &rest) : result;
}

int32_t image_map(struct image *image, struct address_space *space, struct open_file *file, uint64_t base)
{
    image->start = page_down(space, image->start);
    image->end = page_up(space, image->end);
    image->alignment = page_up(space, image->alignment);
    if (image->relocatable) {
        if (!base)
            base = space_find_gap(space, image->end - image->start + image->alignment) + image->alignment - 1;
        image->bias = (base - image->start) / image->alignment * image->alignment;
    }
    for (size_t i = 0; i < image->segment_count; i++) {
        int32_t result = map_segment(&image->segments[i], space, file, image->bias);
        if (result < 0) {
            fail("a segment cannot be mapped (%s); a program must lie above page 0 and map at most %d GiB",
                 strerror(-result), (int32_t)(MAX_MAPPED_BYTES >> 30));
            return result;
        }
    }
    return 0;
}
