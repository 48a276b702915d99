#include "traces/perf_data_layout.h"
#include "traces/perf_swap.h"

#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    WORD = sizeof(uint64_t),
    MAX_EVENTS = 1024,
    MAX_IDS = 65536,
};

struct reader {
    FILE *stream;
    bool big_endian;
    perf_data_visitor *visit; // or NULL
    void *context;
    FILE *contents; // for perf_data_expand(); or NULL

    struct perf_event_attr attrs[MAX_EVENTS];
    size_t event_count;
    struct {
        uint64_t id;
        size_t event;
    } ids[MAX_IDS];
    size_t id_count;
    union perf_record record;
    struct perf_sample_storage storage;

    ZSTD_DStream *expander; // NULL before the first COMPRESSED record
    union perf_record expanded;
    size_t expanded_size; // of a record that may go on in the next COMPRESSED one
};

static void note_contents(const struct reader *reader, const void *bytes, size_t size)
{
    if (reader->contents)
        fwrite(bytes, 1, size, reader->contents);
}

static void words_to_host(const struct reader *reader, void *words, size_t size)
{
    if (reader->big_endian)
        perf_swap_words(words, size);
}

static struct perf_event_header header_of(const struct reader *reader, const union perf_record *record)
{
    struct perf_event_header header = record->header;
    if (reader->big_endian)
        perf_swap_header(&header);
    return header;
}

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
    if (reader->big_endian)
        perf_swap_attr(attr, sizeof *attr, PERF_FROM_BIG_ENDIAN);
    note_contents(reader, bytes, size);
    return attr->size == size ? 0 : -EBADMSG;
}

static int32_t add_ids(struct reader *reader, const uint8_t *bytes, size_t size)
{
    if (size / WORD > MAX_IDS - reader->id_count)
        return -E2BIG;
    for (size_t i = 0; i < size / WORD; i++) {
        memcpy(&reader->ids[reader->id_count].id, bytes + i * WORD, WORD);
        words_to_host(reader, &reader->ids[reader->id_count].id, WORD);
        reader->ids[reader->id_count++].event = reader->event_count - 1;
    }
    note_contents(reader, bytes, size);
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
    words_to_host(reader, &ids, sizeof ids);
    error = add_attr(reader, reader->record.bytes, attr_size);
    if (!error)
        error = read_section(reader, ids);
    return error ? error : add_ids(reader, reader->record.bytes, ids.size);
}

static int32_t note_feature(struct reader *reader, uint32_t feature, struct file_section section)
{
    int32_t error = 0;
    for (uint64_t done = 0; done < section.size && !error; done += sizeof reader->record) {
        uint64_t size =
            section.size - done < sizeof reader->record ? section.size - done : sizeof reader->record;
        error = read_section(reader, (struct file_section){section.offset + done, size});
        if (feature == FEATURE_COMPRESSED)
            memset(reader->record.bytes + COMPRESSION_RATIO_OFFSET, 0, sizeof(uint32_t));
        note_contents(reader, &reader->record, size);
    }
    return error;
}

// A file that was cut short in its features would otherwise pass for whole.
static int32_t check_features(struct reader *reader, const struct file_header *header)
{
    if (fseeko(reader->stream, 0, SEEK_END))
        return -errno;
    uint64_t file_size = (uint64_t)ftello(reader->stream);
    struct file_section entry = {header->data.offset + header->data.size, sizeof entry};
    int32_t error = 0;
    note_contents(reader, header->features, sizeof header->features);
    for (uint32_t feature = 0; feature < 8 * sizeof header->features && !error; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        struct file_section section;
        error = read_section(reader, entry);
        memcpy(&section, reader->record.bytes, sizeof section);
        words_to_host(reader, &section, sizeof section);
        if (!error && (section.offset > file_size || section.size > file_size - section.offset))
            error = -EBADMSG;
        if (!error && reader->contents)
            error = note_feature(reader, feature, section);
        entry.offset += entry.size;
    }
    return error || entry.offset <= file_size ? error : -EBADMSG;
}

// Leaves the stream at the first record.
static int32_t read_file_header(struct reader *reader, struct file_header *header)
{
    int32_t error =
        read_exactly(reader, (uint8_t *)header + PIPE_HEADER_SIZE, sizeof *header - PIPE_HEADER_SIZE);
    words_to_host(reader, (uint8_t *)header + PIPE_HEADER_SIZE, sizeof *header - PIPE_HEADER_SIZE);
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
    attr_size = reader->big_endian ? bswap_32(attr_size) : attr_size;
    if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > body_size)
        return -EBADMSG;
    int32_t error = add_attr(reader, body, attr_size);
    return error ? error : add_ids(reader, body + attr_size, body_size - attr_size);
}

