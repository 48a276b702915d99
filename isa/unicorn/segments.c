// The space for translations. When its own is full, every release of Unicorn starts afresh, so a loop over
// more code than fits is translated again on each pass. We cut the space into segments and empty one at a
// time.
//
// In a segment, host code grows up from the start. What it points to grows down from the end.
#include "isa/unicorn/translation.h"

enum {
    MARGIN = 512 << 10, // for the two blocks that may be translated before a hook can leave Unicorn
    MOSTLY_DEAD = 4,    // a segment is, if no more than one block in so many is still valid
};

struct listed_block {
    TranslationBlock *block;
    struct listed_block *next;
};

// Unicorn would file the block under its host address, to find the guest's PC after a fault. We go back to a
// checkpoint instead.
WRAPPER(void, tcg_tb_insert, TCGContext *tcg, TranslationBlock *block)
{
    struct executor *executor = running_executor;
    struct code_space *space = &executor->code_space;
    struct listed_block *listed = allocate_beside_code(space, sizeof(*listed));
    *listed = (struct listed_block){block, space->blocks[space->current]};
    space->blocks[space->current] = listed;
    space->full = space->data - (uint8_t *)tcg->code_gen_ptr < MARGIN;
    if (space->full)
        note_code_change(executor);
}

static bool is_mostly_dead(const struct listed_block *listed)
{
    size_t count = 0;
    size_t valid = 0;
    for (; listed; listed = listed->next, count++)
        valid += !(listed->block->cflags & CF_INVALID);
    return valid <= count / MOSTLY_DEAD;
}

// Taking the oldest would leave nothing of a long loop by the time that it comes round again.
static uint32_t choose_segment(struct code_space *space)
{
    for (uint32_t index = 0; space->pages_dropped && index < space->used; index++)
        if (is_mostly_dead(space->blocks[index]))
            return index;
    space->pages_dropped = false;
    if (space->used < space->limit)
        return space->used++;
    return rand_r(&space->seed) % space->used;
}

void FOR_TARGET(start_segment)(struct executor *executor)
{
    TCGContext *tcg = executor->unicorn->tcg_ctx;
    struct code_space *space = &executor->code_space;
    space->current = choose_segment(space);
    for (const struct listed_block *listed = space->blocks[space->current]; listed; listed = listed->next)
        if (!(listed->block->cflags & CF_INVALID))
            tb_phys_invalidate(tcg, listed->block, -1);
    space->blocks[space->current] = NULL;
    space->full = false;
    uint8_t *start = QEMU_ALIGN_PTR_UP((uint8_t *)tcg->code_gen_buffer, MEMORY_GRAIN) +
                     (size_t)space->current * SEGMENT_SIZE;
    tcg->code_gen_ptr = start;
    space->data = start + SEGMENT_SIZE;
}
