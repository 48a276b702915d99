#include "sim/truth/samplers/bank.h"

#include "sim/base/error.h"
#include "sim/base/splitmix.h"

#include <stdlib.h>
#include <sys/param.h>

const struct sampler *const sampler_table[MAX_SAMPLERS + 1] = {&tip_sampler, &next_commit_sampler,
                                                               &last_commit_sampler, &dispatch_sampler};

struct open_sample {
    struct sampler_view view;
    uint64_t period;
    struct commit trigger;
    uint32_t picking, undelivered; // a bit for each sampler
    struct commit picked[MAX_SAMPLERS];
};

static void begin_period(struct sampler_bank *bank)
{
    uint64_t before_due = scramble(scramble(bank->seed) + bank->periods_begun++) % bank->period;
    bank->until_due = bank->after_due + before_due + 1;
    bank->after_due = bank->period - before_due - 1;
    bank->current_period = bank->period;
}

static void open_sample(struct sampler_bank *bank, const struct commit_span *commits, struct occurrence event,
                        bool is_cycle)
{
    const struct span *span = commits->span;
    uint64_t oldest = span->first;
    while (oldest < span->end && !is_before(event.moment, completion_of(span, oldest)))
        oldest++;
    if (bank->open_count == bank->open_capacity) {
        bank->open_capacity = 2 * bank->open_capacity + 1;
        bank->open = reallocate(bank->open, bank->open_capacity, sizeof *bank->open);
    }
    struct commit last = commit_before(commits, oldest);
    bool flushing = commit_flushes(&last) && window_is_empty(span, oldest, event.moment.cycle);
    bank->open[bank->open_count++] = (struct open_sample){
        .view = {.due = event.moment, .last = last, .flushing = flushing, .code = commits->code},
        .period = bank->current_period,
        .trigger = is_cycle ? (struct commit){0} : commit_of(commits->code, span, event.seq),
        .picking = bank->chosen,
        .undelivered = bank->chosen,
    };
}

static void advance(const struct sampler_bank *bank, struct open_sample *open, enum attribution attribution,
                    uint64_t latest)
{
    // Each attribution is what one of the samplers does.
    const struct sampler *owner = attribution == ATTRIBUTION_TIP ? &tip_sampler : &next_commit_sampler;
    if (!open->trigger.known)
        owner->pick(&open->view, &open->trigger);
    for (size_t index = 0; sampler_table[index]; index++) {
        uint32_t bit = UINT32_C(1) << index;
        if (open->picking & bit && sampler_table[index]->pick(&open->view, &open->picked[index]))
            open->picking &= ~bit;
        if (!open->trigger.known || open->picking & bit || !(open->undelivered & bit))
            continue;
        open->undelivered &= ~bit;
        open->picked[index].cycle = MIN(open->picked[index].cycle, latest);
        if (open->picked[index].known)
            bank->deliver(bank->context, &(struct sampler_sample){index, open->trigger, open->picked[index],
                                                                  open->view.due.cycle, open->period});
    }
}

void sampler_bank_watch(struct sampler_bank *bank, const struct commit_span *commits,
                        struct signal_choice choice, uint64_t events, enum attribution attribution)
{
    if (!bank->periods_begun)
        begin_period(bank);
    uint64_t passed = 0;
    while (bank->until_due <= events - passed) {
        struct occurrence event;
        passed += bank->until_due;
        if (span_find(commits->span, choice, passed, &event))
            open_sample(bank, commits, event, is_cycle_signal(choice.signal));
        begin_period(bank);
    }
    bank->until_due -= events - passed;

    size_t kept = 0;
    for (size_t index = 0; index < bank->open_count; index++) {
        struct open_sample *open = &bank->open[index];
        open->view.span = commits->span;
        advance(bank, open, attribution, NEVER);
        if (open->undelivered)
            bank->open[kept++] = *open;
    }
    bank->open_count = kept;
}

// The interrupt is the chip's and not the samplers', so what was dispatched counts as completing now.
void sampler_bank_flush(struct sampler_bank *bank, const struct span *span, enum attribution attribution)
{
    struct span dispatched = *span;
    while (dispatched.completed < span->end &&
           span_slot(span, dispatched.completed)->dispatch <= span->to.cycle)
        dispatched.completed++;
    for (size_t index = 0; index < bank->open_count; index++) {
        bank->open[index].view.span = &dispatched;
        advance(bank, &bank->open[index], attribution, span->to.cycle);
    }
    bank->open_count = 0;
}

void sampler_bank_free(struct sampler_bank *bank)
{
    free(bank->open);
    *bank = (struct sampler_bank){0};
}
