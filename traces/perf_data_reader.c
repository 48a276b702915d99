#include "traces/perf_data_layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    MAX_EVENTS = 1024,
    MAX_IDS = 65536,
};

struct reader {
    FILE *stream;
    struct perf_event_attr attrs[MAX_EVENTS];
    size_t event_count;
    struct {
        uint64_t id;
        size_t event;
    } ids[MAX_IDS];
    size_t id_count;
    union perf_record record;
    struct perf_sample_storage storage;
};

static int32_t read_exactly(struct reader *reader, void *buffer, size_t size)
{
    if (fread(buffer, 1, size, reader->stream) == size)
        return 0;
    return ferror(reader->stream) ? -errno : -EBADMSG;
}

static int32_t seek(struct reader *reader, uint64_t offset)
{
    if (fseeko(reader->stream, (off_t)offset, SEEK_SET))
        return errno == EINVAL ? -EBADMSG : -errno;
    return 0;
}

// Reads a small part of the file into the record's buffer.
static int32_t read_section(struct reader *reader, struct file_section section)
{
    int32_t error = section.size > sizeof reader->record ? -EBADMSG : seek(reader, section.offset);
    return error ? error : read_exactly(reader, &reader->record, section.size);
}

static int32_t add_attr(struct reader *reader, const uint8_t *bytes, size_t size)
{
    if (reader->event_count == MAX_EVENTS)
        return -E2BIG;
    struct perf_event_attr *attr = &reader->attrs[reader->event_count++];
    memcpy(attr, bytes, size < sizeof *attr ? size : sizeof *attr);
    return attr->size == size ? 0 : -EBADMSG;
}

static int32_t add_ids(struct reader *reader, const uint8_t *bytes, size_t size)
{
    if (size / WORD > MAX_IDS - reader->id_count)
        return -E2BIG;
    for (size_t i = 0; i < size / WORD; i++) {
        memcpy(&reader->ids[reader->id_count].id, bytes + i * WORD, WORD);
        reader->ids[reader->id_count++].event = reader->event_count - 1;
    }
    return 0;
}

static int32_t read_attr_entry(struct reader *reader, struct file_section entry)
{
    struct file_section ids;
    size_t attr_size = entry.size - sizeof ids;
    int32_t error = read_section(reader, entry);
    if (error)
        return error;
    memcpy(&ids, reader->record.bytes + attr_size, sizeof ids);
    error = add_attr(reader, reader->record.bytes, attr_size);
    if (!error)
        error = read_section(reader, ids);
    return error ? error : add_ids(reader, reader->record.bytes, ids.size);
}

// A file that was cut short in its features would otherwise pass for whole.
static int32_t check_features(struct reader *reader, const struct file_header *header)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof header->features / WORD; i++)
        count += __builtin_popcountll(header->features[i]);
    struct file_section table = {header->data.offset + header->data.size, count * sizeof table};
    int32_t error = read_section(reader, table);
    if (error)
        return error;
    if (fseeko(reader->stream, 0, SEEK_END))
        return -errno;
    uint64_t file_size = (uint64_t)ftello(reader->stream);
    for (size_t i = 0; i < count; i++) {
        struct file_section section;
        memcpy(&section, reader->record.bytes + i * sizeof section, sizeof section);
        if (section.offset > file_size || section.size > file_size - section.offset)
            return -EBADMSG;
    }
    return 0;
}

// Leaves the stream at the first record.
static int32_t read_file_header(struct reader *reader, struct file_header *header)
{
    int32_t error =
        read_exactly(reader, (uint8_t *)header + PIPE_HEADER_SIZE, sizeof *header - PIPE_HEADER_SIZE);
    uint64_t entry_size = header->attr_entry_size;
    if (error)
        return error;
    if (header->size != sizeof *header || entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
        header->attrs.size % entry_size)
        return -EBADMSG;
    for (uint64_t offset = 0; offset < header->attrs.size && !error; offset += entry_size)
        error = read_attr_entry(reader, (struct file_section){header->attrs.offset + offset, entry_size});
    if (!error)
        error = check_features(reader, header);
    return error ? error : seek(reader, header->data.offset);
}

static int32_t take_attr_record(struct reader *reader)
{
    const uint8_t *body = reader->record.bytes + sizeof reader->record.header;
    size_t body_size = reader->record.header.size - sizeof reader->record.header;
    uint32_t attr_size = 0;
    memcpy(&attr_size, body + offsetof(struct perf_event_attr, size), sizeof attr_size);
    if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > body_size)
        return -EBADMSG;
    int32_t error = add_attr(reader, body, attr_size);
    return error ? error : add_ids(reader, body + attr_size, body_size - attr_size);
}

// All of a file's events keep their id in the same place, so any one's layout tells where.
static int32_t find_event(const struct reader *reader, size_t *event)
{
    *event = 0;
    if (reader->event_count == 1)
        return 0;
    uint64_t type = reader->attrs[0].sample_type;
    uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    size_t word = 1 + (type & PERF_SAMPLE_IDENTIFIER ? 0 : __builtin_popcountll(type & before_id));
    for (size_t i = 0; i < reader->id_count; i++) {
        if (reader->ids[i].id == reader->record.words[word]) {
            *event = reader->ids[i].event;
            return 0;
        }
    }
    return -EBADMSG;
}

static int32_t visit_record(struct reader *reader, perf_data_visitor *visit, void *context)
{
    struct perf_data_item item = {.record = &reader->record};
    struct perf_sample sample;
    if (reader->record.header.type == RECORD_ATTR)
        return take_attr_record(reader);
    if (reader->record.header.type >= RECORD_FIRST_OF_TOOL)
        return 0;
    if (reader->record.header.type == PERF_RECORD_SAMPLE) {
        int32_t error = find_event(reader, &item.event);
        item.attr = &reader->attrs[item.event];
        item.sample = &sample;
        if (!error)
            error = perf_decode_sample(item.record, item.attr, &sample, &reader->storage);
        if (error)
            return error;
    }
    return visit(context, &item);
}

static int32_t read_record(struct reader *reader, uint64_t bytes_left)
{
    struct perf_event_header *header = &reader->record.header;
    int32_t error = read_exactly(reader, header, sizeof *header);
    if (error)
        return error;
    if (header->size < sizeof *header || header->size > bytes_left)
        return -EBADMSG;
    return read_exactly(reader, reader->record.bytes + sizeof *header, header->size - sizeof *header);
}

static bool at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static int32_t read_all(struct reader *reader, perf_data_visitor *visit, void *context)
{
    struct file_header header = {0};
    int32_t result = read_exactly(reader, &header, PIPE_HEADER_SIZE);
    if (result)
        return result;
    if (memcmp(header.magic, PERF_DATA_MAGIC, sizeof header.magic) != 0)
        return -EBADMSG;
    bool is_pipe = header.size == PIPE_HEADER_SIZE;
    if (!is_pipe)
        result = read_file_header(reader, &header);
    uint64_t bytes_left = is_pipe ? UINT64_MAX : header.data.size;
    while (!result && bytes_left && !(is_pipe && at_end(reader->stream))) {
        result = read_record(reader, bytes_left);
        bytes_left -= reader->record.header.size;
        if (!result)
            result = visit_record(reader, visit, context);
    }
    return result;
}

int32_t perf_data_read(FILE *stream, perf_data_visitor *visit, void *context)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return -ENOMEM;
    reader->stream = stream;
    int32_t result = read_all(reader, visit, context);
    free(reader);
    return result;
}
