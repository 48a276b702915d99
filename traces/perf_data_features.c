// The feature sections of perf.data, which describe the simulated machine and its events.
#include "traces/perf_data_layout.h"

#include <string.h>

enum {
    TEXT_ALIGNMENT = 64
};

static void put_number(FILE *stream, size_t number)
{
    uint32_t stored = (uint32_t)number;
    fwrite(&stored, sizeof stored, 1, stream);
}

static bool put_text(FILE *stream, const char *text)
{
    static const uint8_t zeros[TEXT_ALIGNMENT];
    size_t length = strlen(text);
    size_t padding = TEXT_ALIGNMENT - length % TEXT_ALIGNMENT;
    put_number(stream, length + padding);
    fputs(text, stream);
    fwrite(zeros, 1, padding, stream);
    return true;
}

void perf_data_put_attr(FILE *stream, const struct perf_event_attr *attr)
{
    struct perf_event_attr stored = *attr;
    stored.size = STORED_ATTR_SIZE;
    fwrite(&stored, STORED_ATTR_SIZE, 1, stream);
}

static bool put_events(FILE *stream, const struct perf_data_description *description)
{
    put_number(stream, description->event_count);
    put_number(stream, STORED_ATTR_SIZE);
    for (size_t i = 0; i < description->event_count; i++) {
        const struct perf_data_event *event = &description->events[i];
        perf_data_put_attr(stream, &event->attr);
        put_number(stream, 1);
        put_text(stream, event->name);
        fwrite(&event->id, sizeof event->id, 1, stream);
    }
    return true;
}

static bool put_groups(FILE *stream, const struct perf_data_description *description)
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

static bool put_pmu_mappings(FILE *stream, const struct perf_data_description *description)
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

static bool put_capabilities(FILE *stream, const struct perf_data_description *description, bool of_cpu)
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

static bool put_cpu_count(FILE *stream, const struct perf_data_description *description)
{
    uint32_t count = description->cpu_count ? description->cpu_count : 1;
    put_number(stream, count); // present
    put_number(stream, count); // online
    return true;
}

bool perf_data_put_feature(FILE *stream, enum feature feature,
                           const struct perf_data_description *description)
{
    switch (feature) {
    case FEATURE_HOSTNAME:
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
