#include "sim/truth/truth.h"

#include "sim/truth/analysis.h"

#include <string.h>

void truth_watch(struct truth *truth, struct truth_event *event)
{
    event->next = truth->events;
    truth->events = event;
}

void truth_free(struct truth *truth)
{
    for (struct truth_event *event = truth->events; event; event = event->next)
        tally_free(&event->profile);
    control_flow_free(&truth->flow);
}

static struct truth_point point_of(const struct record *record, uint64_t seq, uint64_t cycle)
{
    bool accesses = record->data_size != 0;
    return (struct truth_point){
        true, seq, record->address, cycle, record->privilege, accesses, accesses ? record->data_address : 0};
}

// A cycle can overflow a counter before the instruction that it belongs to has been fetched.
static void identify_trigger(struct truth *truth, struct truth_event *event, const struct span *span,
                             uint64_t followed)
{
    struct sample_truth *sample = &event->sample;
    uint64_t seq = sample->trigger.seq;
    if (!event->overflowed || sample->trigger.known || seq >= span->end)
        return;
    sample->trigger = point_of(span_slot(span, seq)->record, seq, sample->trigger.cycle);
    if (truth->follows_stacks)
        sample->depth = control_flow_stack_at(&truth->flow, span, followed, seq, sample->stack);
}

static void add_to_profile(struct code_map *code, struct truth_event *event, const struct event_share *shares,
                           uint32_t count)
{
    if (count && !shares[count - 1].record)
        event->unowned += shares[--count].events;
    struct tally_batch profile;
    tally_batch_open(&profile, &(event->first ? event->first : event)->profile);
    for (const struct event_share *share = shares; share < shares + count; share++)
        tally_batch_add(&profile, code_map_locate(code, share->record->address), 0, share->events);
    tally_batch_close(&profile);
}

static void count_event(struct truth *truth, struct truth_event *event, const struct span *span)
{
    if (event->unowned && span->first != span->end) {
        struct event_share share = span_share(span, span->first, event->unowned);
        add_to_profile(truth->flow.code, event, &share, 1);
        event->unowned = 0;
    }
    bool counting = event->placed && truth->thawed[event->unit] && !event->counter_stopped;
    bool measured = event->in_privilege[span->privilege] && (counting || event->enabled);
    uint64_t events = measured ? span_count(span, event->choice) : 0;
    *(counting ? &event->counted : &event->missed) += events;
    bool in_profile = counting || !truth->in_handler;
    event->missed_in_handler += in_profile ? 0 : events;
    bool is_overhead = truth->writing_sample || event->stopping;
    uint64_t profiled = in_profile && event->keeps_profile && !is_overhead ? events : 0;
    if (event->analysis)
        analysis_watch(event, truth->flow.code, span, measured, profiled);
    // Otherwise the analysis has shared the cycles out.
    if (profiled && truth_profile_unit(event) == 1) {
        struct event_share shares[MAX_SPAN + 1];
        add_to_profile(truth->flow.code, event, shares, span_shares(span, event->choice, shares));
    }
}

static void follow_branches(struct truth *truth, const struct span *span)
{
    bool measured = truth->events && truth->events->enabled && !truth->in_handler;
    struct event_share taken[MAX_SPAN + 1];
    uint32_t count = span_shares(span, (struct signal_choice){SIGNAL_TAKEN_BRANCH, false}, taken);
    control_flow_follow(&truth->flow, taken, count, measured);
    for (uint32_t index = 0; index < count && truth->history.hardware_filter; index++) {
        const struct slot *slot = span_slot(span, taken[index].seq);
        branch_history_add(&truth->history, slot->record, slot_has(slot, SIGNAL_MISPREDICT));
    }
}

static void watch_span(struct truth *truth, const struct span *span)
{
    for (struct truth_event *event = truth->events; event; event = event->next) {
        identify_trigger(truth, event, span, span->first);
        count_event(truth, event, span);
    }
    if (truth->in_handler)
        truth->handler_cycles += span->to.cycle - span->from.cycle;
    else if (truth->events && truth->events->enabled)
        truth->measured_cycles += span->to.cycle - span->from.cycle;
    if (truth->follows_stacks)
        follow_branches(truth, span);
}

