#include "sim/linux/abi/power_features.h"

#include <string.h>

// AT_HWCAP, by Linux's names.
#define PPC_FEATURE_32 UINT64_C(0x80000000)
#define PPC_FEATURE_64 UINT64_C(0x40000000)
#define PPC_FEATURE_HAS_ALTIVEC UINT64_C(0x10000000)
#define PPC_FEATURE_HAS_FPU UINT64_C(0x08000000)
#define PPC_FEATURE_HAS_MMU UINT64_C(0x04000000)
#define PPC_FEATURE_POWER4 UINT64_C(0x00080000)
#define PPC_FEATURE_POWER5_PLUS UINT64_C(0x00020000)
#define PPC_FEATURE_SMT UINT64_C(0x00004000)
#define PPC_FEATURE_ICACHE_SNOOP UINT64_C(0x00002000)
#define PPC_FEATURE_ARCH_2_05 UINT64_C(0x00001000)
#define PPC_FEATURE_HAS_DFP UINT64_C(0x00000400)
#define PPC_FEATURE_ARCH_2_06 UINT64_C(0x00000100)
#define PPC_FEATURE_HAS_VSX UINT64_C(0x00000080)
#define PPC_FEATURE_PSERIES_PERFMON_COMPAT UINT64_C(0x00000040)
#define PPC_FEATURE_TRUE_LE UINT64_C(0x00000002)

// AT_HWCAP2. Transactional memory is not claimed, as by a kernel built without it.
#define PPC_FEATURE2_ARCH_2_07 UINT64_C(0x80000000)
#define PPC_FEATURE2_DSCR UINT64_C(0x20000000)
#define PPC_FEATURE2_EBB UINT64_C(0x10000000)
#define PPC_FEATURE2_ISEL UINT64_C(0x08000000)
#define PPC_FEATURE2_TAR UINT64_C(0x04000000)
#define PPC_FEATURE2_VEC_CRYPTO UINT64_C(0x02000000)
#define PPC_FEATURE2_ARCH_3_00 UINT64_C(0x00800000)
#define PPC_FEATURE2_HAS_IEEE128 UINT64_C(0x00400000)
#define PPC_FEATURE2_DARN UINT64_C(0x00200000)
#define PPC_FEATURE2_SCV UINT64_C(0x00100000)
#define PPC_FEATURE2_ARCH_3_1 UINT64_C(0x00040000)
#define PPC_FEATURE2_MMA UINT64_C(0x00020000)

// POWER5+ had no AltiVec. But vector code runs on every chip here, and without this bit setjmp would not save
// its registers.
#define EVERY_CHIP                                                                                           \
    (PPC_FEATURE_32 | PPC_FEATURE_64 | PPC_FEATURE_HAS_FPU | PPC_FEATURE_HAS_MMU | PPC_FEATURE_HAS_ALTIVEC)
#define SERVER (EVERY_CHIP | PPC_FEATURE_SMT | PPC_FEATURE_ICACHE_SNOOP | PPC_FEATURE_PSERIES_PERFMON_COMPAT)
#define FROM_POWER6 (SERVER | PPC_FEATURE_HAS_DFP | PPC_FEATURE_TRUE_LE)
#define FROM_POWER7 (FROM_POWER6 | PPC_FEATURE_ARCH_2_06 | PPC_FEATURE_HAS_VSX)
#define FROM_POWER8                                                                                          \
    (PPC_FEATURE2_ARCH_2_07 | PPC_FEATURE2_DSCR | PPC_FEATURE2_EBB | PPC_FEATURE2_ISEL | PPC_FEATURE2_TAR |  \
     PPC_FEATURE2_VEC_CRYPTO)
#define FROM_POWER9                                                                                          \
    (FROM_POWER8 | PPC_FEATURE2_ARCH_3_00 | PPC_FEATURE2_HAS_IEEE128 | PPC_FEATURE2_DARN | PPC_FEATURE2_SCV)

const struct power_features *power_features_of(const char *platform)
{
    static const struct power_features chips[] = {
        {"power8", FROM_POWER7, FROM_POWER8, LEVEL_POWER8},
        {"ppc970", EVERY_CHIP | PPC_FEATURE_POWER4, 0, LEVEL_POWER8},
        {"power5+", SERVER | PPC_FEATURE_POWER5_PLUS, 0, LEVEL_POWER8},
        {"power6", FROM_POWER6 | PPC_FEATURE_ARCH_2_05, 0, LEVEL_POWER8},
        {"power7", FROM_POWER7, PPC_FEATURE2_DSCR, LEVEL_POWER8},
        {"power7+", FROM_POWER7, PPC_FEATURE2_DSCR, LEVEL_POWER8},
        {"power9", FROM_POWER7, FROM_POWER9, LEVEL_POWER9},
        {"power10", FROM_POWER7, FROM_POWER9 | PPC_FEATURE2_ARCH_3_1 | PPC_FEATURE2_MMA, LEVEL_POWER10},
    };
    size_t index = sizeof(chips) / sizeof(chips[0]) - 1;
    while (index && strcmp(chips[index].platform, platform) != 0)
        index--;
    return &chips[index];
}
