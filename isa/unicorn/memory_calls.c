// Takes the place of Unicorn's MMU. In every release that searches a list of regions on each hooked access,
// and knows neither POWER's kernel addresses nor every store.
#include "isa/unicorn/internals.h"

#ifdef TARGET_X86_64
#include "isa/x86/cpu.h"
#endif

#include "isa/access.h"

#include <endian.h>
#include <exec/cpu_ldst.h>

#define UNCHANGED(value) (value)

// The last arguments are the parameters that we have no use for.
#define LOAD(name, type, size, convert, ...)                                                                 \
    WRAPPER(type, name, UNUSED CPUArchState *cpu, target_ulong address, __VA_ARGS__)                         \
    {                                                                                                        \
        return convert(guest_load(running_executor, address, size));                                         \
    }

#define STORE(name, type, size, convert, ...)                                                                \
    WRAPPER(void, name, UNUSED CPUArchState *cpu, target_ulong address, type value, __VA_ARGS__)             \
    {                                                                                                        \
        guest_store(running_executor, address, convert(value), size);                                        \
    }

#define CALLER UNUSED uintptr_t caller
#define KIND_AND_CALLER UNUSED TCGMemOpIdx kind, CALLER
#define MODE_AND_CALLER UNUSED int mmu_index, CALLER

// Called by translated code, for the few accesses that direct_access.c does not catch.
LOAD(helper_ret_ldub_mmu, uint64_t, 1, UNCHANGED, KIND_AND_CALLER)
LOAD(helper_le_lduw_mmu, uint64_t, 2, UNCHANGED, KIND_AND_CALLER)
LOAD(helper_le_ldul_mmu, uint64_t, 4, UNCHANGED, KIND_AND_CALLER)
LOAD(helper_le_ldq_mmu, uint64_t, 8, UNCHANGED, KIND_AND_CALLER)
LOAD(helper_be_lduw_mmu, uint64_t, 2, be16toh, KIND_AND_CALLER)
LOAD(helper_be_ldul_mmu, uint64_t, 4, be32toh, KIND_AND_CALLER)
LOAD(helper_be_ldq_mmu, uint64_t, 8, be64toh, KIND_AND_CALLER)
STORE(helper_ret_stb_mmu, uint8_t, 1, UNCHANGED, KIND_AND_CALLER)
STORE(helper_le_stw_mmu, uint16_t, 2, UNCHANGED, KIND_AND_CALLER)
STORE(helper_le_stl_mmu, uint32_t, 4, UNCHANGED, KIND_AND_CALLER)
STORE(helper_le_stq_mmu, uint64_t, 8, UNCHANGED, KIND_AND_CALLER)
STORE(helper_be_stw_mmu, uint16_t, 2, htobe16, KIND_AND_CALLER)
STORE(helper_be_stl_mmu, uint32_t, 4, htobe32, KIND_AND_CALLER)
STORE(helper_be_stq_mmu, uint64_t, 8, htobe64, KIND_AND_CALLER)

// Called by Unicorn's helpers for the longer instructions. POWER's swap the bytes again in little-endian
// mode.
LOAD(cpu_ldub_data_ra, uint32_t, 1, UNCHANGED, CALLER)
LOAD(cpu_lduw_data_ra, uint32_t, 2, tswap16, CALLER)
LOAD(cpu_ldl_data_ra, uint32_t, 4, tswap32, CALLER)
LOAD(cpu_ldq_data_ra, uint64_t, 8, tswap64, CALLER)
LOAD(cpu_ldub_mmuidx_ra, uint32_t, 1, UNCHANGED, MODE_AND_CALLER)
LOAD(cpu_lduw_mmuidx_ra, uint32_t, 2, tswap16, MODE_AND_CALLER)
LOAD(cpu_ldl_mmuidx_ra, uint32_t, 4, tswap32, MODE_AND_CALLER)
STORE(cpu_stb_data_ra, uint32_t, 1, UNCHANGED, CALLER)
STORE(cpu_stw_data_ra, uint32_t, 2, tswap16, CALLER)
STORE(cpu_stl_data_ra, uint32_t, 4, tswap32, CALLER)
STORE(cpu_stq_data_ra, uint64_t, 8, tswap64, CALLER)
STORE(cpu_stb_mmuidx_ra, uint32_t, 1, UNCHANGED, MODE_AND_CALLER)
STORE(cpu_stw_mmuidx_ra, uint32_t, 2, tswap16, MODE_AND_CALLER)
STORE(cpu_stl_mmuidx_ra, uint32_t, 4, tswap32, MODE_AND_CALLER)

// Giving no host pointer makes lmw, stmw and the string instructions use the calls above.
WRAPPER(void *, probe_access, UNUSED CPUArchState *cpu, UNUSED target_ulong address, UNUSED int size,
        UNUSED MMUAccessType type, MODE_AND_CALLER)
{
    return NULL;
}

WRAPPER(tb_page_addr_t, get_page_addr_code, UNUSED CPUArchState *cpu, target_ulong address)
{
    return translation_address(address);
}

// Unicorn 2.1 searches its TLB, which we leave empty, after translating each block.
WRAPPER(void, tlb_reset_dirty_by_vaddr, UNUSED CPUState *cpu, UNUSED target_ulong start,
        UNUSED target_ulong size)
{
}

#ifdef TARGET_X86_64
#define FETCH_CODE x86_fetch
#else
#define FETCH_CODE fetch_code
#endif

// Bytes that cannot be fetched are 0. The decoder has seen to it that they are never run.
#define FETCH(name, type, size, convert)                                                                     \
    WRAPPER(type, name, UNUSED CPUArchState *cpu, target_ulong address)                                      \
    {                                                                                                        \
        type value = 0;                                                                                      \
        FETCH_CODE(running_executor, address, (uint8_t *)&value, size);                                      \
        return convert(value);                                                                               \
    }

FETCH(cpu_ldub_code, uint32_t, 1, UNCHANGED)
FETCH(cpu_lduw_code, uint32_t, 2, tswap16)
FETCH(cpu_ldl_code, uint32_t, 4, tswap32)
FETCH(cpu_ldq_code, uint64_t, 8, tswap64)
