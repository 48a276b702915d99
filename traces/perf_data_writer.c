#include "traces/perf_data_compressor.h"
#include "traces/perf_data_layout.h"
#include "traces/perf_swap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

enum {
    WORD = sizeof(uint64_t),
    // perf holds back two rounds of records to sort them, so this bounds its memory.
    BYTES_PER_ROUND = 1 << 19,
    MISC_BUILD_ID_SIZE = 1 << 15,
    UPDATE_OF_NAME = 2,
};

struct build_id {
    STAILQ_ENTRY(build_id) link;
    struct build_id_record {
        struct perf_event_header header;
        int32_t machine; // -1 is the host, as opposed to a KVM guest
        uint8_t bytes[PERF_BUILD_ID_CAPACITY];
        uint8_t size, unused[3];
    } record;
    char path[];
};

struct perf_data_writer {
    struct field_stream stream;
    struct compressor *compressor; // or NULL
    struct perf_data_description description;
    struct file_header header;
    uint64_t record_bytes, round_start; // before compression
    uint64_t first_sample_time, last_sample_time;
    bool has_sample_times;
    int32_t error;
    STAILQ_HEAD(, build_id) build_ids;
    union perf_record swapped;
};

struct feature_body {
    char *bytes;
    size_t size;
};

static int32_t keep_error(struct perf_data_writer *writer, int32_t error)
{
    if (!writer->error)
        writer->error = error;
    return writer->error;
}

static void put(struct perf_data_writer *writer, const void *data, size_t size)
{
    if (fwrite_unlocked(data, 1, size, writer->stream.file) != size)
        keep_error(writer, -errno);
}

static void put_header(struct perf_data_writer *writer, enum tool_record_type type, size_t body_size)
{
    struct perf_event_header header = {.type = type, .size = (uint16_t)(sizeof header + body_size)};
    if (sizeof header + body_size > UINT16_MAX)
        keep_error(writer, -E2BIG);
    perf_data_put_header(writer->stream, header);
}

// The only number after the header, -1, reads the same in both byte orders.
static void put_build_id(struct field_stream stream, const struct build_id *id)
{
    perf_data_put_header(stream, id->record.header);
    fwrite((const uint8_t *)&id->record + sizeof id->record.header,
           sizeof id->record - sizeof id->record.header, 1, stream.file);
    fwrite(id->path, id->record.header.size - sizeof id->record, 1, stream.file);
}

// False if the file is not to have the feature. The caller frees the bytes either way.
static bool render_feature(struct perf_data_writer *writer, enum feature feature, struct feature_body *body)
{
    struct field_stream stream = {open_memstream(&body->bytes, &body->size), writer->stream.big_endian};
    if (!stream.file) {
        keep_error(writer, -ENOMEM);
        return false;
    }
    bool present = perf_data_put_feature(stream, feature, &writer->description);
    if (feature == FEATURE_BUILD_ID) {
        for (struct build_id *id = STAILQ_FIRST(&writer->build_ids); id; id = STAILQ_NEXT(id, link))
            put_build_id(stream, id);
        present = !STAILQ_EMPTY(&writer->build_ids);
    } else if (feature == FEATURE_SAMPLE_TIME) {
        const uint64_t times[] = {writer->first_sample_time, writer->last_sample_time};
        perf_data_put_words(stream, times, sizeof times);
        present = writer->has_sample_times;
    } else if (feature == FEATURE_COMPRESSED) {
        uint64_t stored = writer->header.data.size;
        perf_data_put_compression(stream, writer->description.compression_level,
                                  stored ? (writer->record_bytes + stored / 2) / stored : 0);
        present = writer->compressor != NULL;
    }
    if (fclose(stream.file))
        keep_error(writer, -ENOMEM);
    return present;
}

// Writes a record of `key_count` words followed by a body that is padded to a whole word.
static void put_keyed(struct perf_data_writer *writer, enum tool_record_type type, const uint64_t *keys,
                      size_t key_count, const char *body, size_t size)
{
    static const uint8_t zeros[WORD];
    size_t padding = -size % WORD;
    put_header(writer, type, key_count * WORD + size + padding);
    perf_data_put_words(writer->stream, keys, key_count * WORD);
    put(writer, body, size);
    put(writer, zeros, padding);
}

static size_t size_of_ids(const struct perf_data_writer *writer)
{
    return ((size_t)writer->description.spare_ids + 1) * WORD;
}

