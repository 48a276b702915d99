#include "isa/x86/processor.h"
#include "isa/x86/fpu.h"

#include <stdio.h>
#include <string.h>

#define EXTENDED 0x80000000U

enum {
    LAST_LEAF = 0x10,
    LAST_EXTENDED_LEAF = 0x21,
    BASE_FAMILY = 0xf,
    FULLY_ASSOCIATIVE = 0xff,
    OSXSAVE = 1 << 27,
    MIRRORED_FEATURES = 0x0183f3ff, // of leaf 1's EDX, which AMD repeats in the first extended leaf
};

enum feature_word {
    BASIC_EDX,
    EXTENDED_EDX,
    BASIC_ECX,
    EXTENDED_ECX,
    STRUCTURED_EBX,
    XSAVE_EAX,
    CAPACITY_EBX,
    STRUCTURED_ECX,
    STRUCTURED_EDX,
};

// With Linux's names, and in its order.
static const struct feature {
    const char *name;
    enum feature_word word;
    uint8_t bit;
    uint8_t since; // the generation
} features[] = {
    {"fpu", BASIC_EDX, 0, 2},
    {"vme", BASIC_EDX, 1, 2},
    {"de", BASIC_EDX, 2, 2},
    {"pse", BASIC_EDX, 3, 2},
    {"tsc", BASIC_EDX, 4, 2},
    {"msr", BASIC_EDX, 5, 2},
    {"pae", BASIC_EDX, 6, 2},
    {"mce", BASIC_EDX, 7, 2},
    {"cx8", BASIC_EDX, 8, 2},
    {"apic", BASIC_EDX, 9, 2},
    {"sep", BASIC_EDX, 11, 2},
    {"mtrr", BASIC_EDX, 12, 2},
    {"pge", BASIC_EDX, 13, 2},
    {"mca", BASIC_EDX, 14, 2},
    {"cmov", BASIC_EDX, 15, 2},
    {"pat", BASIC_EDX, 16, 2},
    {"pse36", BASIC_EDX, 17, 2},
    {"clflush", BASIC_EDX, 19, 2},
    {"mmx", BASIC_EDX, 23, 2},
    {"fxsr", BASIC_EDX, 24, 2},
    {"sse", BASIC_EDX, 25, 2},
    {"sse2", BASIC_EDX, 26, 2},
    {"ht", BASIC_EDX, 28, 2},
    {"syscall", EXTENDED_EDX, 11, 2},
    {"nx", EXTENDED_EDX, 20, 2},
    {"mmxext", EXTENDED_EDX, 22, 2},
    {"fxsr_opt", EXTENDED_EDX, 25, 2},
    {"pdpe1gb", EXTENDED_EDX, 26, 2},
    {"rdtscp", EXTENDED_EDX, 27, 2},
    {"lm", EXTENDED_EDX, 29, 2},
    {"pni", BASIC_ECX, 0, 2},
    {"pclmulqdq", BASIC_ECX, 1, 2},
    {"ssse3", BASIC_ECX, 9, 2},
    {"fma", BASIC_ECX, 12, 2},
    {"cx16", BASIC_ECX, 13, 2},
    {"sse4_1", BASIC_ECX, 19, 2},
    {"sse4_2", BASIC_ECX, 20, 2},
    {"movbe", BASIC_ECX, 22, 2},
    {"popcnt", BASIC_ECX, 23, 2},
    {"aes", BASIC_ECX, 25, 2},
    {"xsave", BASIC_ECX, 26, 2},
    {"avx", BASIC_ECX, 28, 2},
    {"f16c", BASIC_ECX, 29, 2},
    {"rdrand", BASIC_ECX, 30, 2},
    {"lahf_lm", EXTENDED_ECX, 0, 2},
    {"abm", EXTENDED_ECX, 5, 2},
    {"sse4a", EXTENDED_ECX, 6, 2},
    {"misalignsse", EXTENDED_ECX, 7, 2},
    {"3dnowprefetch", EXTENDED_ECX, 8, 2},
    {"ibs", EXTENDED_ECX, 10, 2},
    {"topoext", EXTENDED_ECX, 22, 2},
    {"perfctr_core", EXTENDED_ECX, 23, 2},
    {"fsgsbase", STRUCTURED_EBX, 0, 2},
    {"bmi1", STRUCTURED_EBX, 3, 2},
    {"avx2", STRUCTURED_EBX, 5, 2},
    {"bmi2", STRUCTURED_EBX, 8, 2},
    {"erms", STRUCTURED_EBX, 9, 3},
    {"rdseed", STRUCTURED_EBX, 18, 2},
    {"adx", STRUCTURED_EBX, 19, 2},
    {"clflushopt", STRUCTURED_EBX, 23, 2},
    {"clwb", STRUCTURED_EBX, 24, 2},
    {"sha_ni", STRUCTURED_EBX, 29, 2},
    {"xsaveopt", XSAVE_EAX, 0, 2},
    {"xsavec", XSAVE_EAX, 1, 2},
    {"xgetbv1", XSAVE_EAX, 2, 2},
    {"xsaves", XSAVE_EAX, 3, 2},
    {"clzero", CAPACITY_EBX, 0, 2},
    {"xsaveerptr", CAPACITY_EBX, 2, 2},
    {"vaes", STRUCTURED_ECX, 9, 3},
    {"vpclmulqdq", STRUCTURED_ECX, 10, 3},
    {"rdpid", STRUCTURED_ECX, 22, 2},
    {"fsrm", STRUCTURED_EDX, 4, 3},
    {0},
};

