#include "traces/perf_data_layout.h"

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
        uint32_t size;
    } record;
    char path[];
};

struct perf_data_writer {
    FILE *stream;
    struct perf_data_description description;
    struct file_header header;
    uint64_t round_start;
    uint64_t first_sample_time, last_sample_time;
    bool has_sample_times;
    int32_t error;
    STAILQ_HEAD(, build_id) build_ids;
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
    if (fwrite_unlocked(data, 1, size, writer->stream) != size)
        keep_error(writer, -errno);
}

static void put_header(struct perf_data_writer *writer, enum tool_record_type type, size_t body_size)
{
    struct perf_event_header header = {.type = type, .size = (uint16_t)(sizeof header + body_size)};
    if (sizeof header + body_size > UINT16_MAX)
        keep_error(writer, -E2BIG);
    put(writer, &header, sizeof header);
}

static void put_build_id(FILE *stream, const struct build_id *id)
{
    fwrite(&id->record, sizeof id->record, 1, stream);
    fwrite(id->path, id->record.header.size - sizeof id->record, 1, stream);
}

// False if the file is not to have the feature. The caller frees the bytes either way.
static bool render_feature(struct perf_data_writer *writer, enum feature feature, struct feature_body *body)
{
    FILE *stream = open_memstream(&body->bytes, &body->size);
    if (!stream) {
        keep_error(writer, -ENOMEM);
        return false;
    }
    bool present = perf_data_put_feature(stream, feature, &writer->description);
    if (feature == FEATURE_BUILD_ID) {
        for (struct build_id *id = STAILQ_FIRST(&writer->build_ids); id; id = STAILQ_NEXT(id, link))
            put_build_id(stream, id);
        present = !STAILQ_EMPTY(&writer->build_ids);
    } else if (feature == FEATURE_SAMPLE_TIME) {
        fwrite((uint64_t[]){writer->first_sample_time, writer->last_sample_time}, WORD, 2, stream);
        present = writer->has_sample_times;
    }
    if (fclose(stream))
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
    put(writer, keys, key_count * WORD);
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
    put(writer, &writer->header, PIPE_HEADER_SIZE);
    for (size_t i = 0; i < writer->description.event_count; i++) {
        const struct perf_data_event *event = &writer->description.events[i];
        put_header(writer, RECORD_ATTR, STORED_ATTR_SIZE + size_of_ids(writer));
        perf_data_put_attr(writer->stream, &event->attr);
        perf_data_put_ids(writer->stream, &writer->description, i);
    }
    for (enum feature feature = 0; feature < FEATURE_END; feature++) {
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
    put(writer, header, sizeof *header);
    for (size_t i = 0; i < count; i++)
        perf_data_put_ids(writer->stream, &writer->description, i);
    for (size_t i = 0; i < count; i++) {
        perf_data_put_attr(writer->stream, &events[i].attr);
        put(writer, &(struct file_section){sizeof *header + i * ids, ids}, sizeof(struct file_section));
    }
}

struct perf_data_writer *perf_data_start(FILE *stream, const struct perf_data_description *description)
{
    struct perf_data_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->stream = stream;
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
    put_header(writer, RECORD_FINISHED_ROUND, 0);
    writer->header.data.size += sizeof(struct perf_event_header);
    writer->round_start = writer->header.data.size;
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

int32_t perf_data_write(struct perf_data_writer *writer, const union perf_record *record)
{
    if (record->header.size < sizeof record->header) // its encoder failed
        return keep_error(writer, -E2BIG);
    if (record->header.type == PERF_RECORD_SAMPLE)
        note_sample_time(writer, record);
    put(writer, record, record->header.size);
    writer->header.data.size += record->header.size;
    if (writer->header.data.size - writer->round_start >= BYTES_PER_ROUND)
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
        put(writer, &section, sizeof section);
    }
    for (enum feature feature = 0; feature < FEATURE_END; feature++) {
        if (header->features[0] >> feature & 1)
            put(writer, bodies[feature].bytes, bodies[feature].size);
        free(bodies[feature].bytes);
    }
    if (fseek(writer->stream, 0, SEEK_SET))
        keep_error(writer, -errno);
    else
        put(writer, header, sizeof *header);
}

int32_t perf_data_finish(struct perf_data_writer *writer)
{
    finish_round(writer);
    if (!writer->description.pipe_layout)
        finish_file(writer);
    if (fflush(writer->stream))
        keep_error(writer, -errno);
    int32_t error = keep_error(writer, ferror(writer->stream) ? -EIO : 0);
    for (struct build_id *id = STAILQ_FIRST(&writer->build_ids), *next = NULL; id; id = next) {
        next = STAILQ_NEXT(id, link);
        free(id);
    }
    free(writer);
    return error;
}
