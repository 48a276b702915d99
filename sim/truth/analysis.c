#include "sim/truth/analysis.h"

#include "sim/base/error.h"
#include "sim/base/splitmix.h"

#include <stdlib.h>

void analysis_free(struct analysis *analysis)
{
    sampler_bank_free(&analysis->bank);
    topdown_free(&analysis->topdown);
    tally_free(&analysis->executions);
}

struct analysis *analysis_for_cpu(const struct analysis *first, uint32_t cpu)
{
    struct analysis *other = allocate(1, sizeof *other);
    *other = (struct analysis){
        .attribution = first->attribution,
        // Threads that do the same work must not be sampled at the same places.
        .bank = {.chosen = first->bank.chosen,
                 .period = first->bank.period,
                 .seed = scramble(first->bank.seed) + cpu,
                 .deliver = first->bank.deliver,
                 .context = first->bank.context},
        .topdown = {.config = first->topdown.config, .by_instruction = first->topdown.by_instruction},
        .counts_executions = first->counts_executions,
    };
    return other;
}

void analysis_add_and_free(struct analysis *first, struct analysis *other)
{
    topdown_add(&first->topdown, &other->topdown);
    tally_add_tally(&first->executions, &other->executions);
    analysis_free(other);
    free(other);
}

void analysis_end_window(struct analysis *analysis)
{
    analysis->bank.open_count = 0;
    analysis->last = (struct commit){0};
}

uint64_t truth_profile_unit(const struct truth_event *event)
{
    return event->analysis && event->analysis->attribution == ATTRIBUTION_TIP ? TIP_CYCLE : 1;
}

static void count_executions(struct tally *executions, struct code_map *code, const struct span *span)
{
    for (uint64_t seq = span->first; seq < span->completed; seq++) {
        const struct slot *slot = span_slot(span, seq);
        if (slot_has(slot, SIGNAL_INSTRUCTION))
            tally_add(executions, code_map_locate(code, slot->record->address), slot->record->decoded.length,
                      1);
    }
}

void analysis_watch(struct truth_event *event, struct code_map *code, const struct span *span, bool measured,
                    uint64_t profiled)
{
    struct analysis *analysis = event->analysis;
    const struct commit_span commits = {code, span, &analysis->last};
    analysis->last.interrupted |= span->privilege != analysis->last.privilege;
    if (profiled && analysis->attribution == ATTRIBUTION_TIP)
        event->unowned += tip_attribute(&commits, &(event->first ? event->first : event)->profile);
    if (analysis->bank.chosen)
        sampler_bank_watch(&analysis->bank, &commits, event->choice, profiled, analysis->attribution);
    if (measured && analysis->topdown.config)
        topdown_watch(&analysis->topdown, &commits);
    if (event->enabled && analysis->counts_executions && span->privilege == PRIVILEGE_USER)
        count_executions(&analysis->executions, code, span);
    analysis->last = commit_before(&commits, span->completed);
}

void analysis_move_trigger(struct truth_event *event, const struct span *span)
{
    const struct commit *last = &event->analysis->last;
    struct truth_point *trigger = &event->sample.trigger;
    if (event->analysis->attribution != ATTRIBUTION_TIP)
        return;
    if (commit_flushes(last) && window_is_empty(span, trigger->seq, trigger->cycle)) {
        *trigger =
            (struct truth_point){true, last->seq, last->address, trigger->cycle, last->privilege, false, 0};
        event->sample.depth = 0;
    } else {
        trigger->seq = tip_draw(span, trigger->seq, trigger->cycle);
    }
}

void analysis_flush(struct analysis *analysis, const struct span *span)
{
    analysis->last.interrupted = true;
    sampler_bank_flush(&analysis->bank, span, analysis->attribution);
}
