// What the chip says that it is, and which instructions it has.
#include "traces/probes/needs.h"
#include "traces/probes/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

uint64_t machine_features(void)
{
    return (__builtin_cpu_supports("popcnt") ? NEEDS_POPCNT : 0) |
           (__builtin_cpu_supports("sse4.2") ? NEEDS_CRC32 : 0) |
           (__builtin_cpu_supports("fma") ? NEEDS_FMA : 0) | (__builtin_cpu_supports("aes") ? NEEDS_AES : 0) |
           (__builtin_cpu_supports("avx2") ? NEEDS_AVX2 : 0);
}

void print_machine(void)
{
    uint32_t words[13] = {0}, signature = 0, unused = 0;
    for (uint32_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2], &words[4 * i + 3]);
    const char *name = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    fputs("{\"name\": ", stdout);
    print_string(name, length);

    __get_cpuid(0, &unused, &words[0], &words[2], &words[1]);
    fputs(", \"vendor\": ", stdout);
    print_string((const char *)words, 12);

    __get_cpuid(1, &signature, &unused, &unused, &unused);
    printf(", \"family\": %u, \"model\": %u, \"stepping\": %u}",
           (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
           (signature >> 4 & 0xf) | (signature >> 12 & 0xf0), signature & 0xf);
}

#else
#include <sys/auxv.h>

// What follows the colon in the first line of /proc/cpuinfo that starts with `key`, or "".
static const char *cpu_information(const char *key)
{
    static char line[256];
    const char *value = NULL;
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !value && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strchr(line, ':');
    if (file)
        fclose(file);
    return value ? value + strspn(value, ": ") : "";
}

double nominal_frequency(void)
{
    return strtod(cpu_information("clock"), NULL) * 1e6;
}

uint64_t machine_features(void)
{
    uint64_t first = getauxval(AT_HWCAP), second = getauxval(AT_HWCAP2);
    return (first & PPC_FEATURE_HAS_VSX ? NEEDS_POWER7 : 0) |
           (second & PPC_FEATURE2_ARCH_2_07 ? NEEDS_POWER8 : 0) |
           (second & PPC_FEATURE2_HAS_IEEE128 ? NEEDS_POWER9 : 0);
}

void print_machine(void)
{
    // Linux emulates this read for a program.
    uint64_t pvr;
    __asm__ volatile("mfspr %0, 287" : "=r"(pvr));
    const char *name = cpu_information("cpu\t");
    fputs("{\"name\": ", stdout);
    print_string(name, strcspn(name, "\n"));
    printf(", \"pvr\": %u}", (uint32_t)pvr);
}
#endif
