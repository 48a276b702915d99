// The feature sections of perf.data, which describe the simulated machine and its events.
#include "traces/perf_data_layout.h"
#include "traces/perf_swap.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum {
    TEXT_ALIGNMENT = 64,
    KIB = 1024,
    SECTION_VERSION = 1, // of the caches and of the memory topology
    MEMORY_BLOCKS = 64,
    COMPRESSION_ZSTD = 1,
    DEFAULT_RING_SIZE = 129 * 4096, // perf's, which a reader takes as the most that a record expands to
};

static void put_number(struct field_stream stream, size_t number)
{
    uint32_t stored = stream.big_endian ? htobe32((uint32_t)number) : (uint32_t)number;
    fwrite(&stored, sizeof stored, 1, stream.file);
}

static bool put_word(struct field_stream stream, uint64_t word)
{
    uint64_t stored = stream.big_endian ? htobe64(word) : word;
    fwrite(&stored, sizeof stored, 1, stream.file);
    return true;
}

void perf_data_put_words(struct field_stream stream, const void *words, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)words + offset, sizeof word);
        put_word(stream, word);
    }
}

void perf_data_put_header(struct field_stream stream, struct perf_event_header header)
{
    if (stream.big_endian)
        perf_swap_header(&header);
    fwrite(&header, sizeof header, 1, stream.file);
}

void perf_data_put_compression(struct field_stream stream, uint32_t level, uint64_t ratio)
{
    put_number(stream, 0); // version
    put_number(stream, COMPRESSION_ZSTD);
    put_number(stream, level);
    put_number(stream, ratio);
    put_number(stream, DEFAULT_RING_SIZE);
}

static bool put_text(struct field_stream stream, const char *text)
{
    static const uint8_t zeros[TEXT_ALIGNMENT];
    size_t length = strlen(text);
    size_t padding = TEXT_ALIGNMENT - length % TEXT_ALIGNMENT;
    put_number(stream, length + padding);
    fputs(text, stream.file);
    fwrite(zeros, 1, padding, stream.file);
    return true;
}

void perf_data_put_attr(struct field_stream stream, const struct perf_event_attr *attr)
{
    struct perf_event_attr stored = *attr;
    stored.size = STORED_ATTR_SIZE;
    if (stream.big_endian)
        perf_swap_attr(&stored, STORED_ATTR_SIZE, PERF_TO_BIG_ENDIAN);
    fwrite(&stored, STORED_ATTR_SIZE, 1, stream.file);
}

void perf_data_put_ids(struct field_stream stream, const struct perf_data_description *description,
                       size_t event)
{
    for (uint32_t number = 0; number <= description->spare_ids; number++)
        put_word(stream, perf_data_spare_id(description->events[event].id, number));
}

static bool put_events(struct field_stream stream, const struct perf_data_description *description)
{
    put_number(stream, description->event_count);
    put_number(stream, STORED_ATTR_SIZE);
    for (size_t i = 0; i < description->event_count; i++) {
        const struct perf_data_event *event = &description->events[i];
        perf_data_put_attr(stream, &event->attr);
        put_number(stream, 1);
        put_text(stream, event->name);
        put_word(stream, event->id);
    }
    return true;
}

static bool put_groups(struct field_stream stream, const struct perf_data_description *description)
{
    size_t groups = 0;
    for (size_t i = 0; i < description->event_count; i++)
        groups += description->events[i].group_size > 1;
    put_number(stream, groups);
    for (size_t i = 0; i < description->event_count; i++) {
        if (description->events[i].group_size > 1) {
            put_text(stream, "{anon_group}");
            put_number(stream, i);
            put_number(stream, description->events[i].group_size);
        }
    }
    return groups > 0;
}

