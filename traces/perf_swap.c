#include "traces/perf_swap.h"

#include <byteswap.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    HALF = sizeof(uint32_t),
    FILE_IDENTITY_SIZE = 24,
    PRECISE_IP_BIT = 15,
};

struct swapper {
    uint8_t *next;
    size_t left;
    enum perf_swap direction;
};

static void skip(struct swapper *at, uint64_t size)
{
    size = size < at->left ? size : at->left;
    at->next += size;
    at->left -= size;
}

// Returns the field's value, or 0 past the end.
static uint64_t swap_field(struct swapper *at, size_t size)
{
    uint64_t before = 0;
    uint64_t after = 0;
    if (size <= at->left) {
        memcpy(&before, at->next, size);
        after = bswap_64(before) >> (WORD - size) * 8;
        memcpy(at->next, &after, size);
    }
    skip(at, size);
    return at->direction == PERF_TO_BIG_ENDIAN ? before : after;
}

static void swap_fields(struct swapper *at, uint64_t count, size_t size)
{
    for (; count && at->left; count--)
        swap_field(at, size);
}

// `widths` has a digit for each field.
static void swap_struct(struct swapper *at, const char *widths)
{
    for (; *widths; widths++)
        swap_field(at, (size_t)(*widths - '0'));
}

// One word for each bit that is set.
static void swap_words_of(struct swapper *at, uint64_t bits)
{
    swap_fields(at, (uint64_t)__builtin_popcountll(bits), WORD);
}

void perf_swap_words(void *words, size_t size)
{
    swap_fields(&(struct swapper){.next = words, .left = size}, size / WORD, WORD);
}

void perf_swap_header(struct perf_event_header *header)
{
    *header =
        (struct perf_event_header){bswap_32(header->type), bswap_16(header->misc), bswap_16(header->size)};
}

// A big-endian compiler fills a word's bit fields from the top. `width_at` gives that of the field at a bit.
static void swap_bit_fields(struct swapper *at, uint32_t (*width_at)(uint32_t bit))
{
    uint8_t *place = at->next;
    bool whole = at->left >= WORD;
    bool to_big = at->direction == PERF_TO_BIG_ENDIAN;
    uint64_t fields = swap_field(at, WORD);
    uint64_t moved = 0;
    for (uint32_t low = 0; low < 64; low += width_at(low)) {
        uint32_t high = 64 - low - width_at(low);
        uint64_t field = fields >> (to_big ? low : high) & ((UINT64_C(1) << width_at(low)) - 1);
        moved |= field << (to_big ? high : low);
    }
    moved = to_big ? bswap_64(moved) : moved;
    if (whole)
        memcpy(place, &moved, WORD);
}

static uint32_t attr_flag_width(uint32_t bit)
{
    return bit == PRECISE_IP_BIT ? 2 : 1;
}

// cycles, type, spec, new_type and priv
static uint32_t branch_flag_width(uint32_t bit)
{
    static const uint8_t widths[64] = {[4] = 16, [20] = 4, [24] = 2, [26] = 4, [30] = 3};
    return widths[bit] ? widths[bit] : 1;
}

void perf_swap_attr(void *attr, size_t size, enum perf_swap direction)
{
    struct swapper at = {attr, size, direction};
    swap_struct(&at, "448888");
    swap_bit_fields(&at, attr_flag_width);
    swap_struct(&at, "448888448422448");
    swap_fields(&at, UINT64_MAX, WORD);
}

// ---- Records

// From the task to the CPU, as both a sample and the tail of another record have them.
static void swap_origin(struct swapper *at, uint64_t type)
{
    swap_fields(at, type & PERF_SAMPLE_TID ? 2 : 0, HALF);
    swap_words_of(at, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    swap_fields(at, type & PERF_SAMPLE_CPU ? 2 : 0, HALF);
}

static void swap_reading(struct swapper *at, uint64_t format)
{
    bool group = format & PERF_FORMAT_GROUP;
    uint64_t count = group ? swap_field(at, WORD) : 1;
    swap_words_of(at, format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    for (; count && at->left; count--) {
        swap_field(at, WORD);
        swap_words_of(at, format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    }
}

static void swap_branches(struct swapper *at, uint64_t branch_type)
{
    uint64_t count = swap_field(at, WORD);
    swap_words_of(at, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    for (; count && at->left; count--) {
        swap_struct(at, "88");
        swap_bit_fields(at, branch_flag_width);
    }
}

static void swap_sample(struct swapper *at, const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;
    swap_words_of(at, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
    swap_origin(at, type);
    swap_words_of(at, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        swap_reading(at, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        swap_fields(at, swap_field(at, WORD), WORD);
    if (type & PERF_SAMPLE_RAW)
        skip(at, swap_field(at, HALF));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        swap_branches(at, attr->branch_sample_type);
    swap_fields(at, UINT64_MAX, WORD);
}

static void swap_mapping(struct swapper *at, const struct perf_event_header *header)
{
    swap_struct(at, "44888");
    if (header->type == PERF_RECORD_MMAP)
        return;
    if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        skip(at, FILE_IDENTITY_SIZE);
    else
        swap_struct(at, "4488");
    swap_struct(at, "44");
}

// A name ends the record, and stays as it is.
static void swap_sideband(struct swapper *at, const struct perf_event_header *header)
{
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        swap_mapping(at, header);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        swap_struct(at, "44");
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        swap_struct(at, "44448");
        break;
    default:
        swap_fields(at, UINT64_MAX, WORD);
    }
}

void perf_swap_body(union perf_record *record, const struct perf_event_attr *attr, enum perf_swap direction)
{
    struct swapper at = {record->bytes, record->header.size, direction};
    skip(&at, sizeof record->header);
    if (record->header.type == PERF_RECORD_SAMPLE) {
        swap_sample(&at, attr);
        return;
    }
    uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
    type &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
            PERF_SAMPLE_IDENTIFIER;
    size_t tail = (size_t)__builtin_popcountll(type) * WORD;
    struct swapper fields = {at.next, at.left > tail ? at.left - tail : 0, direction};
    skip(&at, fields.left);
    swap_sideband(&fields, &record->header);
    swap_origin(&at, type);
    swap_words_of(&at, type & PERF_SAMPLE_IDENTIFIER);
}

void perf_copy_to_big_endian(union perf_record *copy, const union perf_record *record,
                             const struct perf_event_attr *attr)
{
    memcpy(copy, record, record->header.size);
    perf_swap_body(copy, attr, PERF_TO_BIG_ENDIAN);
    perf_swap_header(&copy->header);
}