static void watch_span_to_milestone(struct truth *truth, const struct span *span)
{
    struct truth_milestone *milestone = truth->milestone;
    if (milestone->left > span->completed - span->first) {
        milestone->left -= span->completed - span->first;
        watch_span(truth, span);
        return;
    }
    struct span before = *span;
    struct span after = *span;
    before.completed = after.first = span->first + milestone->left;
    before.to = after.from = (struct moment){span_slot(span, after.first - 1)->complete, after.first};
    watch_span(truth, &before);
    milestone->left = 0;
    milestone->reached(milestone->context);
    watch_span(truth, &after);
}

static void on_span(void *context, const struct span *span)
{
    struct truth *truth = context;
    if (truth->milestone && truth->milestone->left && span->privilege == PRIVILEGE_USER)
        watch_span_to_milestone(truth, span);
    else
        watch_span(truth, span);
    if (truth->observer.span)
        truth->observer.span(truth->observer.context, span);
}

static void on_overflow(void *context, enum pmu_unit unit, uint32_t pmc, uint64_t trigger,
                        const struct span *span)
{
    struct truth *truth = context;
    for (struct truth_event *event = truth->events; event; event = event->next) {
        if (!event->samples || !event->placed || event->unit != unit ||
            (event->counter && event->counter(event->context) != pmc))
            continue;
        truth_drop_overflow(event, "interrupt_withdrawn");
        event->overflowed = true;
        event->sample.trigger = (struct truth_point){.seq = trigger, .cycle = span->to.cycle};
        event->sample.counted = event->counted;
        event->sample.missed = event->missed;
        if (event->analysis)
            analysis_move_trigger(event, span);
        identify_trigger(truth, event, span, span->completed);
    }
    if (truth->observer.overflowed)
        truth->observer.overflowed(truth->observer.context, unit, pmc, trigger, span);
}

static void on_frozen(void *context, enum pmu_unit unit, bool frozen)
{
    struct truth *truth = context;
    truth->thawed[unit] = !frozen;
    if (truth->observer.frozen)
        truth->observer.frozen(truth->observer.context, unit, frozen);
}

static void on_counter_enabled(void *context, enum pmu_unit unit, uint32_t pmc, bool enabled)
{
    for (struct truth_event *event = ((struct truth *)context)->events; event; event = event->next)
        if (event->unit == unit && (event->placed || !enabled) && event->counter(event->context) == pmc)
            event->counter_stopped = !enabled;
}

static void on_sampled(void *context, enum pmu_unit unit, const struct sampled_instruction *instruction)
{
    struct truth *truth = context;
    truth->sampled[unit] = *instruction;
    if (truth->observer.sampled)
        truth->observer.sampled(truth->observer.context, unit, instruction);
}

static void on_abandoned(void *context, enum pmu_unit unit, const char *reason)
{
    struct truth *truth = context;
    for (struct truth_event *event = truth->events; event; event = event->next)
        if (event->unit == unit)
            truth_drop_overflow(event, reason);
}

static void on_history_paused(void *context, bool paused)
{
    ((struct truth *)context)->history.paused = paused;
}

static void on_history_cleared(void *context)
{
    for (struct branch_history *history = &((struct truth *)context)->history; history;
         history = history->next)
        history->count = 0;
}

static void on_transfer(void *context, const struct transfer *transfer)
{
    struct truth *truth = context;
    if (!truth->follows_stacks)
        return;
    control_flow_transfer(&truth->flow, transfer);
    branch_history_add_transfer(&truth->history, transfer);
}

