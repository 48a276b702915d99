// An address space: the executor that holds its memory, and Linux's view of what is mapped in it.
#pragma once

#include "sim/linux/system.h"

#define LOWEST_ADDRESS UINT64_C(0x10000)
#define VDSO_ADDRESS (LINUX_SIGNAL_TRAMPOLINE / PAGE_BYTES * PAGE_BYTES)
#define MAPPINGS_TOP VDSO_ADDRESS
#define STACK_TOP UINT64_C(0x7ffffffff000)

struct mapping {
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint32_t protection;
    bool shared;
    const char *label;      // such as "[heap]", or NULL
    struct open_file *file; // NULL for private zeroes
};

struct address_space {
    struct linux_system *system;
    uint32_t references;
    struct executor *executor;
    struct memory *memory;
    struct mapping *mappings; // by address
    size_t mapping_count;
    uint64_t mapped_bytes;
    uint64_t heap_start;
    uint64_t heap_end;
    uint64_t arguments_start;
    uint64_t arguments_end;
    uint64_t environment_end;
    bool has_function_descriptors;
    bool locks_new_mappings;
    uint64_t auxv[AUXV_WORDS];
    size_t auxv_words;
};

static inline uint64_t page_down(uint64_t address)
{
    return address / PAGE_BYTES * PAGE_BYTES;
}

static inline uint64_t page_up(uint64_t address)
{
    return page_down(saturating_sum(address, PAGE_BYTES - 1));
}

static inline bool is_user_range(uint64_t address, uint64_t size)
{
    return saturating_sum(address, size) <= STACK_TOP;
}

// These give NULL if the limits leave no room.
struct address_space *space_create(struct linux_system *system);
struct address_space *space_copy(const struct address_space *parent);
void space_release(struct address_space *space);

const struct mapping *space_find(const struct address_space *space, uint64_t address);
bool space_is_free(const struct address_space *space, uint64_t address, uint64_t size);
bool space_is_mapped(const struct address_space *space, uint64_t address, uint64_t size);

// The highest gap of this size, or 0.
uint64_t space_find_gap(const struct address_space *space, uint64_t size);

// Replaces what was there.
int32_t space_map(struct address_space *space, const struct mapping *mapping);
int32_t space_unmap(struct address_space *space, uint64_t address, uint64_t size);
int32_t space_protect(struct address_space *space, uint64_t address, uint64_t size, uint32_t protection);

// The part of a mapping that lies in a range.
struct mapping mapping_part(const struct mapping *mapping, uint64_t address, uint64_t size);

// Tells the machine about each mapping that touches a range.
void space_announce(const struct task *task, uint64_t address, uint64_t size);

// Call when a file has become shorter.
void spaces_recheck_files(const struct linux_system *system);
