#include "traces/perf_record.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    WORD = sizeof(uint64_t),
    MAX_RECORD_SIZE = PERF_RECORD_CAPACITY - WORD,
};

// `size` goes on growing past `capacity`, so that one test at the end finds an overflow.
struct encoder {
    uint8_t *bytes;
    size_t size, capacity;
};

static inline void put(struct encoder *out, const void *data, size_t size)
{
    if (size && size <= out->capacity && out->size <= out->capacity - size)
        memcpy(out->bytes + out->size, data, size);
    out->size += size;
}

static inline void put_word(struct encoder *out, uint64_t word)
{
    put(out, &word, WORD);
}

static inline void put_word_if(struct encoder *out, uint64_t wanted, uint64_t word)
{
    if (wanted)
        put_word(out, word);
}

static uint64_t halves(uint32_t first, uint32_t second)
{
    return first | (uint64_t)second << 32;
}

static void pad_to_word(struct encoder *out)
{
    static const uint8_t zeros[WORD];
    put(out, zeros, -out->size % WORD);
}

static void put_text(struct encoder *out, const char *text)
{
    put(out, text, strlen(text) + 1);
    pad_to_word(out);
}

static struct encoder begin(union perf_record *record, uint32_t type, uint16_t misc)
{
    record->header = (struct perf_event_header){.type = type, .misc = misc};
    return (struct encoder){record->bytes, sizeof record->header, MAX_RECORD_SIZE};
}

static int32_t end(union perf_record *record, const struct encoder *out)
{
    if (out->size > out->capacity)
        return -E2BIG;
    record->header.size = (uint16_t)out->size;
    return record->header.size;
}

static int32_t end_with_origin(union perf_record *record, struct encoder *out,
                               const struct perf_event_attr *attr, const struct perf_origin *origin)
{
    uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
    put_word_if(out, type & PERF_SAMPLE_TID, halves(origin->pid, origin->tid));
    put_word_if(out, type & PERF_SAMPLE_TIME, origin->time);
    put_word_if(out, type & PERF_SAMPLE_ID, origin->id);
    put_word_if(out, type & PERF_SAMPLE_STREAM_ID, origin->stream_id);
    put_word_if(out, type & PERF_SAMPLE_CPU, origin->cpu);
    put_word_if(out, type & PERF_SAMPLE_IDENTIFIER, origin->id);
    return end(record, out);
}

static void put_reading(struct encoder *out, uint64_t format, const struct perf_reading *reading)
{
    bool group = format & PERF_FORMAT_GROUP;
    put_word(out, group ? reading->count : reading->counts[0].value);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, reading->time_enabled);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, reading->time_running);
    for (size_t i = 0; i < (group ? reading->count : 1); i++) {
        put_word_if(out, group, reading->counts[i].value);
        put_word_if(out, format & PERF_FORMAT_ID, reading->counts[i].id);
        put_word_if(out, format & PERF_FORMAT_LOST, reading->counts[i].lost);
    }
}

// The size counts the padding, which ends the data on a word boundary.
static void put_raw(struct encoder *out, const struct perf_sample *sample)
{
    uint32_t size = (uint32_t)(sample->raw_size + -(sizeof(uint32_t) + sample->raw_size) % WORD);
    put(out, &size, sizeof size);
    put(out, sample->raw, sample->raw_size);
    pad_to_word(out);
}

static void put_registers(struct encoder *out, uint64_t mask, const struct perf_registers *registers)
{
    put_word(out, registers->abi);
    if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    for (; mask; mask &= mask - 1)
        put_word(out, registers->values[__builtin_ctzll(mask)]);
}

static void put_variable_fields(struct encoder *out, const struct perf_event_attr *attr,
                                const struct perf_sample *sample)
{
    if (attr->sample_type & PERF_SAMPLE_READ)
        put_reading(out, attr->read_format, &sample->reading);
    if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
        put_word(out, sample->chain_length);
        put(out, sample->chain, sample->chain_length * WORD);
    }
    if (attr->sample_type & PERF_SAMPLE_RAW)
        put_raw(out, sample);
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
        put_word(out, sample->branch_count);
        put_word_if(out, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX,
                    sample->branch_hardware_index);
        put(out, sample->branches, sample->branch_count * sizeof *sample->branches);
    }
    if (attr->sample_type & PERF_SAMPLE_REGS_USER)
        put_registers(out, attr->sample_regs_user, &sample->user_registers);
}

