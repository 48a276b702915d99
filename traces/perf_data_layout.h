// The parts of perf.data that are perf's own, from tools/perf/Documentation/perf.data-file-format.txt.
#pragma once

#include "traces/perf_data.h"

#define PERF_DATA_MAGIC "PERFILE2"
#define PERF_DATA_BIG_ENDIAN_MAGIC "2ELIFREP"

enum {
    // perf refuses an attr that is longer than its own, and this is the size in Linux 5.13 to 6.2.
    STORED_ATTR_SIZE = 128,
    PIPE_HEADER_SIZE = 16,
    COMPRESSION_RATIO_OFFSET = 12, // in its feature
};

enum tool_record_type {
    RECORD_FIRST_OF_TOOL = 64,
    RECORD_ATTR = 64,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
};

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_NAME = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_TOTAL_MEMORY = 10,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENTS = 12,
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NUMA_TOPOLOGY = 14,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_GROUPS = 17,
    FEATURE_CACHES = 20,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_MEMORY_TOPOLOGY = 22,
    FEATURE_COMPRESSED = 27,
    FEATURE_CPU_PMU_CAPS = 28,
    FEATURE_PMU_CAPS = 31,
    FEATURE_END = 32,
};

struct file_section {
    uint64_t offset, size;
};

struct file_header {
    char magic[8];
    uint64_t size; // a pipe's header ends here
    uint64_t attr_entry_size;
    struct file_section attrs, data, unused;
    uint64_t features[4];
};

struct attr_entry {
    uint8_t attr[STORED_ATTR_SIZE];
    struct file_section ids;
};

struct field_stream {
    FILE *file;
    bool big_endian;
};

void perf_data_put_words(struct field_stream stream, const void *words, size_t size);
void perf_data_put_header(struct field_stream stream, struct perf_event_header header);
void perf_data_put_attr(struct field_stream stream, const struct perf_event_attr *attr);
void perf_data_put_compression(struct field_stream stream, uint32_t level, uint64_t ratio);

// Writes the event's 1 + spare_ids ids.
void perf_data_put_ids(struct field_stream stream, const struct perf_data_description *description,
                       size_t event);

// Writes the body of any feature but those that depend on the records. False if the file should not have it.
bool perf_data_put_feature(struct field_stream stream, enum feature feature,
                           const struct perf_data_description *description);
