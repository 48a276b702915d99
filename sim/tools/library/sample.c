#include "sim/tools/library/sample.h"

struct values {
    size_t count;
    uint64_t value; // the one asked for
};

static struct values one_if(bool present, uint64_t value)
{
    return (struct values){present, value};
}

#define LIST(count, element) ((struct values){count, index < (count) ? (element) : 0})

static struct values reported(const struct session_sample *whole, enum pmusim_field field, size_t index)
{
    const struct perf_sample *sample = whole->sample;
    uint64_t type = whole->event->perf->attr.sample_type;
    size_t chain_length = type & PERF_SAMPLE_CALLCHAIN ? sample->chain_length : 0;
    size_t branch_count = type & PERF_SAMPLE_BRANCH_STACK ? sample->branch_count : 0;
    switch (field) {
    case PMUSIM_IP:
        return one_if(true, sample->ip);
    case PMUSIM_MISC:
        return one_if(true, sample->misc);
    case PMUSIM_PID:
        return one_if(true, sample->origin.pid);
    case PMUSIM_TID:
        return one_if(true, sample->origin.tid);
    case PMUSIM_TIME:
        return one_if(true, sample->origin.time);
    case PMUSIM_PERIOD:
        return one_if(true, sample->period);
    case PMUSIM_ADDRESS:
        return one_if(type & PERF_SAMPLE_ADDR, sample->address);
    case PMUSIM_DATA_SOURCE:
        return one_if(type & PERF_SAMPLE_DATA_SRC, sample->data_source);
    case PMUSIM_WEIGHT:
        return one_if(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), sample->weight);
    case PMUSIM_CALL_CHAIN:
        return LIST(chain_length, sample->chain[index]);
    case PMUSIM_BRANCH_FROM:
        return LIST(branch_count, sample->branches[index].from);
    case PMUSIM_BRANCH_TO:
        return LIST(branch_count, sample->branches[index].to);
    default:
        return one_if(false, 0);
    }
}

// Each point has three fields in a row.
static struct values part_of(const struct truth_point *point, size_t part)
{
    const uint64_t parts[] = {point->seq, point->address, point->cycle};
    return one_if(point->known, parts[part]);
}

static struct values look_up(const struct session_sample *whole, enum pmusim_field field, size_t index)
{
    const struct sample_truth *truth = whole->truth;
    size_t branch_count = whole->event->truth.branch_request ? truth->branch_count : 0;
    switch (field) {
    case PMUSIM_TRIGGER_SEQ ... PMUSIM_TRIGGER_CYCLE:
        return part_of(&truth->trigger, field - PMUSIM_TRIGGER_SEQ);
    case PMUSIM_NIP_SEQ ... PMUSIM_NIP_CYCLE:
        return part_of(&truth->nip, field - PMUSIM_NIP_SEQ);
    case PMUSIM_SAMPLED_SEQ ... PMUSIM_SAMPLED_CYCLE:
        return part_of(&truth->sampled, field - PMUSIM_SAMPLED_SEQ);
    case PMUSIM_REPORTED_SEQ:
        return whole->reported ? part_of(whole->reported, 0) : one_if(false, 0);
    case PMUSIM_TRUE_ADDRESS:
        return one_if(truth->trigger.known && truth->trigger.accesses, truth->trigger.data_address);
    case PMUSIM_TRUE_STACK:
        return LIST(truth->depth, truth->stack[index]);
    case PMUSIM_TRUE_BRANCH_FROM:
        return LIST(branch_count, truth->branches[index].from);
    case PMUSIM_TRUE_BRANCH_TO:
        return LIST(branch_count, truth->branches[index].to);
    default:
        return reported(whole, field, index);
    }
}

size_t pmusim_count(const struct pmusim_sample *sample, enum pmusim_field field)
{
    return look_up(sample->whole, field, 0).count;
}

uint64_t pmusim_value(const struct pmusim_sample *sample, enum pmusim_field field, size_t index)
{
    struct values found = look_up(sample->whole, field, index);
    return index < found.count ? found.value : 0;
}

const char *pmusim_event(const struct pmusim_sample *sample)
{
    return sample->whole->event->name;
}

const char *pmusim_function(const struct pmusim_sample *sample, uint64_t address)
{
    struct code_map *code = sample->session->machine.code;
    const struct function *function = code_map_place(code, code_map_locate(code, address)).function;
    return function ? function->name : NULL;
}

const void *pmusim_perf_record(const struct pmusim_sample *sample)
{
    return &sample->session->record;
}

const void *pmusim_perf_attr(const struct pmusim_sample *sample)
{
    return &sample->whole->event->perf->attr;
}
