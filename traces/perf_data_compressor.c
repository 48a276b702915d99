#include "traces/perf_data_compressor.h"

#include "traces/perf_data_layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

_Static_assert(ZSTD_COMPRESSBOUND(COMPRESSOR_INPUT_SIZE) + sizeof(struct perf_event_header) <= UINT16_MAX,
               "a COMPRESSED record would overflow");

struct compressor {
    ZSTD_CStream *stream;
    void (*emit)(void *context, union perf_record *record);
    void *context;
    size_t waiting;
    uint8_t input[COMPRESSOR_INPUT_SIZE];
    union perf_record record;
};

struct compressor *compressor_start(uint32_t level, void (*emit)(void *context, union perf_record *record),
                                    void *context)
{
    struct compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return NULL;
    compressor->emit = emit;
    compressor->context = context;
    compressor->stream = ZSTD_createCStream();
    if (compressor->stream && !ZSTD_isError(ZSTD_initCStream(compressor->stream, (int32_t)level)))
        return compressor;
    compressor_free(compressor);
    return NULL;
}

void compressor_free(struct compressor *compressor)
{
    if (compressor)
        ZSTD_freeCStream(compressor->stream);
    free(compressor);
}

int32_t compressor_flush(struct compressor *compressor)
{
    union perf_record *record = &compressor->record;
    ZSTD_inBuffer input = {compressor->input, compressor->waiting, 0};
    ZSTD_outBuffer output = {record->bytes, UINT16_MAX, sizeof record->header};
    compressor->waiting = 0;
    if (!input.size)
        return 0;
    if (ZSTD_compressStream2(compressor->stream, &output, &input, ZSTD_e_flush))
        return -ENOMEM;
    record->header = (struct perf_event_header){.type = RECORD_COMPRESSED, .size = (uint16_t)output.pos};
    compressor->emit(compressor->context, record);
    return 0;
}

int32_t compressor_add(struct compressor *compressor, const void *bytes, size_t size)
{
    int32_t error = 0;
    for (size_t done = 0; done < size && !error;) {
        size_t room = sizeof compressor->input - compressor->waiting;
        size_t part = size - done < room ? size - done : room;
        memcpy(compressor->input + compressor->waiting, (const uint8_t *)bytes + done, part);
        compressor->waiting += part;
        done += part;
        if (part == room)
            error = compressor_flush(compressor);
    }
    return error;
}
