// How guest memory lies in the host's. Only memory.c and memory_copy.c know.
#pragma once

#include "isa/address_space.h"

enum page_state {
    PAGE_ABSENT,  // a store to it may fault
    PAGE_PRESENT, // still as it was mapped, so fork can leave it out
    PAGE_FROZEN,  // still as in the mapping's extent
    PAGE_WRITTEN,
};

// One host mmap. The mappings that are cut from it share this.
struct backing {
    uint8_t *host;
    size_t users;
    struct memory_usage *usage; // the memory's; NULL for a file, whose pages are not counted
    bool shared;
    bool file;
    bool read_only;
    bool writable_file; // even a private mapping shows its changes, in pages that have not been copied
    uint8_t page_states[];
};

struct mapping {
    uint64_t address;
    uint64_t size;
    uint32_t protection;
    uint8_t *host;
    struct backing *backing;
    struct extent *extent; // what it is a private mapping of since a fork, or NULL
};

static inline uint8_t *page_state(const struct mapping *mapping, uint64_t address)
{
    const uint8_t *host = mapping->host + (address - mapping->address);
    return &mapping->backing->page_states[(host - mapping->backing->host) / MEMORY_GRAIN];
}

// Makes `address` a boundary, and returns the index of the first mapping at or above it.
size_t mappings_split_at(struct memory *memory, uint64_t address);

// Takes over the host mapping that `kind` describes.
int32_t mappings_adopt(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection,
                       const struct backing *kind);

// These accept NULL.
void extent_retain(struct extent *extent);
void extent_release(struct extent *extent);
void page_store_release(struct page_store *store);
