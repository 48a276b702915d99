// The executor's side of guest memory: quick page look-ups, and which bytes have been run as code.
#pragma once

#include "isa/memory.h"

enum {
    PAGE_CACHE_ENTRIES = 16384,
    LINE_CACHE_ENTRIES = 512,
};

struct cached_page {
    uint64_t address; // of the guest page; in an empty entry, of one that belongs in another slot
    uint8_t *host;
};

struct code_page {
    uint64_t address;
    uint8_t *fetched; // a bit for each byte
    uint8_t *copy;    // of those bytes, if they can be CHANGED_UNSEEN
    bool reachable;   // when the copy was begun: the end of a file can move
};

struct memory {
    struct cached_page readable[PAGE_CACHE_ENTRIES];
    struct cached_page writable[PAGE_CACHE_ENTRIES]; // never holds a page of code
    // The same two by line, for a skip that logs lines. They hold only lines that the log's filter has.
    struct cached_page lines[2][LINE_CACHE_ENTRIES];
    struct cached_page executable[PAGE_CACHE_ENTRIES];
    struct mapping *mappings; // in order of address
    size_t mapping_count;
    struct code_page *code_pages; // in order of address
    size_t code_page_count;
    bool caches_lines;    // or else `lines` is empty
    bool has_copied_code; // in some page, now or earlier
    uint64_t fault_size;
    struct memory_usage usage;
    struct page_store *store; // or NULL
    void (*code_changed)(struct memory *memory, struct code_page *page);
};

enum reach {
    REACHED,
    NOT_MAPPED,
    NOT_ALLOWED,
    PAST_END_OF_FILE,
    NOT_PRESENT, // only for the guest's own stores
};

static inline uint64_t page_of(uint64_t address)
{
    return address & ~(uint64_t)(MEMORY_GRAIN - 1);
}

static inline size_t bytes_in_page(uint64_t address, size_t size)
{
    size_t room = MEMORY_GRAIN - address % MEMORY_GRAIN;
    return size < room ? size : room;
}

static inline size_t page_cache_slot(uint64_t address)
{
    return address / MEMORY_GRAIN % PAGE_CACHE_ENTRIES;
}

// An access that crosses into the next page never hits.
static inline bool page_cache_hit(const struct cached_page *page, uint64_t address, size_t size)
{
    return address - page->address <= MEMORY_GRAIN - size;
}

// Most entries are empty already, and take no memory until they are written.
static inline void uncache_page(struct cached_page *cache, uint64_t address)
{
    size_t slot = page_cache_slot(address);
    uint64_t none = slot ? 0 : MEMORY_GRAIN;
    if (cache[slot].address != none)
        cache[slot].address = none;
}

// `memory` comes as zeroes.
void memory_open(struct memory *memory, void (*code_changed)(struct memory *memory, struct code_page *page));
void memory_release(struct memory *memory);

void memory_uncache_lines(struct memory *memory);

// Finds the host byte behind `address`. `protection` is one of MEMORY_*, or 0 to ignore the protection.
enum reach memory_reach(const struct memory *memory, uint64_t address, uint32_t protection, uint8_t **host);

// As memory_reach, for a fetch, load or store that stays in one page, and caches the page for the next one.
enum reach memory_reach_to_fetch(struct memory *memory, uint64_t address, uint8_t **host);
enum reach memory_reach_to_load(struct memory *memory, uint64_t address, uint8_t **host);
enum reach memory_reach_to_store(struct memory *memory, uint64_t address, size_t size, uint8_t **host);

// Whether a store to the page would add to the usage, and the way to take that back with the store.
bool memory_is_untouched(const struct memory *memory, uint64_t address);
void memory_untouch(struct memory *memory, uint64_t address);

enum {
    CHANGED_BY_STORES = 1 << 0,
    CHANGED_UNSEEN = 1 << 1, // through another mapping, by another process, or by a write to the file
};

// The ways in which the page's bytes can change.
uint32_t memory_changeability(const struct memory *memory, uint64_t address);

// Makes room for one more element at `index`. Like Unicorn, gives up if even that little cannot be had.
void *insert_element(void *array, size_t *count, size_t index, size_t size);

// code_pages.c

// From now on a change to these bytes, or to their mapping, calls code_changed.
void memory_mark_code(struct memory *memory, uint64_t address, size_t size);

// Calls code_changed for each page of code that holds one of these bytes.
void memory_drop_code(struct memory *memory, uint64_t address, uint64_t size);

// For bytes in one page that are about to be written. Drops the page if they are code. False if it is no page
// of code.
bool memory_overwrite_code(struct memory *memory, uint64_t address, size_t size);

// Drops each page in which some of these bytes are code that has been CHANGED_UNSEEN.
void memory_check_code(struct memory *memory, uint64_t address, size_t size);