static void start_pipe(struct perf_data_writer *writer)
{
    writer->header.size = PIPE_HEADER_SIZE;
    perf_data_put_words(writer->stream, &writer->header, PIPE_HEADER_SIZE);
    for (size_t i = 0; i < writer->description.event_count; i++) {
        const struct perf_data_event *event = &writer->description.events[i];
        put_header(writer, RECORD_ATTR, STORED_ATTR_SIZE + size_of_ids(writer));
        perf_data_put_attr(writer->stream, &event->attr);
        perf_data_put_ids(writer->stream, &writer->description, i);
    }
    // perf does not swap the number of a feature in a pipe, and then stops at it as unknown.
    for (enum feature feature = 0; feature < FEATURE_END && !writer->stream.big_endian; feature++) {
        struct feature_body body = {0};
        if (render_feature(writer, feature, &body))
            put_keyed(writer, RECORD_FEATURE, (uint64_t[]){feature}, 1, body.bytes, body.size);
        free(body.bytes);
    }
    // In a pipe, perf does not take the events' names from their feature.
    for (size_t i = 0; i < writer->description.event_count; i++) {
        const struct perf_data_event *event = &writer->description.events[i];
        put_keyed(writer, RECORD_EVENT_UPDATE, (uint64_t[]){UPDATE_OF_NAME, event->id}, 2, event->name,
                  strlen(event->name) + 1);
    }
}

static void start_file(struct perf_data_writer *writer)
{
    const struct perf_data_event *events = writer->description.events;
    size_t count = writer->description.event_count;
    size_t ids = size_of_ids(writer);
    struct file_header *header = &writer->header;
    header->size = sizeof *header;
    header->attr_entry_size = sizeof(struct attr_entry);
    header->attrs = (struct file_section){sizeof *header + count * ids, count * sizeof(struct attr_entry)};
    header->data.offset = header->attrs.offset + header->attrs.size;
    perf_data_put_words(writer->stream, header, sizeof *header);
    for (size_t i = 0; i < count; i++)
        perf_data_put_ids(writer->stream, &writer->description, i);
    for (size_t i = 0; i < count; i++) {
        perf_data_put_attr(writer->stream, &events[i].attr);
        perf_data_put_words(writer->stream, &(struct file_section){sizeof *header + i * ids, ids},
                            sizeof(struct file_section));
    }
}

static void put_compressed(void *context, union perf_record *record)
{
    struct perf_data_writer *writer = context;
    size_t size = record->header.size;
    if (writer->stream.big_endian)
        perf_swap_header(&record->header);
    put(writer, record, size);
    writer->header.data.size += size;
}

struct perf_data_writer *perf_data_start(FILE *stream, const struct perf_data_description *description)
{
    struct perf_data_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    if (description->compression_level) {
        writer->compressor = compressor_start(description->compression_level, put_compressed, writer);
        if (!writer->compressor) {
            free(writer);
            return NULL;
        }
    }
    writer->stream = (struct field_stream){stream, description->big_endian};
    writer->description = *description;
    writer->header = (struct file_header){.magic = PERF_DATA_MAGIC};
    STAILQ_INIT(&writer->build_ids);
    if (description->pipe_layout)
        start_pipe(writer);
    else
        start_file(writer);
    return writer;
}

static void finish_round(struct perf_data_writer *writer)
{
    if (writer->compressor)
        keep_error(writer, compressor_flush(writer->compressor));
    put_header(writer, RECORD_FINISHED_ROUND, 0);
    writer->header.data.size += sizeof(struct perf_event_header);
    writer->round_start = writer->record_bytes;
}

// All of a file's events keep their time in the same place.
static void note_sample_time(struct perf_data_writer *writer, const union perf_record *record)
{
    uint64_t type = writer->description.events[0].attr.sample_type;
    if (!(type & PERF_SAMPLE_TIME))
        return;
    uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    uint64_t time = record->words[1 + __builtin_popcountll(type & before_time)];
    if (!writer->has_sample_times || time < writer->first_sample_time)
        writer->first_sample_time = time;
    if (time > writer->last_sample_time)
        writer->last_sample_time = time;
    writer->has_sample_times = true;
}

// The records that are no samples end in the same way for all events.
static const struct perf_event_attr *attr_of(const struct perf_data_writer *writer,
                                             const union perf_record *record)
{
    const struct perf_data_description *description = &writer->description;
    for (size_t i = 1; i < description->event_count && record->header.type == PERF_RECORD_SAMPLE; i++)
        if (description->events[i].id == record->words[1])
            return &description->events[i].attr;
    return &description->events[0].attr;
}