static void on_flush(void *context, const struct span *span)
{
    struct truth *truth = context;
    for (const struct truth_event *event = truth->events; event; event = event->next)
        if (event->analysis)
            analysis_flush(event->analysis, span);
    // An instruction that has not been fetched has accessed nothing.
    if (!truth->in_handler)
        truth->nip = span->first < span->end
                         ? point_of(span_slot(span, span->first)->record, span->first, span->to.cycle)
                         : (struct truth_point){0};
    if (truth->observer.flushed)
        truth->observer.flushed(truth->observer.context, span);
}

struct chip_observer truth_observer(struct truth *truth)
{
    return (struct chip_observer){truth,       on_span,      on_overflow,       on_frozen,
                                  on_sampled,  on_abandoned, on_history_paused, on_history_cleared,
                                  on_transfer, on_flush,     on_counter_enabled};
}

void truth_enter_handler(struct truth *truth, uint64_t seq, uint64_t address, uint64_t cycle,
                         enum privilege privilege)
{
    truth->in_handler = true;
    if (!truth->nip.known || truth->nip.seq != seq || truth->nip.cycle != cycle)
        truth->nip = (struct truth_point){true, seq, address, cycle, privilege, false, 0};
    truth->nip_stack.depth = control_flow_stack_now(&truth->flow, privilege, truth->nip_stack.addresses);
}

void truth_enter_timer(struct truth *truth, uint64_t seq, uint64_t address, uint64_t cycle,
                       enum privilege privilege)
{
    truth->timer_nip = (struct truth_point){true, seq, address, cycle, privilege, false, 0};
    truth->timer_stack.depth = control_flow_stack_now(&truth->flow, privilege, truth->timer_stack.addresses);
}

void truth_leave_handler(struct truth *truth)
{
    truth->in_handler = false;
}

const struct sample_truth *truth_take_sample(struct truth *truth, struct truth_event *event)
{
    struct sample_truth *sample = &event->sample;
    if (!event->overflowed || !sample->trigger.known) {
        sample->trigger = (struct truth_point){.cycle = truth->nip.cycle};
        sample->counted = event->counted;
        sample->missed = event->missed;
        sample->depth = 0;
    }
    event->overflowed = false;
    sample->nip = truth->nip;
    sample->nip_stack = &truth->nip_stack;
    sample->instruction = truth->sampled[event->unit];
    sample->sampled =
        point_of(&sample->instruction.record, sample->instruction.seq, sample->instruction.cycle);
    sample->sampled.known = sample->instruction.present;
    sample->branch_count =
        event->branch_request ? branch_history_stack(&truth->history, event->branch_request, sample->branches)
                              : 0;
    return sample;
}

const struct sample_truth *truth_take_timer_sample(struct truth *truth, struct truth_event *event)
{
    struct sample_truth *sample = &event->sample;
    sample->trigger = (struct truth_point){.cycle = truth->timer_nip.cycle};
    sample->nip = truth->timer_nip;
    sample->nip_stack = &truth->timer_stack;
    sample->counted = event->counted + event->missed; // a clock is never frozen
    return sample;
}

static void add_drops(struct truth_event *event, const char *reason, uint64_t count)
{
    struct drop_count *entry = event->dropped;
    while (entry->reason && strcmp(entry->reason, reason) != 0)
        entry++;
    entry->reason = reason;
    entry->count += count;
}

void truth_count_drop(struct truth_event *event, const char *reason)
{
    add_drops(event, reason, 1);
}

void truth_end_window(struct truth *truth)
{
    for (struct truth_event *event = truth->events; event; event = event->next) {
        truth_drop_overflow(event, "window_ended");
        if (event->analysis)
            analysis_end_window(event->analysis);
    }
}

void truth_add_to_first(const struct truth_event *event)
{
    struct truth_event *sum = event->first;
    sum->counted += event->counted;
    sum->missed += event->missed;
    sum->missed_in_handler += event->missed_in_handler;
    for (const struct drop_count *drop = event->dropped; drop->reason; drop++)
        add_drops(sum, drop->reason, drop->count);
}

void truth_drop_overflow(struct truth_event *event, const char *reason)
{
    if (event->overflowed)
        truth_count_drop(event, reason);
    event->overflowed = false;
}
