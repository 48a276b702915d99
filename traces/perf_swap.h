// Converts perf's structures, in place, between this host's byte order and a big-endian machine's.
#pragma once

#include "traces/perf_record.h"

enum perf_swap {
    PERF_TO_BIG_ENDIAN,
    PERF_FROM_BIG_ENDIAN,
};

void perf_swap_words(void *words, size_t size);
void perf_swap_header(struct perf_event_header *header);

// `size` is how many bytes of it there are.
void perf_swap_attr(void *attr, size_t size, enum perf_swap direction);

// What follows the header of one of the kernel's records. The header and `attr` must be in the host's order.
// Raw data stay as they are, and a stack dump is taken as 64-bit words. Nothing past the record is touched.
void perf_swap_body(union perf_record *record, const struct perf_event_attr *attr, enum perf_swap direction);

// The whole record. `copy` may not be `record`.
void perf_copy_to_big_endian(union perf_record *copy, const union perf_record *record,
                             const struct perf_event_attr *attr);
