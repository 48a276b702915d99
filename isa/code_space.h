// Where translated blocks are kept, with the instructions and basic blocks that they point to, and how one
// block finds the next.
#pragma once

#include "isa/host/assembler.h"

#include <sys/queue.h>

enum {
    SEGMENT_SIZE = 8 << 20,
    SEGMENT_COUNT = 100,
    CODE_DATA_ALIGNMENT = 16,
    MAX_DIRECT_JUMPS = 2,
    BUCKET_COUNT = 1 << 19,
    JUMP_CACHE_ENTRIES = 1 << 14,
    JUMP_CACHE_GRAIN = 4, // the bytes of guest code that share an entry
};

// A way out of a block to a known address. It leaves translated code until it is linked.
struct jump {
    LIST_ENTRY(jump) siblings; // that are linked to the same block; le_prev is NULL if it is not linked
    uint8_t *code;
    uint64_t address;
    uint8_t *branch; // the end of a conditional branch to `code`, which can be linked too; or NULL
};

enum block_kind {
    BLOCK_PLAIN,
    BLOCK_HOT, // takes the place of the plain one: see host/hot_ops.h
    BLOCK_HOT_LOGGING,
    BLOCK_STEPWISE, // a second translation, with a hook before every instruction
};

struct block {
    uint64_t address;
    struct block *next_in_bucket;
    const uint8_t *code;
    uint16_t size; // in the guest
    uint8_t kind;
    uint8_t heat; // how many batches of a skip that it does not suit have started here
    bool dropped;
    uint8_t jump_count;
    struct block *next_in_segment;
    LIST_HEAD(, jump) entries;
    struct jump jumps[MAX_DIRECT_JUMPS];
};

struct cached_jump {
    uint64_t address;
    const uint8_t *code;
};

struct segment {
    struct block *blocks;
    uint32_t block_count;
    uint32_t dropped_count;
};

// Hands out a piece of the current segment in ascending order, which suits the host's prefetcher.
struct arena {
    uint8_t *next, *end;
};

struct code_space {
    uint8_t *start;                    // the thunks, and then the segments
    const uint8_t *epilogue;           // leaves translated code, which returns eax
    const uint8_t *epilogue_with_zero; // the same, but it returns 0
    // In a segment, host code grows up from the start and the arenas' pieces grow down from the end.
    uint8_t *code;
    uint8_t *data;
    struct arena basic_blocks, instructions, blocks;
    uint32_t current;
    uint32_t used;
    uint32_t limit; // at most SEGMENT_COUNT
    uint32_t seed;
    struct segment segments[SEGMENT_COUNT];
    struct cached_jump jump_cache[JUMP_CACHE_ENTRIES]; // for indirect branches
    struct block *buckets[BUCKET_COUNT];
};

// `start` has room for SEGMENT_COUNT segments and a page.
void code_space_open(struct code_space *space, uint8_t *start, const uint8_t *epilogue,
                     const uint8_t *epilogue_with_zero);

// Comes before translating a block. True if that took another segment, so that any block may be gone.
bool code_space_make_room(struct code_space *space);

// Gives the place of the next allocation, with room for `size` bytes.
void *reserve_beside_code(struct code_space *space, struct arena *arena, size_t size);

// The result lasts as long as the block that is being translated.
void *allocate_beside_code(struct code_space *space, struct arena *arena, size_t size);

// The block's host code ends at `end`.
void add_block(struct code_space *space, struct block *block, const uint8_t *end);
struct block *find_block(const struct code_space *space, uint64_t address, bool stepwise);

void drop_block(struct code_space *space, struct block *block);

// Drops the blocks that have a byte in this page. The one that is running may be among them.
void drop_blocks(struct code_space *space, uint64_t page);

// Translated code returns the jump's offset from the start of the space.
void emit_unlinked_jump(struct code *code, const struct code_space *space, struct jump *jump);
void link_jump(struct jump *jump, struct block *target);

static inline struct cached_jump *cached_jump(struct code_space *space, uint64_t address)
{
    return &space->jump_cache[address / JUMP_CACHE_GRAIN % JUMP_CACHE_ENTRIES];
}

void cache_jump(struct code_space *space, const struct block *target);
