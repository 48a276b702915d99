#include "sim/truth/analysis.h"

void analysis_free(struct analysis *analysis)
{
    sampler_bank_free(&analysis->bank);
    topdown_free(&analysis->topdown);
    tally_free(&analysis->executions);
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
        event->unowned += tip_attribute(&commits, &event->profile);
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
