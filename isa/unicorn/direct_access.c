// Translates a load or store as one call. Every release of Unicorn would first store every register and
// search a TLB that we leave empty. A fault does not need the registers, as it takes us back to a checkpoint.
#include "isa/unicorn/translation.h"

#include "isa/access.h"

#include <byteswap.h>

#define UNCHANGED(value) (value)

// name, kind, type, conversion
#define EACH_UNSIGNED_KIND(X)                                                                                \
    X(8, MO_8, uint8_t, UNCHANGED)                                                                           \
    X(16, MO_16, uint16_t, UNCHANGED)                                                                        \
    X(32, MO_32, uint32_t, UNCHANGED)                                                                        \
    X(64, MO_64, uint64_t, UNCHANGED)                                                                        \
    X(swapped_16, MO_BSWAP | MO_16, uint16_t, bswap_16)                                                      \
    X(swapped_32, MO_BSWAP | MO_32, uint32_t, bswap_32)                                                      \
    X(swapped_64, MO_BSWAP | MO_64, uint64_t, bswap_64)

#define EACH_KIND(X)                                                                                         \
    EACH_UNSIGNED_KIND(X)                                                                                    \
    X(signed_8, MO_SIGN | MO_8, int8_t, UNCHANGED)                                                           \
    X(signed_16, MO_SIGN | MO_16, int16_t, UNCHANGED)                                                        \
    X(signed_32, MO_SIGN | MO_32, int32_t, UNCHANGED)                                                        \
    X(signed_swapped_16, MO_SIGN | MO_BSWAP | MO_16, int16_t, bswap_16)                                      \
    X(signed_swapped_32, MO_SIGN | MO_BSWAP | MO_32, int32_t, bswap_32)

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

#define LIST_LOAD(name, kind, type, convert) [kind] = load_##name,
#define LIST_STORE(name, kind, type, convert) [kind] = store_##name,

static void *const loads[] = {EACH_KIND(LIST_LOAD)};
static void *const stores[] = {EACH_UNSIGNED_KIND(LIST_STORE)};

// Leaves out what makes no difference: alignment, the order of one byte and the sign of eight.
static uint32_t kind_of(MemOp access)
{
    uint32_t size = access & MO_SIZE;
    return size | (size == MO_8 ? 0 : access & MO_BSWAP) | (size == MO_64 ? 0 : access & MO_SIGN);
}

WRAPPER(void, tcg_gen_qemu_ld_i64, UNUSED TCGContext *tcg, TCGv_i64 value, TCGv address,
        UNUSED TCGArg mmu_index, MemOp access)
{
    FOR_TARGET(emit_access)(loads[kind_of(access)], address, value, false);
}

WRAPPER(void, tcg_gen_qemu_st_i64, UNUSED TCGContext *tcg, TCGv_i64 value, TCGv address,
        UNUSED TCGArg mmu_index, MemOp access)
{
    FOR_TARGET(emit_access)(stores[kind_of(access) & ~MO_SIGN], address, value, true);
}
