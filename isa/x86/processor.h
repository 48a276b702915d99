// What CPUID says about a Zen: one core with one thread, and the features of its generation that are
// simulated.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct x86_cache {
    uint64_t size; // 0 if there is none
    uint32_t ways;
};

struct x86_processor {
    uint32_t family, model, stepping;
    uint32_t ibs_caps;
    uint32_t line_size;
    struct x86_cache l1d, l1i, l2, l3;
    uint32_t l1_dtlb_entries, l1_itlb_entries, l2_tlb_entries;
};

enum {
    X86_NAME_SIZE = 48,
    X86_FLAGS_SIZE = 1024,
};

struct x86_leaf {
    uint32_t eax, ebx, ecx, edx;
};

// 2 for Zen 2, and so on.
uint32_t x86_generation(const struct x86_processor *processor);
struct x86_leaf x86_cpuid(const struct x86_processor *processor, uint32_t leaf, uint32_t subleaf);

// The "model name" and the "flags" of /proc/cpuinfo.
void x86_model_name(const struct x86_processor *processor, char name[X86_NAME_SIZE]);
void x86_feature_names(const struct x86_processor *processor, char names[X86_FLAGS_SIZE]);
