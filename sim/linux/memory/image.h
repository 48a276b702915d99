// Reads and checks an ELF program, and maps it. Failures give a negative errno, and the reason to fail().
#pragma once

#include "sim/linux/memory/space.h"

enum {
    MAX_SEGMENTS = 32
};

struct segment {
    uint64_t address;
    uint64_t memory_size;
    uint64_t offset;
    uint64_t file_size;
    uint32_t protection;
};

// Addresses are as linked; `bias` is what loading adds to them.
struct image {
    enum isa isa;
    bool relocatable;
    bool has_function_descriptors;
    bool executable_stack;
    uint64_t entry;
    uint64_t headers_address;
    uint64_t header_count;
    uint64_t start;
    uint64_t end;
    uint64_t alignment;
    uint64_t page_size; // the largest that it was linked for
    uint64_t bias;
    struct segment segments[MAX_SEGMENTS];
    size_t segment_count;
    char interpreter[PATH_MAX]; // or empty
};

int32_t image_read(int32_t host_descriptor, struct image *image);

// A relocatable image goes at `base`, or with 0 among the other mappings.
int32_t image_map(struct image *image, struct address_space *space, struct open_file *file, uint64_t base);
