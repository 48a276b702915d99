// A guest address space. Every access from the host is checked. Functions return 0 or a negative errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The same values as PROT_*.
enum {
    MEMORY_READ = 1,
    MEMORY_WRITE = 2,
    MEMORY_EXECUTE = 4
};

// Addresses and sizes of mappings are multiples of this.
enum {
    MEMORY_GRAIN = 4096
};

struct memory;

struct memory_source {
    int32_t file; // a host descriptor, or -1 for zeroes
    uint64_t offset;
    bool shared; // stores reach the file, and the copies that memory_copy makes
};

// Replaces whatever was mapped there. A NULL source means private zeroes, which cost nothing until touched.
int32_t memory_map(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection,
                   const struct memory_source *source);
int32_t memory_unmap(struct memory *memory, uint64_t address, uint64_t size);
int32_t memory_protect(struct memory *memory, uint64_t address, uint64_t size, uint32_t protection);

// From now on the guest's first store to a page of private zeroes stops with STOP_PAGE_FAULT. `size`, that of
// such a page, is a power of two from MEMORY_GRAIN up; 0, as at first, means no faults.
void memory_set_fault_size(struct memory *memory, uint64_t size);

// The pages that hold these bytes will not fault. A write from the host has the same effect.
void memory_make_present(const struct memory *memory, uint64_t address, uint64_t size);

// Gives `child` what fork would. The caller has mapped the parent's private mappings of files in it, from the
// same files, and nothing else.
int32_t memory_copy(struct memory *child, struct memory *parent);

// In bytes, of the private zeroes that have been written or made present.
struct memory_usage {
    uint64_t resident;
    uint64_t peak;
    uint64_t touched; // ever, not counting what came with a fork
};
struct memory_usage memory_usage(const struct memory *memory);

// These obey the protection, and give -EFAULT where the guest would fault.
int32_t memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size);
int32_t memory_write(struct memory *memory, uint64_t address, const void *bytes, size_t size);

// Writes whatever the protection, as a loader does.
int32_t memory_load(struct memory *memory, uint64_t address, const void *bytes, size_t size);

// Has the next access to each page checked afresh. After a file has been shortened, its lost pages then raise
// SIGBUS in the guest and not in the host.
void memory_uncache_pages(struct memory *memory);
