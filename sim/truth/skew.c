#include "sim/truth/skew.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>

const char *skew_source_name(enum skew_source_kind kind)
{
    static const char *const names[] = {
        [SOURCE_REPORTED] = "reported", [SOURCE_SIAR] = "siar", [SOURCE_NIP] = "nip"};
    if (kind < SOURCE_SAMPLERS)
        return names[kind];
    return sampler_table[kind - SOURCE_SAMPLERS] ? sampler_table[kind - SOURCE_SAMPLERS]->name : NULL;
}

static location function_at(struct code_map *code, uint64_t address)
{
    return code_map_function(code, code_map_locate(code, address));
}

// The second entry of the chain, if the chain begins in the state that `point` is in. Otherwise the two
// belong to different stacks, and say nothing about each other.
static uint64_t second_entry(const struct skew_sample *sample, const struct truth_point *point)
{
    uint64_t context = point->privilege == PRIVILEGE_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
    if (sample->chain_length < 3 || sample->chain[0] != context ||
        point->privilege != sample->truth->nip.privilege)
        return 0;
    return sample->chain[2] < PERF_CONTEXT_MAX ? sample->chain[2] : 0;
}

static struct commit commit_at(struct code_map *code, const struct truth_point *point)
{
    return (struct commit){
        .seq = point->seq, .cycle = point->cycle, .where = code_map_locate(code, point->address)};
}

// The trigger's cycle is that of its event.
static void add_skew(const struct code_map *code, struct skew_source *source, const struct commit *trigger,
                     const struct commit *named, uint64_t period)
{
    source->samples++;
    source->squared_periods += (unsigned __int128)period * period;
    source->exact += named->seq == trigger->seq;
    source->wrong_function +=
        code_map_function(code, named->where) != code_map_function(code, trigger->where);
    tally_add(&source->instructions, named->seq - trigger->seq, 0, 1);
    tally_add(&source->cycles, named->cycle - trigger->cycle, 0, 1);
    tally_add(&source->profile, named->where, 0, period);
}

static void add_point(struct code_map *code, struct skew_source *source, const struct skew_sample *sample,
                      const struct truth_point *point)
{
    if (!point->known)
        return;
    struct commit trigger = commit_at(code, &sample->truth->trigger);
    struct commit named = commit_at(code, point);
    add_skew(code, source, &trigger, &named, sample->period);
    if (sample->data_address && sample->data_address != UINT64_MAX) {
        source->with_data++;
        source->own_data += point->accesses && point->data_address == sample->data_address;
    }
    uint64_t caller = second_entry(sample, point);
    if (caller)
        tally_add(&source->chains, code_map_function(code, named.where), function_at(code, caller), 1);
}

static void add_points(struct code_map *code, struct skew_source *sources, const struct skew_sample *sample)
{
    add_point(code, &sources[SOURCE_REPORTED], sample, sample->reported);
    add_point(code, &sources[SOURCE_SIAR], sample, &sample->truth->sampled);
    add_point(code, &sources[SOURCE_NIP], sample, &sample->truth->nip);
}

static void free_source(struct skew_source *source)
{
    tally_free(&source->instructions);
    tally_free(&source->cycles);
    tally_free(&source->profile);
    tally_free(&source->chains);
}

static void free_batch(struct skew_batch *batch)
{
    for (size_t kind = 0; kind < SOURCE_COUNT; kind++)
        free_source(&batch->sources[kind]);
    free(batch->exact.entries);
    *batch = (struct skew_batch){0};
}

static void add_source(struct skew_source *sum, const struct skew_source *part)
{
    sum->samples += part->samples;
    sum->exact += part->exact;
    sum->wrong_function += part->wrong_function;
    sum->squared_periods += part->squared_periods;
    sum->with_data += part->with_data;
    sum->own_data += part->own_data;
    tally_add_tally(&sum->instructions, &part->instructions);
    tally_add_tally(&sum->cycles, &part->cycles);
    tally_add_tally(&sum->profile, &part->profile);
    tally_add_tally(&sum->chains, &part->chains);
}

static void add_list(struct tally *sum, struct tally_list list)
{
    struct tally_batch batch;
    tally_batch_open(&batch, sum);
    for (size_t index = 0; index < list.size; index++)
        tally_batch_add(&batch, list.entries[index].key, 0, list.entries[index].count);
    tally_batch_close(&batch);
}

struct tally_list skew_open_batch_exact(const struct skew *skew)
{
    return tally_list_gains(&skew->event->profile, &skew->batched);
}

static void merge_batches(struct skew *skew)
{
    for (size_t index = 0; index < MAX_BATCHES; index += 2) {
        struct skew_batch merged = skew->batches[index];
        struct skew_batch *second = &skew->batches[index + 1];
        struct tally exact = {0};
        add_list(&exact, merged.exact);
        add_list(&exact, second->exact);
        free(merged.exact.entries);
        merged.exact = tally_list_gains(&exact, &(struct tally){0});
        tally_free(&exact);
        merged.samples += second->samples;
        for (size_t kind = 0; kind < SOURCE_COUNT; kind++)
            add_source(&merged.sources[kind], &second->sources[kind]);
        free_batch(second);
        skew->batches[index] = (struct skew_batch){0};
        skew->batches[index / 2] = merged;
    }
    skew->closed_batches = MAX_BATCHES / 2;
    skew->batch_size *= 2;
}

