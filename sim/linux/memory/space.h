// An address space: the executor that holds its memory, and Linux's view of what is mapped in it.
#pragma once

#include "sim/linux/system.h"
#include "sim/linux/vdso/layout.h"

#define LOWEST_ADDRESS UINT64_C(0x10000)
#define MAPPINGS_TOP VVAR_ADDRESS
#define STACK_TOP UINT64_C(0x7ffffffff000)

struct mapping {
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint32_t protection;
    bool shared;
    bool dropped_by_fork;   // MADV_DONTFORK
    bool wiped_by_fork;     // MADV_WIPEONFORK
    const char *label;      // such as "[heap]", or NULL
    struct open_file *file; // NULL for private zeroes
};

struct address_space {
    struct linux_system *system;
    uint32_t references;
    uint64_t page_size;
    struct executor *executor;
    struct memory *memory;
    struct mapping *mappings; // by address
    size_t mapping_count;
    uint64_t mapped_bytes;
    uint64_t peak_mapped_bytes;
    uint64_t stack_start;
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

static inline uint64_t round_down(uint64_t value, uint64_t unit)
{
    return value / unit * unit;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return round_down(saturating_sum(value, unit - 1), unit);
}

static inline uint64_t page_down(const struct address_space *space, uint64_t address)
{
    return round_down(address, space->page_size);
}

static inline uint64_t page_up(const struct address_space *space, uint64_t address)
{
    return round_up(address, space->page_size);
}

static inline bool is_user_range(uint64_t address, uint64_t size)
{
    return saturating_sum(address, size) <= STACK_TOP;
}

// These give NULL if the limits leave no room.
struct address_space *space_create(struct linux_system *system, uint64_t page_size);
struct address_space *space_copy(const struct address_space *parent);
void space_release(struct address_space *space);

const struct mapping *space_find(const struct address_space *space, uint64_t address);
bool space_is_free(const struct address_space *space, uint64_t address, uint64_t size);
bool space_is_mapped(const struct address_space *space, uint64_t address, uint64_t size);

// The highest gap of this size, or 0.
uint64_t space_find_gap(const struct address_space *space, uint64_t size);
uint64_t space_find_gap_below(const struct address_space *space, uint64_t size, uint64_t top);

// Replaces what was there.
int32_t space_map(struct address_space *space, const struct mapping *mapping);
int32_t space_unmap(struct address_space *space, uint64_t address, uint64_t size);
int32_t space_protect(struct address_space *space, uint64_t address, uint64_t size, uint32_t protection);

// Sets or clears dropped_by_fork or wiped_by_fork in a mapped range, as madvise's `advice` says.
int32_t space_advise_fork(struct address_space *space, uint64_t address, uint64_t size, int32_t advice);

// The part of a mapping that lies in a range.
struct mapping mapping_part(const struct mapping *mapping, uint64_t address, uint64_t size);

// Tells the machine about each mapping that touches a range.
void space_announce(const struct task *task, uint64_t address, uint64_t size);

// Call when a file has become shorter, or one that is `padded` longer.
void spaces_recheck_files(const struct linux_system *system);