int32_t perf_data_write(struct perf_data_writer *writer, const union perf_record *record)
{
    if (record->header.size < sizeof record->header) // its encoder failed
        return keep_error(writer, -E2BIG);
    if (record->header.type == PERF_RECORD_SAMPLE)
        note_sample_time(writer, record);
    size_t size = record->header.size;
    if (writer->stream.big_endian) {
        perf_copy_to_big_endian(&writer->swapped, record, attr_of(writer, record));
        record = &writer->swapped;
    }
    if (writer->compressor) {
        keep_error(writer, compressor_add(writer->compressor, record, size));
    } else {
        put(writer, record, size);
        writer->header.data.size += size;
    }
    writer->record_bytes += size;
    if (writer->record_bytes - writer->round_start >= BYTES_PER_ROUND)
        finish_round(writer);
    return writer->error;
}

int32_t perf_data_add_build_id(struct perf_data_writer *writer, const char *path, const uint8_t *bytes,
                               size_t size)
{
    for (struct build_id *id = STAILQ_FIRST(&writer->build_ids); id; id = STAILQ_NEXT(id, link))
        if (!strcmp(id->path, path))
            return writer->error;
    if (!size)
        return writer->error;
    size_t path_size = strlen(path) + 1;
    size_t record_size = (sizeof(struct build_id_record) + path_size + WORD - 1) / WORD * WORD;
    struct build_id *id = calloc(1, sizeof *id + path_size + WORD);
    if (!id)
        return keep_error(writer, -ENOMEM);
    id->record.header =
        (struct perf_event_header){RECORD_BUILD_ID, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE, record_size};
    id->record.machine = -1;
    id->record.size = size < PERF_BUILD_ID_CAPACITY ? size : PERF_BUILD_ID_CAPACITY; // perf cuts it likewise
    memcpy(id->record.bytes, bytes, id->record.size);
    memcpy(id->path, path, path_size);
    STAILQ_INSERT_TAIL(&writer->build_ids, id, link);
    if (writer->description.pipe_layout)
        put_build_id(writer->stream, id);
    return writer->error;
}

int32_t perf_data_add_kernel(struct perf_data_writer *writer, const struct perf_data_kernel *kernel)
{
    const struct perf_data_event *event = &writer->description.events[0];
    struct perf_event_attr attr = event->attr;
    attr.mmap2 = 0;
    struct perf_mapping mapping = {
        .mode = PERF_RECORD_MISC_KERNEL,
        .address = kernel->text_address,
        .size = kernel->text_size,
        .offset = kernel->text_address,
        .protection = PROT_EXEC,
        .path = "[kernel.kallsyms]" PERF_DATA_KERNEL_ANCHOR,
    };
    union perf_record record;
    perf_encode_mapping(&record, &attr, &(struct perf_origin){.pid = UINT32_MAX, .id = event->id}, &mapping);
    return perf_data_write(writer, &record);
}

// After the data come a table of the features' sections and then the sections. The header is written again.
static void finish_file(struct perf_data_writer *writer)
{
    struct file_header *header = &writer->header;
    struct feature_body bodies[FEATURE_END] = {0};
    for (enum feature feature = 0; feature < FEATURE_END; feature++)
        header->features[0] |= (uint64_t)render_feature(writer, feature, &bodies[feature]) << feature;
    struct file_section section = {header->data.offset + header->data.size,
                                   __builtin_popcountll(header->features[0]) * sizeof section};
    for (uint64_t rest = header->features[0]; rest; rest &= rest - 1) {
        section = (struct file_section){section.offset + section.size, bodies[__builtin_ctzll(rest)].size};
        perf_data_put_words(writer->stream, &section, sizeof section);
    }
    for (enum feature feature = 0; feature < FEATURE_END; feature++) {
        if (header->features[0] >> feature & 1)
            put(writer, bodies[feature].bytes, bodies[feature].size);
        free(bodies[feature].bytes);
    }
    if (fseek(writer->stream.file, 0, SEEK_SET))
        keep_error(writer, -errno);
    else
        perf_data_put_words(writer->stream, header, sizeof *header);
}

int32_t perf_data_finish(struct perf_data_writer *writer)
{
    finish_round(writer);
    if (!writer->description.pipe_layout)
        finish_file(writer);
    if (fflush(writer->stream.file))
        keep_error(writer, -errno);
    int32_t error = keep_error(writer, ferror(writer->stream.file) ? -EIO : 0);
    for (struct build_id *id = STAILQ_FIRST(&writer->build_ids), *next = NULL; id; id = next) {
        next = STAILQ_NEXT(id, link);
        free(id);
    }
    compressor_free(writer->compressor);
    free(writer);
    return error;
}