// A full batch is closed when the next sample comes, so that the open one is never empty. Its part of the
// exact profile therefore runs one period late, which matters only while batches are tiny.
// No window is split between batches, or they would hide how windows differ.
static struct skew_batch *open_batch(struct skew *skew, uint64_t window)
{
    struct skew_batch *batch = &skew->batches[skew->closed_batches];
    skew->batch_size += !skew->batch_size;
    bool in_same_window = window && window == skew->last_window;
    skew->last_window = window;
    if (batch->samples < skew->batch_size || in_same_window)
        return batch;
    batch->exact = skew_open_batch_exact(skew);
    add_list(&skew->batched, batch->exact);
    if (++skew->closed_batches == MAX_BATCHES)
        merge_batches(skew);
    return &skew->batches[skew->closed_batches];
}

void skew_add(struct skew *skew, const struct skew_sample *sample)
{
    struct code_map *code = skew->truth->flow.code;
    skew->samples++;
    if (!sample->truth->trigger.known || !sample->reported) {
        skew->unexplained++;
        return;
    }
    struct skew_batch *batch = open_batch(skew, sample->window);
    batch->samples++;
    add_points(code, batch->sources, sample);
    add_points(code, skew->sources, sample);
    tally_add(&skew->triggers, code_map_locate(code, sample->truth->trigger.address), 0, sample->period);
}

void skew_add_from_sampler(struct skew *skew, const struct sampler_sample *sample)
{
    const struct code_map *code = skew->truth->flow.code;
    size_t kind = SOURCE_SAMPLERS + sample->sampler;
    struct commit trigger = sample->trigger;
    trigger.cycle = sample->due_cycle;
    add_skew(code, &skew->batches[skew->closed_batches].sources[kind], &trigger, &sample->picked,
             sample->period);
    add_skew(code, &skew->sources[kind], &trigger, &sample->picked, sample->period);
}

void skew_free(struct skew *skew)
{
    for (size_t kind = 0; kind < SOURCE_COUNT; kind++)
        free_source(&skew->sources[kind]);
    for (size_t index = 0; index < MAX_BATCHES; index++)
        free_batch(&skew->batches[index]);
    tally_free(&skew->triggers);
    tally_free(&skew->batched);
}

struct skew_figures skew_figures(const struct tally *histogram)
{
    __int128 sum = 0;
    __int128 absolute = 0;
    TALLY_FOR_EACH (entry, histogram) {
        __int128 weighted = (__int128)(int64_t)entry->key * entry->count;
        sum += weighted;
        absolute += weighted < 0 ? -weighted : weighted;
    }
    double samples = (double)tally_total(histogram);
    return (struct skew_figures){(double)sum / samples, (double)absolute / samples};
}

double skew_effective_samples(const struct skew_source *source)
{
    uint64_t total = tally_total(&source->profile);
    unsigned __int128 whole = total ? (unsigned __int128)total * total / source->squared_periods : 0;
    return (double)whole;
}

double profile_distance(const struct tally *sampled, const struct tally *exact)
{
    // Half the difference is what the two do not share. Whole numbers keep it the same in any order.
    uint64_t sampled_total = tally_total(sampled);
    uint64_t exact_total = tally_total(exact);
    unsigned __int128 shared = 0;
    TALLY_FOR_EACH (entry, sampled) {
        unsigned __int128 one = (unsigned __int128)entry->count * exact_total;
        unsigned __int128 other =
            (unsigned __int128)tally_get(exact, entry->key, entry->subkey) * sampled_total;
        shared += one < other ? one : other;
    }
    unsigned __int128 whole = (unsigned __int128)sampled_total * exact_total;
    return whole ? (double)(whole - shared) / (double)whole : NAN;
}

struct tally profile_by_function(const struct code_map *code, const struct tally *profile)
{
    struct tally functions = {0};
    TALLY_FOR_EACH (entry, profile)
        tally_add(&functions, code_map_function(code, entry->key), 0, entry->count);
    return functions;
}

// These save or restore LR, or set it at will.
static bool is_exempt(const struct function *function)
{
    static const char *const patterns[] = {"_save*",    "_rest*",       "_Unwind_*",
                                           "*longjmp*", "*setcontext*", "*swapcontext*"};
    for (size_t index = 0; index < sizeof patterns / sizeof patterns[0]; index++)
        if (fnmatch(patterns[index], function->symbol, 0) == 0)
            return true;
    return false;
}

struct tally skew_impossible_chains(const struct skew *skew, const struct skew_source *source)
{
    const struct code_map *code = skew->truth->flow.code;
    struct tally possible = {0};
    struct tally impossible = {0};
    TALLY_FOR_EACH (entry, &skew->truth->flow.ran_under)
        tally_add(&possible, code_map_function(code, entry->key), code_map_function(code, entry->subkey), 1);
    TALLY_FOR_EACH (entry, &source->chains) {
        const struct function *callee = code_map_place(code, entry->key).function;
        const struct function *caller = code_map_place(code, entry->subkey).function;
        // A coroutine's first function was never called, and has whatever return address it was given.
        bool outermost = tally_get(&possible, entry->key, 0);
        if (callee && caller && callee != caller && !is_exempt(callee) && !outermost &&
            !tally_get(&possible, entry->key, entry->subkey))
            tally_add(&impossible, entry->key, entry->subkey, entry->count);
    }
    tally_free(&possible);
    return impossible;
}
