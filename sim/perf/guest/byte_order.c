// Records as a big-endian kernel writes them.
#include "sim/error.h"
#include "sim/perf/guest/ring.h"

#include <byteswap.h>
#include <stdlib.h>
#include <string.h>

// Most of a record is 64-bit words, so the words that are not are prepared for a swap of them all.
static void mark_pair(uint64_t *word)
{
    *word = *word << 32 | *word >> 32;
}

// Text is swapped twice, and so stays as it is.
static void swap_words(uint64_t *first, const uint64_t *end)
{
    for (; first < end; first++)
        *first = bswap_64(*first);
}

// A big-endian compiler fills a word's bit fields from the top. These are perf_branch_entry's.
static uint64_t mirror_branch_flags(uint64_t flags)
{
    static const uint8_t widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
    uint64_t mirrored = 0;
    for (size_t i = 0, used = 0; i < sizeof widths; used += widths[i++])
        mirrored |= (flags >> used & ((UINT64_C(1) << widths[i]) - 1)) << (64 - used - widths[i]);
    return mirrored;
}

static size_t count_fields(uint64_t fields)
{
    return (size_t)__builtin_popcountll(fields);
}

// `tid` is where the pid and the tid are, or would be.
static void mark_task_and_cpu(uint64_t *tid, uint64_t type)
{
    if (type & PERF_SAMPLE_TID)
        mark_pair(tid);
    if (type & PERF_SAMPLE_CPU)
        mark_pair(tid + count_fields(type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                                             PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
}

static void mark_sample(const union perf_record *record, const struct perf_event_attr *attr, uint64_t *words)
{
    uint64_t type = attr->sample_type;
    mark_task_and_cpu(words + 1 + count_fields(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)), type);
    if (!(type & (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK)))
        return;
    struct perf_sample sample = {0};
    struct perf_sample_storage *storage = allocate(1, sizeof *storage);
    perf_decode_sample(record, attr, &sample, storage);
    // POWER has no raw data, so there is only its size and the padding.
    if (sample.raw)
        mark_pair(words + ((const uint8_t *)sample.raw - record->bytes) / sizeof *words);
    for (size_t i = 0; i < sample.branch_count; i++) {
        uint64_t *flags = words + ((const uint8_t *)&sample.branches[i] - record->bytes) / sizeof *words + 2;
        *flags = mirror_branch_flags(*flags);
    }
    free(storage);
}

static void mark_sideband(uint32_t kind, const struct perf_event_attr *attr, uint64_t *words, uint64_t *end)
{
    uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
    type &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
            PERF_SAMPLE_IDENTIFIER;
    end -= count_fields(type);
    mark_task_and_cpu(end, type);
    bool of_tasks = kind == PERF_RECORD_FORK || kind == PERF_RECORD_EXIT;
    size_t text = kind == PERF_RECORD_COMM    ? 2
                  : kind == PERF_RECORD_MMAP  ? 5
                  : kind == PERF_RECORD_MMAP2 ? 9
                                              : 0;
    if (text || of_tasks || kind == PERF_RECORD_SWITCH_CPU_WIDE)
        mark_pair(&words[1]);
    if (of_tasks)
        mark_pair(&words[2]);
    if (kind == PERF_RECORD_MMAP2)
        mark_pair(&words[text - 1]); // the protection and the flags; the file's identity is all zeroes
    if (text)
        swap_words(words + text, end);
}

void record_to_big_endian(const union perf_record *record, const struct perf_event_attr *attr,
                          uint64_t *words)
{
    const struct perf_event_header *header = &record->header;
    uint64_t *end = words + header->size / sizeof *words;
    memcpy(words, record->bytes, header->size);
    words[0] = (uint64_t)header->type << 32 | (uint64_t)header->misc << 16 | header->size;
    if (header->type == PERF_RECORD_SAMPLE)
        mark_sample(record, attr, words);
    else
        mark_sideband(header->type, attr, words, end);
    swap_words(words, end);
}