static bool has_branch_stacks(const struct perf_data_description *description)
{
    for (size_t i = 0; i < description->event_count; i++)
        if (description->events[i].attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
            return true;
    return false;
}

static bool put_pmu_mappings(struct field_stream stream, const struct perf_data_description *description)
{
    put_number(stream, description->pmu_count);
    for (size_t i = 0; i < description->pmu_count; i++) {
        put_number(stream, description->pmus[i].type);
        put_text(stream, description->pmus[i].name);
    }
    return description->pmu_count > 0;
}

// The PMU named "cpu" has a feature to itself.
static bool has_capabilities(const struct perf_data_pmu *pmu, bool of_cpu)
{
    return pmu->capabilities && pmu->capabilities[0] && (strcmp(pmu->name, "cpu") == 0) == of_cpu;
}

static bool put_capabilities(struct field_stream stream, const struct perf_data_description *description,
                             bool of_cpu)
{
    size_t pmus = 0;
    for (size_t i = 0; i < description->pmu_count; i++)
        pmus += has_capabilities(&description->pmus[i], of_cpu);
    if (!of_cpu)
        put_number(stream, pmus);
    for (size_t i = 0; i < description->pmu_count; i++) {
        const struct perf_data_pmu *pmu = &description->pmus[i];
        if (!has_capabilities(pmu, of_cpu))
            continue;
        size_t texts = 0;
        while (pmu->capabilities[texts])
            texts++;
        put_number(stream, texts / 2);
        for (size_t text = 0; text < texts; text++)
            put_text(stream, pmu->capabilities[text]);
        if (!of_cpu)
            put_text(stream, pmu->name);
    }
    return pmus > 0;
}

static uint32_t cpu_count(const struct perf_data_description *description)
{
    return description->cpu_count ? description->cpu_count : 1;
}

static bool put_cpu_count(struct field_stream stream, const struct perf_data_description *description)
{
    put_number(stream, cpu_count(description)); // present
    put_number(stream, cpu_count(description)); // online
    return true;
}

static bool put_command_line(struct field_stream stream, const struct perf_data_description *description)
{
    static const char *const bare[] = {"pmusim", NULL};
    const char *const *words = description->command_line ? description->command_line : bare;
    size_t count = 0;
    while (words[count])
        count++;
    put_number(stream, count);
    for (; *words; words++)
        put_text(stream, *words);
    return true;
}

// As sysfs spells a list of CPUs.
static bool put_cpu_list(struct field_stream stream, uint32_t first, uint32_t count)
{
    char list[sizeof "4294967295-4294967295"];
    if (count == 1)
        snprintf(list, sizeof list, "%" PRIu32, first);
    else
        snprintf(list, sizeof list, "%" PRIu32 "-%" PRIu32, first, first + count - 1);
    return put_text(stream, list);
}

// One socket, whose cores have one thread each.
static bool put_cpu_topology(struct field_stream stream, const struct perf_data_description *description)
{
    uint32_t count = cpu_count(description);
    put_number(stream, 1);
    put_cpu_list(stream, 0, count);
    put_number(stream, count);
    for (uint32_t cpu = 0; cpu < count; cpu++)
        put_cpu_list(stream, cpu, 1);
    for (uint32_t cpu = 0; cpu < count; cpu++) {
        put_number(stream, cpu); // core
        put_number(stream, 0);   // socket
    }
    return true;
}

static bool put_numa_topology(struct field_stream stream, const struct perf_data_description *description)
{
    put_number(stream, 1);                            // nodes
    put_number(stream, 0);                            // its number
    put_word(stream, description->memory_size / KIB); // total
    put_word(stream, description->memory_size / KIB); // free
    return put_cpu_list(stream, 0, cpu_count(description));
}

static bool put_memory_topology(struct field_stream stream, const struct perf_data_description *description)
{
    uint64_t span = description->physical_span ? description->physical_span : description->memory_size;
    put_word(stream, SECTION_VERSION);
    put_word(stream, span / MEMORY_BLOCKS);
    put_word(stream, 1);             // nodes
    put_word(stream, 0);             // its number
    put_word(stream, MEMORY_BLOCKS); // its size
    put_word(stream, MEMORY_BLOCKS); // that of the bitmap
    put_word(stream, UINT64_MAX);
    return span > 0;
}

static uint32_t copies_of(const struct perf_data_description *description,
                          const struct perf_data_cache *cache)
{
    return cache->per_cpu ? cpu_count(description) : 1;
}

static void put_cache(struct field_stream stream, const struct perf_data_cache *cache, uint32_t first_cpu,
                      uint32_t cpus)
{
    char size[sizeof "18446744073709551615K"];
    snprintf(size, sizeof size, "%" PRIu64 "K", cache->size / KIB);
    put_number(stream, cache->level);
    put_number(stream, cache->line_size);
    put_number(stream, cache->size / cache->line_size / cache->ways);
    put_number(stream, cache->ways);
    put_text(stream, cache->type);
    put_text(stream, size);
    put_cpu_list(stream, first_cpu, cpus);
}

static bool put_caches(struct field_stream stream, const struct perf_data_description *description)
{
    uint32_t count = 0;
    for (size_t i = 0; i < description->cache_count; i++)
        count += copies_of(description, &description->caches[i]);
    put_number(stream, SECTION_VERSION);
    put_number(stream, count);
    for (size_t i = 0; i < description->cache_count; i++) {
        const struct perf_data_cache *cache = &description->caches[i];
        for (uint32_t cpu = 0; cpu < copies_of(description, cache); cpu++)
            put_cache(stream, cache, cpu, cache->per_cpu ? 1 : cpu_count(description));
    }
    return count > 0;
}

bool perf_data_put_feature(struct field_stream stream, enum feature feature,
                           const struct perf_data_description *description)
{
    switch (feature) {
    case FEATURE_HOSTNAME:
    case FEATURE_VERSION:    // has no number, so that a fixture's bytes outlast a release
    case FEATURE_OS_RELEASE: // without one, perf looks for the vmlinux of the host's release
        return put_text(stream, "pmusim");
    case FEATURE_ARCH:
        return put_text(stream, description->architecture);
    case FEATURE_CPU_COUNT:
        return put_cpu_count(stream, description);
    case FEATURE_CPU_NAME:
        return description->cpu_name && put_text(stream, description->cpu_name);
    case FEATURE_CPU_ID:
        return put_text(stream, description->cpu_id);
    case FEATURE_TOTAL_MEMORY:
        return put_word(stream, description->memory_size / KIB);
    case FEATURE_COMMAND_LINE:
        return put_command_line(stream, description);
    case FEATURE_CPU_TOPOLOGY:
        return put_cpu_topology(stream, description);
    case FEATURE_NUMA_TOPOLOGY:
        return put_numa_topology(stream, description);
    case FEATURE_MEMORY_TOPOLOGY:
        return put_memory_topology(stream, description);
    case FEATURE_CACHES:
        return put_caches(stream, description);
    case FEATURE_EVENTS:
        return put_events(stream, description);
    case FEATURE_BRANCH_STACK:
        return has_branch_stacks(description);
    case FEATURE_PMU_MAPPINGS:
        return put_pmu_mappings(stream, description);
    case FEATURE_GROUPS:
        return put_groups(stream, description);
    case FEATURE_CPU_PMU_CAPS:
        return put_capabilities(stream, description, true);
    case FEATURE_PMU_CAPS:
        return put_capabilities(stream, description, false);
    default:
        return false;
    }
}