static void put_trailing_fields(struct encoder *out, const struct perf_event_attr *attr,
                                const struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    put_word_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
    put_word_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
    put_word_if(out, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
    if (type & PERF_SAMPLE_REGS_INTR)
        put_registers(out, attr->sample_regs_intr, &sample->interrupt_registers);
    put_word_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
    put_word_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
    put_word_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
}

// The size of the dump, the dump, and how much of it is valid. As in Linux, it shrinks to fit the record.
static void put_user_stack(struct encoder *out, const struct perf_event_attr *attr,
                           const struct perf_sample *sample)
{
    struct encoder rest = {.size = out->size + 2 * (size_t)WORD};
    put_trailing_fields(&rest, attr, sample);
    size_t room = sample->user_stack && rest.size < out->capacity ? out->capacity - rest.size : 0;
    size_t size = attr->sample_stack_user < room ? attr->sample_stack_user : room;
    size_t valid = sample->user_stack_size < size ? sample->user_stack_size : size;
    put_word(out, size);
    if (!size)
        return;
    put(out, sample->user_stack, valid);
    memset(out->bytes + out->size, 0, size - valid);
    out->size += size - valid;
    put_word(out, valid);
}

int32_t perf_encode_sample(union perf_record *record, const struct perf_event_attr *attr,
                           const struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    struct encoder out = begin(record, PERF_RECORD_SAMPLE, sample->misc);
    put_word_if(&out, type & PERF_SAMPLE_IDENTIFIER, sample->origin.id);
    put_word_if(&out, type & PERF_SAMPLE_IP, sample->ip);
    put_word_if(&out, type & PERF_SAMPLE_TID, halves(sample->origin.pid, sample->origin.tid));
    put_word_if(&out, type & PERF_SAMPLE_TIME, sample->origin.time);
    put_word_if(&out, type & PERF_SAMPLE_ADDR, sample->address);
    put_word_if(&out, type & PERF_SAMPLE_ID, sample->origin.id);
    put_word_if(&out, type & PERF_SAMPLE_STREAM_ID, sample->origin.stream_id);
    put_word_if(&out, type & PERF_SAMPLE_CPU, sample->origin.cpu);
    put_word_if(&out, type & PERF_SAMPLE_PERIOD, sample->period);
    put_variable_fields(&out, attr, sample);
    if (type & PERF_SAMPLE_STACK_USER)
        put_user_stack(&out, attr, sample);
    put_trailing_fields(&out, attr, sample);
    return end(record, &out);
}

// Device and inode would tell of the host, so without a build id these bytes stay 0.
static void put_file_identity(struct encoder *out, union perf_record *record,
                              const struct perf_event_attr *attr, const struct perf_mapping *mapping)
{
    struct {
        uint32_t size;
        uint8_t bytes[PERF_BUILD_ID_CAPACITY];
    } identity = {0};
    if (attr->build_id && mapping->build_id && mapping->build_id_size <= sizeof identity.bytes) {
        record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        identity.size = (uint32_t)mapping->build_id_size;
        memcpy(identity.bytes, mapping->build_id, identity.size);
    }
    put(out, &identity, sizeof identity);
}

int32_t perf_encode_mapping(union perf_record *record, const struct perf_event_attr *attr,
                            const struct perf_origin *origin, const struct perf_mapping *mapping)
{
    uint16_t misc = mapping->mode | (mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
    struct encoder out = begin(record, attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc);
    put_word(&out, halves(origin->pid, origin->tid));
    put_word(&out, mapping->address);
    put_word(&out, mapping->size);
    put_word(&out, mapping->offset);
    if (attr->mmap2) {
        put_file_identity(&out, record, attr, mapping);
        put_word(&out, halves(mapping->protection, mapping->flags));
    }
    put_text(&out, mapping->path);
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_comm(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, const char *name, bool by_exec)
{
    struct encoder out = begin(record, PERF_RECORD_COMM, by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_word(&out, halves(origin->pid, origin->tid));
    put_text(&out, name);
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_task(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, uint32_t type, const struct perf_task *task)
{
    struct encoder out = begin(record, type, 0);
    put_word(&out, halves(task->pid, task->parent_pid));
    put_word(&out, halves(task->tid, task->parent_tid));
    put_word(&out, origin->time);
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_lost(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, uint64_t count)
{
    struct encoder out = begin(record, PERF_RECORD_LOST, 0);
    put_word(&out, origin->id);
    put_word(&out, count);
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_throttle(union perf_record *record, const struct perf_event_attr *attr,
                             const struct perf_origin *origin, uint32_t type)
{
    struct encoder out = begin(record, type, 0);
    put_word(&out, origin->time);
    put_word(&out, origin->id);
    put_word(&out, origin->stream_id);
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_switch(union perf_record *record, const struct perf_event_attr *attr,
                           const struct perf_origin *origin, uint16_t misc, const struct perf_task *other)
{
    struct encoder out = begin(record, other ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, misc);
    if (other)
        put_word(&out, halves(other->pid, other->tid));
    return end_with_origin(record, &out, attr, origin);
}

int32_t perf_encode_reading(void *buffer, size_t capacity, uint64_t read_format,
                            const struct perf_reading *reading)
{
    struct encoder out = {buffer, 0, capacity};
    put_reading(&out, read_format, reading);
    return out.size > capacity ? -ENOSPC : (int32_t)out.size;
}
