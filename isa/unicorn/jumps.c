// Finds the translation that an indirect branch, or one to another page, goes to. Unicorn 2.0.1 has a cache
// for this too, but it gives a page 64 slots and compares modes that never change under us.
#include "isa/engine.h"

typedef void *lookup_function(void *registers);

__attribute__((noinline)) static void *fill_slot(struct cached_jump *slot, uint64_t address,
                                                 lookup_function *lookup)
{
    void *translation = lookup(running_executor->cpu);
    void *generator = pointer_at(running_executor->unicorn, GENERATOR_IN_ENGINE);
    if (translation != pointer_at(generator, WAY_OUT_IN_GENERATOR))
        *slot = (struct cached_jump){address, translation};
    return translation;
}

// After code has changed this may give an old translation, whose first hook then leaves Unicorn.
static inline void *find_translation(uint64_t address, lookup_function *lookup)
{
    struct cached_jump *slot =
        &running_executor->jumps[(address ^ address / JUMP_CACHE_ENTRIES) % JUMP_CACHE_ENTRIES];
    return slot->address == address && slot->translation ? slot->translation
                                                         : fill_slot(slot, address, lookup);
}

#define INTERPOSE(target)                                                                                    \
    lookup_function helper_lookup_tb_ptr_##target;                                                           \
    STAND_IN(void *, helper_lookup_tb_ptr_##target, const uint8_t *registers)                                \
    {                                                                                                        \
        return find_translation(*(const uint64_t *)(registers + PC_IN_REGISTERS_##target),                   \
                                helper_lookup_tb_ptr_##target);                                              \
    }

INTERPOSE(ppc64)
INTERPOSE(x86_64)
