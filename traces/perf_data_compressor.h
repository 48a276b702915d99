// Packs records into COMPRESSED records as `perf record -z` does: one zstd frame that never ends, cut
// without regard to where a record does.
#pragma once

#include "traces/perf_record.h"

enum {
    // So much goes into one COMPRESSED record, which has room for it even if it does not shrink.
    COMPRESSOR_INPUT_SIZE = 60 * 1024,
};

struct compressor;

// `emit` gets each COMPRESSED record. Returns NULL if memory runs out.
struct compressor *compressor_start(uint32_t level, void (*emit)(void *context, union perf_record *record),
                                    void *context);
void compressor_free(struct compressor *compressor); // accepts NULL

// These return 0 or a negative errno.
int32_t compressor_add(struct compressor *compressor, const void *bytes, size_t size);
int32_t compressor_flush(struct compressor *compressor);