uint32_t x86_generation(const struct x86_processor *processor)
{
    uint32_t model = processor->model;
    if (processor->family != 0x19)
        return processor->family < 0x19 ? 2 : 5;
    return (model >= 0x10 && model < 0x20) || model >= 0x60 ? 4 : 3;
}

static uint32_t feature_bits(const struct x86_processor *processor, enum feature_word word)
{
    uint32_t bits = 0;
    for (const struct feature *feature = features; feature->name; feature++)
        if (feature->word == word && feature->since <= x86_generation(processor))
            bits |= 1U << feature->bit;
    return bits;
}

void x86_feature_names(const struct x86_processor *processor, char names[X86_FLAGS_SIZE])
{
    char *end = names;
    for (const struct feature *feature = features; feature->name; feature++)
        if (feature->since <= x86_generation(processor))
            end = stpcpy(stpcpy(end, end == names ? "" : " "), feature->name);
}

void x86_model_name(const struct x86_processor *processor, char name[X86_NAME_SIZE])
{
    snprintf(name, X86_NAME_SIZE, "AMD Zen %u (pmusim)", x86_generation(processor));
}

static struct x86_leaf part_of_name(const struct x86_processor *processor, uint32_t part)
{
    char name[X86_NAME_SIZE] = {0};
    struct x86_leaf leaf;
    x86_model_name(processor, name);
    memcpy(&leaf, name + part * sizeof(leaf), sizeof(leaf));
    return leaf;
}

static struct x86_leaf vendor(uint32_t last_leaf)
{
    uint32_t words[3];
    memcpy(words, "AuthenticAMD", sizeof(words));
    return (struct x86_leaf){last_leaf, words[0], words[2], words[1]};
}

static uint32_t signature(const struct x86_processor *processor)
{
    return (processor->family - BASE_FAMILY) << 20 | processor->model >> 4 << 16 | BASE_FAMILY << 8 |
           (processor->model & 0xf) << 4 | processor->stepping;
}

static uint32_t field(uint64_t value, uint32_t bits, uint32_t shift)
{
    uint32_t most = (1U << bits) - 1;
    return (value < most ? (uint32_t)value : most) << shift;
}

// The code of the most ways that are no more than these.
static uint32_t ways_code(uint32_t ways)
{
    static const uint8_t ways_of_code[] = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128};
    uint32_t code = sizeof(ways_of_code) - 1;
    while (code && (!ways_of_code[code] || ways_of_code[code] > ways))
        code--;
    return code;
}

static uint32_t line_fields(const struct x86_processor *processor)
{
    const uint32_t one_line_per_tag = 1 << 8;
    return one_line_per_tag | field(processor->line_size, 8, 0);
}

static struct x86_leaf first_level(const struct x86_processor *processor)
{
    uint32_t tlbs = (uint32_t)FULLY_ASSOCIATIVE << 24 | field(processor->l1_dtlb_entries, 8, 16) |
                    FULLY_ASSOCIATIVE << 8 | field(processor->l1_itlb_entries, 8, 0);
    return (struct x86_leaf){
        tlbs, tlbs,
        field(processor->l1d.size >> 10, 8, 24) | field(processor->l1d.ways, 8, 16) | line_fields(processor),
        field(processor->l1i.size >> 10, 8, 24) | field(processor->l1i.ways, 8, 16) | line_fields(processor)};
}

static struct x86_leaf later_levels(const struct x86_processor *processor)
{
    uint32_t tlb = ways_code(8) << 12 | field(processor->l2_tlb_entries, 12, 0);
    uint32_t l2 = field(processor->l2.size >> 10, 16, 16) | ways_code(processor->l2.ways) << 12;
    uint32_t l3 = field(processor->l3.size >> 19, 14, 18) | ways_code(processor->l3.ways) << 12;
    return (struct x86_leaf){tlb << 16 | tlb, tlb << 16 | tlb, l2 | line_fields(processor),
                             processor->l3.size ? l3 | line_fields(processor) : 0};
}

