// Finds the translation that an indirect branch, or one to another page, goes to. Every release of Unicorn
// has a cache for this too, but it gives a page 64 slots and compares modes that never change under us.
#include "isa/unicorn/internals.h"

__attribute__((noinline)) static void *fill_slot(struct cached_jump *slot, CPUArchState *cpu)
{
    void *translation = helper_lookup_tb_ptr(cpu);
    if (translation != cpu->uc->tcg_ctx->code_gen_epilogue)
        *slot = (struct cached_jump){cpu->PROGRAM_COUNTER, translation};
    return translation;
}

// After code has changed this may give an old translation, whose first hook then leaves Unicorn.
WRAPPER(void *, helper_lookup_tb_ptr, CPUArchState *cpu)
{
    uint64_t address = cpu->PROGRAM_COUNTER;
    struct cached_jump *slot =
        &running_executor->jumps[(address ^ address / JUMP_CACHE_ENTRIES) % JUMP_CACHE_ENTRIES];
    return slot->address == address && slot->translation ? slot->translation : fill_slot(slot, cpu);
}
