#include "traces/perf_record.h"

#include <errno.h>

enum {
    WORD = sizeof(uint64_t)
};

struct decoder {
    const uint64_t *next;
    size_t words_left;
    bool overrun;
};

// Returns NULL, and remembers it, if the record is too short.
static const void *take(struct decoder *in, uint64_t count, size_t words_each)
{
    if (count > in->words_left / words_each) {
        in->overrun = true;
        return NULL;
    }
    const uint64_t *start = in->next;
    in->next += count * words_each;
    in->words_left -= count * words_each;
    return start;
}

static uint64_t take_word(struct decoder *in)
{
    const uint64_t *word = take(in, 1, 1);
    return word ? *word : 0;
}

static uint64_t take_word_if(struct decoder *in, uint64_t present)
{
    return present ? take_word(in) : 0;
}

static void take_reading(struct decoder *in, uint64_t format, struct perf_reading *reading,
                         struct perf_count *counts)
{
    bool group = format & PERF_FORMAT_GROUP;
    uint64_t first = take_word(in);
    reading->time_enabled = take_word_if(in, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    reading->time_running = take_word_if(in, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    reading->count = group ? first : 1;
    reading->counts = counts;
    for (size_t i = 0; i < reading->count && !in->overrun; i++) {
        counts[i].value = group ? take_word(in) : first;
        counts[i].id = take_word_if(in, format & PERF_FORMAT_ID);
        counts[i].lost = take_word_if(in, format & PERF_FORMAT_LOST);
    }
}

// The data begins in the second half of the word that holds its size.
static void take_raw(struct decoder *in, struct perf_sample *sample)
{
    sample->raw = (const uint8_t *)in->next + sizeof(uint32_t);
    sample->raw_size = (uint32_t)take_word(in);
    take(in, (sample->raw_size + sizeof(uint32_t) - 1) / WORD, 1);
}

static void take_registers(struct decoder *in, uint64_t mask, struct perf_registers *registers,
                           uint64_t *values)
{
    *registers = (struct perf_registers){take_word(in), values};
    for (int32_t number = 0; number < PERF_REGISTER_COUNT; number++)
        values[number] =
            take_word_if(in, registers->abi != PERF_SAMPLE_REGS_ABI_NONE && (mask >> number & 1));
}

static void take_user_stack(struct decoder *in, struct perf_sample *sample)
{
    uint64_t size = take_word(in);
    if (!size)
        return;
    sample->user_stack = take(in, size / WORD, 1);
    sample->user_stack_size = take_word(in);
    in->overrun |= size % WORD || sample->user_stack_size > size;
}

static void take_variable_fields(struct decoder *in, const struct perf_event_attr *attr,
                                 struct perf_sample *sample, struct perf_sample_storage *storage)
{
    if (attr->sample_type & PERF_SAMPLE_READ)
        take_reading(in, attr->read_format, &sample->reading, storage->counts);
    if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = take_word(in);
        sample->chain = take(in, sample->chain_length, 1);
    }
    if (attr->sample_type & PERF_SAMPLE_RAW)
        take_raw(in, sample);
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
        sample->branch_count = take_word(in);
        sample->branch_hardware_index =
            take_word_if(in, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
        sample->branches = take(in, sample->branch_count, sizeof *sample->branches / WORD);
    }
    if (attr->sample_type & PERF_SAMPLE_REGS_USER)
        take_registers(in, attr->sample_regs_user, &sample->user_registers, storage->user_registers);
    if (attr->sample_type & PERF_SAMPLE_STACK_USER)
        take_user_stack(in, sample);
}

static void take_leading_fields(struct decoder *in, uint64_t type, struct perf_sample *sample)
{
    sample->origin.id = take_word_if(in, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_word_if(in, type & PERF_SAMPLE_IP);
    uint64_t task = take_word_if(in, type & PERF_SAMPLE_TID);
    sample->origin.pid = (uint32_t)task;
    sample->origin.tid = (uint32_t)(task >> 32);
    sample->origin.time = take_word_if(in, type & PERF_SAMPLE_TIME);
    sample->address = take_word_if(in, type & PERF_SAMPLE_ADDR);
    if (type & PERF_SAMPLE_ID)
        sample->origin.id = take_word(in);
    sample->origin.stream_id = take_word_if(in, type & PERF_SAMPLE_STREAM_ID);
    sample->origin.cpu = (uint32_t)take_word_if(in, type & PERF_SAMPLE_CPU);
    sample->period = take_word_if(in, type & PERF_SAMPLE_PERIOD);
}

int32_t perf_decode_sample(const union perf_record *record, const struct perf_event_attr *attr,
                           struct perf_sample *sample, struct perf_sample_storage *storage)
{
    uint64_t type = attr->sample_type;
    if (type & ~PERF_SAMPLE_ENCODABLE)
        return -EOPNOTSUPP;
    if (record->header.size < sizeof record->header || record->header.size % WORD)
        return -EBADMSG;
    struct decoder in = {record->words + 1, record->header.size / WORD - 1, false};
    *sample = (struct perf_sample){.misc = record->header.misc};
    take_leading_fields(&in, type, sample);
    take_variable_fields(&in, attr, sample, storage);
    sample->weight = take_word_if(&in, type & PERF_SAMPLE_WEIGHT_TYPE);
    sample->data_source = take_word_if(&in, type & PERF_SAMPLE_DATA_SRC);
    sample->transaction = take_word_if(&in, type & PERF_SAMPLE_TRANSACTION);
    if (type & PERF_SAMPLE_REGS_INTR)
        take_registers(&in, attr->sample_regs_intr, &sample->interrupt_registers,
                       storage->interrupt_registers);
    sample->physical_address = take_word_if(&in, type & PERF_SAMPLE_PHYS_ADDR);
    sample->data_page_size = take_word_if(&in, type & PERF_SAMPLE_DATA_PAGE_SIZE);
    sample->code_page_size = take_word_if(&in, type & PERF_SAMPLE_CODE_PAGE_SIZE);
    return in.overrun || in.words_left ? -EBADMSG : 0;
}
