// Translates a load or store as one call. Unicorn 2.0.1 would first store every register and search a TLB
// that we leave empty. A fault does not need the registers, as it takes us back to a checkpoint.
#include "isa/access.h"
#include "isa/unicorn/translation.h"

#include <byteswap.h>

// Unicorn's description of an access. The low two bits are the logarithm of the size.
enum {
    SIGNED = 4,
    SWAPPED = 8,
    KIND_COUNT = 16,
};

#define UNCHANGED(value) (value)

// name, kind, type, conversion
#define EACH_UNSIGNED_KIND(X)                                                                                \
    X(8, 0, uint8_t, UNCHANGED)                                                                              \
    X(16, 1, uint16_t, UNCHANGED)                                                                            \
    X(32, 2, uint32_t, UNCHANGED)                                                                            \
    X(64, 3, uint64_t, UNCHANGED)                                                                            \
    X(swapped_16, SWAPPED | 1, uint16_t, bswap_16)                                                           \
    X(swapped_32, SWAPPED | 2, uint32_t, bswap_32)                                                           \
    X(swapped_64, SWAPPED | 3, uint64_t, bswap_64)

#define EACH_KIND(X)                                                                                         \
    EACH_UNSIGNED_KIND(X)                                                                                    \
    X(signed_8, SIGNED, int8_t, UNCHANGED)                                                                   \
    X(signed_16, SIGNED | 1, int16_t, UNCHANGED)                                                             \
    X(signed_32, SIGNED | 2, int32_t, UNCHANGED)                                                             \
    X(signed_swapped_16, SIGNED | SWAPPED | 1, int16_t, bswap_16)                                            \
    X(signed_swapped_32, SIGNED | SWAPPED | 2, int32_t, bswap_32)

#define DEFINE_LOAD(name, kind, type, convert)                                                               \
    static uint64_t load_##name(uint64_t position, uint64_t address)                                         \
    {                                                                                                        \
        return (type)convert(guest_load_at(running_executor, position, address, sizeof(type)));              \
    }

#define DEFINE_STORE(name, kind, type, convert)                                                              \
    static void store_##name(uint64_t position, uint64_t address, uint64_t value)                            \
    {                                                                                                        \
        guest_store_at(running_executor, position, address, convert(value), sizeof(type));                   \
    }

EACH_KIND(DEFINE_LOAD)
EACH_UNSIGNED_KIND(DEFINE_STORE)

#define LIST_LOAD(name, kind, type, convert) [kind] = HELPER(load_##name, HELPER_IGNORES_REGISTERS),
#define LIST_STORE(name, kind, type, convert) [kind] = HELPER(store_##name, HELPER_IGNORES_REGISTERS),

static const struct helper loads[KIND_COUNT] = {EACH_KIND(LIST_LOAD)};
static const struct helper stores[KIND_COUNT] = {EACH_UNSIGNED_KIND(LIST_STORE)};

void register_direct_accesses(struct executor *executor)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        if (loads[kind].function)
            register_helper(executor, &loads[kind]);
        if (stores[kind].function)
            register_helper(executor, &stores[kind]);
    }
}

// Leaves out what makes no difference: alignment, the order of one byte and the sign of eight.
static uint32_t kind_of(uint32_t description)
{
    uint32_t size = 1U << description % SIGNED;
    return description % KIND_COUNT & ~(size == 1 ? SWAPPED : 0) & ~(size == sizeof(uint64_t) ? SIGNED : 0);
}

#define INTERPOSE(target)                                                                                    \
    STAND_IN(void, tcg_gen_qemu_ld_i64_##target, __attribute__((unused)) void *generator, uintptr_t value,   \
             uintptr_t address, __attribute__((unused)) uintptr_t mode, uint32_t description)                \
    {                                                                                                        \
        emit_access(&loads[kind_of(description)], address, value, false);                                    \
    }                                                                                                        \
    STAND_IN(void, tcg_gen_qemu_st_i64_##target, __attribute__((unused)) void *generator, uintptr_t value,   \
             uintptr_t address, __attribute__((unused)) uintptr_t mode, uint32_t description)                \
    {                                                                                                        \
        emit_access(&stores[kind_of(description) & ~SIGNED], address, value, true);                          \
    }

INTERPOSE(ppc64)
INTERPOSE(x86_64)
