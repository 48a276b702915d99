// Stands in for Unicorn 2.0.1's MMU: extract.sh points its fetches, loads and stores here. Its own would
// search a list of regions and build a set of locks on every hooked access, and knows neither POWER's kernel
// addresses nor every store. Unicorn passes more arguments than these take, which the host's ABI allows.
#include "isa/access.h"
#include "isa/unicorn/internals.h"

#include <endian.h>

#define UNCHANGED(value) (value)

#define LOAD(name, size, convert)                                                                            \
    STAND_IN(uint64_t, name, __attribute__((unused)) void *cpu, uint64_t address)                            \
    {                                                                                                        \
        return convert(guest_load(running_executor, address, size));                                         \
    }

#define STORE(name, size, convert)                                                                           \
    STAND_IN(void, name, __attribute__((unused)) void *cpu, uint64_t address, uint64_t value)                \
    {                                                                                                        \
        guest_store(running_executor, address, convert(value), size);                                        \
    }

// Called by translated code, for the few accesses that direct_access.c does not catch.
#define TRANSLATED_ACCESSES(target)                                                                          \
    LOAD(helper_ret_ldub_mmu_##target, 1, UNCHANGED)                                                         \
    LOAD(helper_le_lduw_mmu_##target, 2, UNCHANGED)                                                          \
    LOAD(helper_le_ldul_mmu_##target, 4, UNCHANGED)                                                          \
    LOAD(helper_le_ldq_mmu_##target, 8, UNCHANGED)                                                           \
    LOAD(helper_be_lduw_mmu_##target, 2, be16toh)                                                            \
    LOAD(helper_be_ldul_mmu_##target, 4, be32toh)                                                            \
    LOAD(helper_be_ldq_mmu_##target, 8, be64toh)                                                             \
    STORE(helper_ret_stb_mmu_##target, 1, UNCHANGED)                                                         \
    STORE(helper_le_stw_mmu_##target, 2, UNCHANGED)                                                          \
    STORE(helper_le_stl_mmu_##target, 4, UNCHANGED)                                                          \
    STORE(helper_le_stq_mmu_##target, 8, UNCHANGED)                                                          \
    STORE(helper_be_stw_mmu_##target, 2, htobe16)                                                            \
    STORE(helper_be_stl_mmu_##target, 4, htobe32)                                                            \
    STORE(helper_be_stq_mmu_##target, 8, htobe64)

TRANSLATED_ACCESSES(ppc64)
TRANSLATED_ACCESSES(x86_64)

// Called by Unicorn's helpers for the longer instructions. POWER's swap the bytes again in little-endian
// mode.
LOAD(cpu_ldub_data_ra_ppc64, 1, UNCHANGED)
LOAD(cpu_lduw_data_ra_ppc64, 2, be16toh)
LOAD(cpu_ldl_data_ra_ppc64, 4, be32toh)
LOAD(cpu_ldub_mmuidx_ra_ppc64, 1, UNCHANGED)
LOAD(cpu_lduw_mmuidx_ra_ppc64, 2, be16toh)
LOAD(cpu_ldl_mmuidx_ra_ppc64, 4, be32toh)
STORE(cpu_stb_data_ra_ppc64, 1, UNCHANGED)
STORE(cpu_stw_data_ra_ppc64, 2, htobe16)
STORE(cpu_stl_data_ra_ppc64, 4, htobe32)
STORE(cpu_stb_mmuidx_ra_ppc64, 1, UNCHANGED)
STORE(cpu_stw_mmuidx_ra_ppc64, 2, htobe16)
STORE(cpu_stl_mmuidx_ra_ppc64, 4, htobe32)
LOAD(cpu_ldub_data_ra_x86_64, 1, UNCHANGED)
LOAD(cpu_lduw_data_ra_x86_64, 2, UNCHANGED)
LOAD(cpu_ldl_data_ra_x86_64, 4, UNCHANGED)
LOAD(cpu_ldq_data_ra_x86_64, 8, UNCHANGED)
STORE(cpu_stb_data_ra_x86_64, 1, UNCHANGED)
STORE(cpu_stw_data_ra_x86_64, 2, UNCHANGED)
STORE(cpu_stl_data_ra_x86_64, 4, UNCHANGED)
STORE(cpu_stq_data_ra_x86_64, 8, UNCHANGED)

// Giving no host pointer makes lmw, stmw and the string instructions use the calls above.
STAND_IN(void *, probe_access_ppc64, void)
{
    return NULL;
}

STAND_IN(uint64_t, get_page_addr_code_ppc64, __attribute__((unused)) void *cpu, uint64_t address)
{
    return translation_address(address);
}

STAND_IN(uint64_t, get_page_addr_code_x86_64, __attribute__((unused)) void *cpu, uint64_t address)
{
    return translation_address(address);
}

// Bytes that cannot be fetched are 0. The decoder has seen to it that they are never run.
#define FETCH(name, size, convert)                                                                           \
    STAND_IN(uint64_t, name, __attribute__((unused)) void *cpu, uint64_t address)                            \
    {                                                                                                        \
        uint64_t value = 0;                                                                                  \
        fetch_code(running_executor, address, (uint8_t *)&value, size);                                      \
        return convert(value);                                                                               \
    }

FETCH(cpu_ldl_code_ppc64, 4, be32toh)
FETCH(cpu_ldub_code_x86_64, 1, UNCHANGED)
FETCH(cpu_lduw_code_x86_64, 2, UNCHANGED)
FETCH(cpu_ldl_code_x86_64, 4, UNCHANGED)
FETCH(cpu_ldq_code_x86_64, 8, UNCHANGED)
