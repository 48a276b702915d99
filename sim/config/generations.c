#include "sim/config/config.h"

const struct cpu_generation cpu_generations[PMU_GENERATIONS] = {
    [PMU_PPC970] = {"ppc970", ARCH_POWER, "ppc970", {0x39, 0x3c, 0x44, 0x45}},
    [PMU_POWER5_PLUS] = {"power5+", ARCH_POWER, "power5+", {0x3b}},
    [PMU_POWER6] = {"power6", ARCH_POWER, "power6", {0x3e}},
    [PMU_POWER7] = {"power7", ARCH_POWER, "power7", {0x3f}},
    [PMU_POWER7_PLUS] = {"power7+", ARCH_POWER, "power7+", {0x4a}},
    [PMU_POWER8] = {"power8", ARCH_POWER, "power8", {0x4d, 0x4b, 0x4c}},
    [PMU_POWER9] = {"power9", ARCH_POWER, "power9", {0x4e, 0x0f00}},
    [PMU_POWER10] = {"power10", ARCH_POWER, "power10", {0x80, 0x82, 0x0f00}},
    [PMU_AMD_IBS] = {"ibs", ARCH_X86, "x86_64", {0}},
};