static struct x86_leaf cache_topology(const struct x86_processor *processor, uint32_t index)
{
    enum {
        DATA = 1,
        INSTRUCTION,
        UNIFIED,
        SELF_INITIALIZING = 1 << 8,
        NO_WBINVD = 1,
        INCLUSIVE = 2,
    };
    const struct {
        struct x86_cache cache;
        uint32_t type, level, properties;
    } caches[] = {{processor->l1d, DATA, 1, 0},
                  {processor->l1i, INSTRUCTION, 1, 0},
                  {processor->l2, UNIFIED, 2, INCLUSIVE},
                  {processor->l3, UNIFIED, 3, NO_WBINVD}};
    if (index >= sizeof(caches) / sizeof(caches[0]) || !caches[index].cache.size)
        return (struct x86_leaf){0};
    struct x86_cache cache = caches[index].cache;
    return (struct x86_leaf){SELF_INITIALIZING | caches[index].level << 5 | caches[index].type,
                             (cache.ways - 1) << 22 | field(processor->line_size - 1, 12, 0),
                             (uint32_t)(cache.size / cache.ways / processor->line_size - 1),
                             caches[index].properties};
}

// One thread in the core, and one core in the socket.
static struct x86_leaf thread_topology(uint32_t level)
{
    return level < 2 ? (struct x86_leaf){0, 1, (level + 1) << 8 | level, 0}
                     : (struct x86_leaf){.ecx = level & 0xff};
}

static struct x86_leaf xsave_layout(const struct x86_processor *processor, uint32_t subleaf)
{
    const uint32_t size = sizeof(struct xsave_area);
    const uint32_t upper_halves = offsetof(struct xsave_area, upper_halves);
    const struct x86_leaf subleaves[] = {{ALL_COMPONENTS, size, size, 0},
                                         {feature_bits(processor, XSAVE_EAX), size, 0, 0},
                                         {size - upper_halves, upper_halves, 0, 0}};
    return subleaf < 3 ? subleaves[subleaf] : (struct x86_leaf){0};
}

struct x86_leaf x86_cpuid(const struct x86_processor *processor, uint32_t leaf, uint32_t subleaf)
{
    enum {
        ONE_THREAD_AND_64_BYTE_FLUSH = 1 << 16 | 8 << 8,
        INVARIANT_TSC = 1 << 8,
        ADDRESS_BITS = 48 << 8 | 48,
        FAST_MOVU_AND_256_BIT_UNITS = 6,
        LFENCE_SERIALIZES = 1 << 2,
    };
    switch (leaf) {
    case 0:
        return vendor(LAST_LEAF);
    case 1:
        return (struct x86_leaf){signature(processor), ONE_THREAD_AND_64_BYTE_FLUSH,
                                 feature_bits(processor, BASIC_ECX) | OSXSAVE,
                                 feature_bits(processor, BASIC_EDX)};
    case 7:
        return subleaf ? (struct x86_leaf){0}
                       : (struct x86_leaf){0, feature_bits(processor, STRUCTURED_EBX),
                                           feature_bits(processor, STRUCTURED_ECX),
                                           feature_bits(processor, STRUCTURED_EDX)};
    case 0xb:
        return thread_topology(subleaf);
    case 0xd:
        return xsave_layout(processor, subleaf);
    case EXTENDED:
        return vendor(EXTENDED + LAST_EXTENDED_LEAF);
    case EXTENDED + 1:
        return (struct x86_leaf){signature(processor), 0, feature_bits(processor, EXTENDED_ECX),
                                 feature_bits(processor, EXTENDED_EDX) |
                                     (feature_bits(processor, BASIC_EDX) & MIRRORED_FEATURES)};
    case EXTENDED + 2:
    case EXTENDED + 3:
    case EXTENDED + 4:
        return part_of_name(processor, leaf - (EXTENDED + 2));
    case EXTENDED + 5:
        return first_level(processor);
    case EXTENDED + 6:
        return later_levels(processor);
    case EXTENDED + 7:
        return (struct x86_leaf){.edx = INVARIANT_TSC};
    case EXTENDED + 8:
        return (struct x86_leaf){ADDRESS_BITS, feature_bits(processor, CAPACITY_EBX), 0, 0};
    case EXTENDED + 0x1a:
        return (struct x86_leaf){.eax = FAST_MOVU_AND_256_BIT_UNITS};
    case EXTENDED + 0x1b:
        return (struct x86_leaf){.eax = processor->ibs_caps};
    case EXTENDED + 0x1d:
        return cache_topology(processor, subleaf);
    case EXTENDED + 0x21:
        return (struct x86_leaf){.eax = x86_generation(processor) > 2 ? LFENCE_SERIALIZES : 0};
    default:
        return (struct x86_leaf){0};
    }
}
