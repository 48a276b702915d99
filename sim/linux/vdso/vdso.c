#include "sim/linux/vdso/vdso.h"

#include "sim/linux/abi/abi.h"

#include <byteswap.h>
#include <sys/mman.h>

static const uint8_t images[][VDSO_BYTES] = {
    [ISA_POWER_LITTLE] =
        {
#include "sim/linux/vdso/ppc64le.inc"
        },
    [ISA_POWER_BIG] =
        {
#include "sim/linux/vdso/ppc64.inc"
        },
    [ISA_X86_64] =
        {
#include "sim/linux/vdso/x86_64.inc"
        },
};

static int32_t map_filled(struct address_space *space, struct mapping mapping, const void *bytes, size_t size)
{
    int32_t result = space_map(space, &mapping);
    return result < 0 ? result : memory_load(space->memory, mapping.address, bytes, size);
}

// Simulated time is never adjusted, so the data never changes and needs no sequence count.
static int32_t map_data(struct address_space *space)
{
    const struct linux_system *system = space->system;
    uint64_t hz = system->abi->counter_hz ? system->abi->counter_hz : system->cpus.frequency;
    uint64_t words[VVAR_WORDS] = {
        [VVAR_TICK_NS / sizeof(uint64_t)] = SECOND_NS / hz,
        [VVAR_TICK_FRACTION / sizeof(uint64_t)] =
            (uint64_t)((((unsigned __int128)(SECOND_NS % hz) << 64) + hz - 1) / hz),
        [VVAR_BOOT_SECONDS / sizeof(uint64_t)] = BOOT_DATE_NS / SECOND_NS,
        [VVAR_COUNTER_HZ / sizeof(uint64_t)] = hz,
        [VVAR_SECOND_RECIPROCAL / sizeof(uint64_t)] = SECOND_RECIPROCAL,
    };
    for (size_t i = 0; system->abi->big_endian && i < VVAR_WORDS; i++)
        words[i] = bswap_64(words[i]);
    struct mapping data = {
        .address = VVAR_ADDRESS, .size = VVAR_BYTES, .protection = PROT_READ, .label = "[vvar]"};
    return map_filled(space, data, words, sizeof words);
}

int32_t vdso_map(struct address_space *space)
{
    struct mapping code = {.address = VDSO_ADDRESS,
                           .size = page_up(space, VDSO_BYTES),
                           .protection = PROT_READ | PROT_EXEC,
                           .label = LINUX_VDSO_NAME};
    int32_t result = map_data(space);
    return result < 0 ? result : map_filled(space, code, images[space->system->abi->isa], VDSO_BYTES);
}
