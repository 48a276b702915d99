// When its own space is full, every release of Unicorn starts afresh, so a loop over more code than fits is
// translated again on each pass. We cut the space into segments and empty one at a time.
#include "isa/engine.h"

#include <stdlib.h>

enum {
    MARGIN = 256 << 10, // for one block, and its data
    PIECE_SIZE = 32 << 10,
    CODE_ALIGNMENT = 16,
    MOSTLY_DROPPED = 4, // a segment is, if no more than one block in so many is left
    BUCKET_GRAIN = 32,  // neighbours share a bucket, so a page's blocks are quickly found
    MAX_BLOCK_SIZE = MAX_BASIC_BLOCK * MAX_INSTRUCTION_LENGTH,
};

static size_t bucket_of(uint64_t address)
{
    return address / BUCKET_GRAIN % BUCKET_COUNT;
}

static void uncache_jump(struct code_space *space, uint64_t address)
{
    *cached_jump(space, address) = (struct cached_jump){.code = space->epilogue_with_zero};
}

void cache_jump(struct code_space *space, const struct block *target)
{
    *cached_jump(space, target->address) = (struct cached_jump){target->address, target->code};
}

// As long as the jmp that link_jump writes over it.
static void emit_jump_offset(struct code *code, const struct code_space *space, const struct jump *jump)
{
    emit_constant(code, HOST_RAX, (const uint8_t *)jump - space->start);
}

void emit_unlinked_jump(struct code *code, const struct code_space *space, struct jump *jump)
{
    jump->code = code->next;
    emit_jump_offset(code, space, jump);
    emit_branch(code, HOST_JMP, space->epilogue);
}

void link_jump(struct jump *jump, struct block *target)
{
    LIST_INSERT_HEAD(&target->entries, jump, siblings);
    emit_branch(&(struct code){jump->code}, HOST_JMP, target->code);
    if (jump->branch)
        aim_branch(jump->branch, target->code);
}

static void unlink_jump(const struct code_space *space, struct jump *jump)
{
    LIST_REMOVE(jump, siblings);
    jump->siblings.le_prev = NULL;
    emit_jump_offset(&(struct code){jump->code}, space, jump);
    if (jump->branch)
        aim_branch(jump->branch, jump->code);
}

void add_block(struct code_space *space, struct block *block, const uint8_t *end)
{
    struct segment *segment = &space->segments[space->current];
    block->next_in_segment = segment->blocks;
    segment->blocks = block;
    segment->block_count++;
    block->next_in_bucket = space->buckets[bucket_of(block->address)];
    space->buckets[bucket_of(block->address)] = block;
    space->code += (end - space->code + CODE_ALIGNMENT - 1) / CODE_ALIGNMENT * CODE_ALIGNMENT;
}

struct block *find_block(const struct code_space *space, uint64_t address, bool stepwise)
{
    struct block *block = space->buckets[bucket_of(address)];
    while (block && (block->address != address || (block->kind == BLOCK_STEPWISE) != stepwise))
        block = block->next_in_bucket;
    return block;
}

// The block's own links stay as they are, so that a walk can go on from it.
void drop_block(struct code_space *space, struct block *block)
{
    struct block **link = &space->buckets[bucket_of(block->address)];
    while (*link != block)
        link = &(*link)->next_in_bucket;
    *link = block->next_in_bucket;
    while (!LIST_EMPTY(&block->entries))
        unlink_jump(space, LIST_FIRST(&block->entries));
    for (uint32_t index = 0; index < block->jump_count; index++)
        if (block->jumps[index].siblings.le_prev)
            unlink_jump(space, &block->jumps[index]);
    if (cached_jump(space, block->address)->code == block->code)
        uncache_jump(space, block->address);
    block->dropped = true;
    space->segments[(block->code - space->start - THUNKS_SPACE) / SEGMENT_SIZE].dropped_count++;
}

void drop_blocks(struct code_space *space, uint64_t page)
{
    for (int32_t offset = -MAX_BLOCK_SIZE; offset < MEMORY_GRAIN; offset += BUCKET_GRAIN)
        for (struct block *block = space->buckets[bucket_of(page + offset)]; block;
             block = block->next_in_bucket)
            if (page_of(block->address) == page || page_of(block->address + block->size - 1) == page)
                drop_block(space, block);
}

// Taking the oldest would leave nothing of a long loop by the time that it comes round again.
static uint32_t choose_segment(struct code_space *space)
{
    for (uint32_t index = 0; index < space->used; index++) {
        const struct segment *segment = &space->segments[index];
        if (segment->block_count - segment->dropped_count <= segment->block_count / MOSTLY_DROPPED)
            return index;
    }
    if (space->used < space->limit)
        return space->used++;
    return rand_r(&space->seed) % space->used;
}

static void start_segment(struct code_space *space)
{
    space->current = choose_segment(space);
    struct segment *segment = &space->segments[space->current];
    for (struct block *block = segment->blocks; block; block = block->next_in_segment)
        if (!block->dropped)
            drop_block(space, block);
    *segment = (struct segment){0};
    space->code = space->start + THUNKS_SPACE + (size_t)space->current * SEGMENT_SIZE;
    space->data = space->code + SEGMENT_SIZE;
    space->basic_blocks = space->instructions = space->blocks = (struct arena){space->data, space->data};
}

bool code_space_make_room(struct code_space *space)
{
    bool full = space->data - space->code < MARGIN;
    if (full)
        start_segment(space);
    return full;
}

void *reserve_beside_code(struct code_space *space, struct arena *arena, size_t size)
{
    if ((size_t)(arena->end - arena->next) < size) {
        *arena = (struct arena){space->data - PIECE_SIZE, space->data};
        space->data = arena->next;
    }
    return arena->next;
}

void *allocate_beside_code(struct code_space *space, struct arena *arena, size_t size)
{
    void *allocated = reserve_beside_code(space, arena, size);
    arena->next += (size + CODE_DATA_ALIGNMENT - 1) / CODE_DATA_ALIGNMENT * CODE_DATA_ALIGNMENT;
    return allocated;
}

void code_space_open(struct code_space *space, uint8_t *start, const uint8_t *epilogue,
                     const uint8_t *epilogue_with_zero)
{
    space->start = memcpy(start, plain_thunks, THUNKS_SPACE);
    space->epilogue = epilogue;
    space->epilogue_with_zero = epilogue_with_zero;
    space->limit = SEGMENT_COUNT;
    uncache_jump(space, 0); // the one address that an entry of zeroes would match
    start_segment(space);
}