// All of a file's events keep their id in the same place, so any one's layout tells where.
static int32_t find_event(const struct reader *reader, const union perf_record *record, size_t *event)
{
    *event = 0;
    if (reader->event_count == 1 || record->header.type != PERF_RECORD_SAMPLE)
        return 0;
    uint64_t type = reader->attrs[0].sample_type;
    uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    size_t word = 1 + (type & PERF_SAMPLE_IDENTIFIER ? 0 : __builtin_popcountll(type & before_id));
    uint64_t id = record->words[word];
    words_to_host(reader, &id, WORD);
    for (size_t i = 0; i < reader->id_count; i++) {
        if (reader->ids[i].id == id) {
            *event = reader->ids[i].event;
            return 0;
        }
    }
    return -EBADMSG;
}

// Its header is in the host's order, and the rest as in the file.
static int32_t visit_record(struct reader *reader, union perf_record *record)
{
    struct perf_data_item item = {.record = record};
    struct perf_sample sample;
    note_contents(reader, record, record->header.size);
    if (record->header.type >= RECORD_FIRST_OF_TOOL || !reader->visit)
        return 0;
    int32_t error = find_event(reader, record, &item.event);
    if (reader->big_endian)
        perf_swap_body(record, &reader->attrs[item.event], PERF_FROM_BIG_ENDIAN);
    if (!error && record->header.type == PERF_RECORD_SAMPLE) {
        item.attr = &reader->attrs[item.event];
        item.sample = &sample;
        error = perf_decode_sample(record, item.attr, &sample, &reader->storage);
    }
    return error ? error : reader->visit(reader->context, &item);
}

// Asks zstd for a header and then for the rest of its record, until it has no more to give.
static int32_t visit_compressed(struct reader *reader)
{
    union perf_record *record = &reader->expanded;
    ZSTD_inBuffer input = {reader->record.bytes, reader->record.header.size, sizeof record->header};
    if (!reader->expander)
        reader->expander = ZSTD_createDStream();
    int32_t result = reader->expander ? 0 : -ENOMEM;
    while (!result) {
        bool has_header = reader->expanded_size >= sizeof record->header;
        size_t wanted = has_header ? header_of(reader, record).size : sizeof record->header;
        ZSTD_outBuffer output = {record->bytes, wanted, reader->expanded_size};
        if (wanted < sizeof record->header)
            return -EBADMSG;
        if (output.pos == wanted) {
            record->header = header_of(reader, record);
            reader->expanded_size = 0;
            result = visit_record(reader, record);
            continue;
        }
        if (ZSTD_isError(ZSTD_decompressStream(reader->expander, &output, &input)))
            return -EBADMSG;
        reader->expanded_size = output.pos;
        if (output.pos < wanted && input.pos == input.size)
            break;
    }
    return result;
}

static int32_t take_record(struct reader *reader)
{
    if (reader->record.header.type == RECORD_ATTR)
        return take_attr_record(reader);
    return reader->record.header.type == RECORD_COMPRESSED ? visit_compressed(reader)
                                                           : visit_record(reader, &reader->record);
}

static int32_t read_record(struct reader *reader, uint64_t bytes_left)
{
    struct perf_event_header *header = &reader->record.header;
    int32_t error = read_exactly(reader, header, sizeof *header);
    if (error)
        return error;
    *header = header_of(reader, &reader->record);
    if (header->size < sizeof *header || header->size > bytes_left)
        return -EBADMSG;
    return read_exactly(reader, reader->record.bytes + sizeof *header, header->size - sizeof *header);
}

static bool at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static int32_t read_all(struct reader *reader)
{
    struct file_header header = {0};
    int32_t result = read_exactly(reader, &header, PIPE_HEADER_SIZE);
    if (result)
        return result;
    note_contents(reader, &header, PIPE_HEADER_SIZE);
    reader->big_endian = memcmp(header.magic, PERF_DATA_BIG_ENDIAN_MAGIC, sizeof header.magic) == 0;
    words_to_host(reader, &header, PIPE_HEADER_SIZE);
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
            result = take_record(reader);
    }
    return result || !reader->expanded_size ? result : -EBADMSG;
}

static int32_t read_file(FILE *stream, perf_data_visitor *visit, void *context, FILE *contents)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return -ENOMEM;
    reader->stream = stream;
    reader->visit = visit;
    reader->context = context;
    reader->contents = contents;
    int32_t result = read_all(reader);
    if (!result && contents && !reader->expander)
        result = -ENODATA;
    ZSTD_freeDStream(reader->expander);
    free(reader);
    return result;
}

int32_t perf_data_read(FILE *stream, perf_data_visitor *visit, void *context)
{
    return read_file(stream, visit, context, NULL);
}

int32_t perf_data_expand(FILE *stream, FILE *contents)
{
    return read_file(stream, NULL, NULL, contents);
}
