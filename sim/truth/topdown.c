#include "sim/truth/topdown.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <sys/param.h>

const struct cause_name cause_names[] = {
    [CAUSE_RETIRING] = {"retiring", "ops that completed, at the full dispatch width"},
    [CAUSE_FRONT_END] = {"front_end", "fetch was late: its misses, its width, and taken branches"},
    [CAUSE_BAD_SPECULATION] = {"bad_speculation", "refilling after a mispredicted branch"},
    [CAUSE_EXECUTION] = {"execution", "the latency and the number of execution units"},
    [CAUSE_L1] = {"l1", "loads that hit in the L1, or were forwarded from a store"},
    [CAUSE_L2] = {"l2", "loads served by the L2"},
    [CAUSE_L3] = {"l3", "loads served by the L3, or by another core's cache"},
    [CAUSE_MEMORY] = {"memory", "loads served by memory"},
    [CAUSE_TLB] = {"tlb", "translating a data address"},
    [CAUSE_STORE] = {"store", "stores, and a full store queue"},
    [CAUSE_SYSTEM] = {"system", "system calls, interrupts, and the kernel's code that is timed but not run"},
    [CAUSE_OTHER] = {"other", "fetch was held for another reason, mostly the model's noise"},
};

uint64_t cycle_stack_slots(const struct cycle_stack *stack)
{
    uint64_t slots = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        slots += stack->slots[cause];
    return slots;
}

void cycle_stack_add(struct cycle_stack *sum, const struct cycle_stack *part)
{
    sum->instructions += part->instructions;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        sum->slots[cause] += part->slots[cause];
}

struct cycle_stack *stack_table_row(struct stack_table *table, location where)
{
    uint64_t number = tally_get(&table->numbers, where, 0);
    if (number)
        return &table->rows[number - 1];
    if (!(table->count & (table->count - 1)))
        table->rows = reallocate(table->rows, MAX(2 * table->count, 1), sizeof *table->rows);
    table->rows[table->count] = (struct cycle_stack){.where = where};
    tally_add(&table->numbers, where, 0, ++table->count);
    return &table->rows[table->count - 1];
}

void stack_table_free(struct stack_table *table)
{
    free(table->rows);
    tally_free(&table->numbers);
    *table = (struct stack_table){0};
}

void topdown_add(struct topdown *sum, const struct topdown *part)
{
    cycle_stack_add(&sum->total, &part->total);
    sum->overfilled += part->overfilled;
    for (size_t index = 0; index < part->instructions.count; index++) {
        const struct cycle_stack *row = &part->instructions.rows[index];
        cycle_stack_add(stack_table_row(&sum->instructions, row->where), row);
    }
}

void topdown_free(struct topdown *topdown)
{
    stack_table_free(&topdown->instructions);
}

// A cause, and the last cycle for which it is sure to hold.
struct wait {
    enum cause cause;
    uint64_t until;
};

static enum cause cause_of_latency(const struct slot *slot)
{
    bool only_accesses = slot->record->decoded.instruction_class == CLASS_MEMORY;
    if (slot->record->decoded.instruction_class == CLASS_SYSTEM)
        return CAUSE_SYSTEM;
    if (!slot_has(slot, SIGNAL_LOAD))
        return slot_has(slot, SIGNAL_STORE) ? CAUSE_STORE : CAUSE_EXECUTION;
    if (slot_has(slot, DETAIL_LINE_FROM_MEMORY))
        return CAUSE_MEMORY;
    if (slot_has(slot, DETAIL_LINE_FROM_L3) || slot_has(slot, DETAIL_LINE_FROM_PEER))
        return CAUSE_L3;
    if (slot_has(slot, SIGNAL_LOAD_MISS) || slot_has(slot, DETAIL_LINE_PENDING))
        return CAUSE_L2;
    if (slot_has(slot, DETAIL_PAGE_PENDING))
        return CAUSE_TLB;
    return only_accesses || slot_has(slot, DETAIL_FORWARDED) ? CAUSE_L1 : CAUSE_EXECUTION;
}

// Completion trails execution by `lag` cycles, so the wait at completion is for what executed that long ago.
// In a group that completes whole, it is for the first member that had not finished then.
static struct wait wait_to_finish(const struct chip_config *config, const struct span *span, uint64_t seq,
                                  uint64_t lag, uint64_t cycle)
{
    while (span_slot(span, seq)->finish + lag <= cycle)
        seq++;
    const struct slot *slot = span_slot(span, seq);
    uint64_t finished = slot->finish + lag - 1;
    if (slot_has(slot, SIGNAL_DERAT_MISS)) {
        uint64_t translated = slot->issue + lag + config->derat.miss_penalty +
                              (slot_has(slot, SIGNAL_DTLB_MISS) ? config->tlb.miss_penalty : 0);
        if (cycle < translated)
            return (struct wait){CAUSE_TLB, MIN(translated - 1, finished)};
    }
    return (struct wait){cause_of_latency(slot), finished};
}

static uint64_t last_finish_in_group(const struct span *span, uint64_t seq)
{
    uint64_t finish = span_slot(span, seq)->finish;
    while (++seq < span->end && slot_has(span_slot(span, seq), DETAIL_JOINS_GROUP))
        finish = MAX(finish, span_slot(span, seq)->finish);
    return finish;
}

static enum cause cause_of_late_fetch(const struct commit_span *commits, uint64_t seq)
{
    const struct span *span = commits->span;
    struct commit last = commit_before(commits, seq);
    if (!last.known || last.interrupted || last.serializes)
        return CAUSE_SYSTEM;
    if (last.mispredicted)
        return CAUSE_BAD_SPECULATION;
    if (seq < span->end && span_slot(span, seq)->fetch <= last.cycle)
        return CAUSE_FRONT_END;
    return span->privilege == PRIVILEGE_USER ? CAUSE_OTHER : CAUSE_SYSTEM;
}

// `seq` is the oldest instruction that has not completed by the end of the cycle. If it was dispatched as
// soon as it arrived, its fetch is to blame until the simplest instruction would have completed in its place.
static struct wait wait_of(const struct chip_config *config, const struct commit_span *commits, uint64_t seq,
                           uint64_t cycle)
{
    const struct span *span = commits->span;
    if (seq == span->end)
        return (struct wait){cause_of_late_fetch(commits, seq), NEVER};
    const struct slot *slot = span_slot(span, seq);
    uint64_t fetched = slot->fetch + slot->fetch_delay;
    if (cycle < slot->fetch)
        return (struct wait){cause_of_late_fetch(commits, seq), slot->fetch - 1};
    if (cycle < fetched)
        return (struct wait){CAUSE_FRONT_END, fetched - 1};
    uint64_t arrived = fetched + config->core.fetch_to_dispatch;
    if (cycle < arrived)
        return (struct wait){cause_of_late_fetch(commits, seq), arrived - 1};
    uint64_t lag = slot->complete - last_finish_in_group(span, seq);
    uint64_t simplest = arrived + config->latency.fixed + lag;
    if (slot->dispatch == arrived && cycle <= simplest)
        return (struct wait){cause_of_late_fetch(commits, seq), simplest};
    return wait_to_finish(config, span, seq, lag, cycle);
}

static struct cycle_stack *row_of(struct topdown *topdown, const struct commit_span *commits, uint64_t seq)
{
    if (seq == commits->span->end) {
        topdown->has_unowned = true;
        return &topdown->unowned;
    }
    uint64_t address = span_slot(commits->span, seq)->record->address;
    return stack_table_row(&topdown->instructions, code_map_locate(commits->code, address));
}

static void retire(struct topdown *topdown, const struct commit_span *commits, uint64_t seq)
{
    const struct slot *slot = span_slot(commits->span, seq);
    topdown->overfilled += slot->ops;
    topdown->total.slots[CAUSE_RETIRING] += slot->ops;
    topdown->total.instructions += slot_has(slot, SIGNAL_INSTRUCTION);
    if (!topdown->by_instruction)
        return;
    struct cycle_stack *row = row_of(topdown, commits, seq);
    row->slots[CAUSE_RETIRING] += slot->ops;
    row->instructions += slot_has(slot, SIGNAL_INSTRUCTION);
    if (topdown->has_unowned) {
        cycle_stack_add(row, &topdown->unowned);
        topdown->unowned = (struct cycle_stack){0};
        topdown->has_unowned = false;
    }
}

static void charge(struct topdown *topdown, const struct commit_span *commits, uint64_t seq, enum cause cause,
                   uint64_t slots)
{
    topdown->total.slots[cause] += slots;
    if (!topdown->by_instruction)
        return;
    struct cycle_stack *row = cause == CAUSE_BAD_SPECULATION
                                  ? stack_table_row(&topdown->instructions, commit_before(commits, seq).where)
                                  : row_of(topdown, commits, seq);
    row->slots[cause] += slots;
}

void topdown_watch(struct topdown *topdown, const struct commit_span *commits)
{
    const struct span *span = commits->span;
    uint64_t width = topdown->config->core.dispatch_width;
    uint64_t seq = oldest_after(span, span->from.cycle);
    for (uint64_t cycle = span->from.cycle + 1; cycle <= span->to.cycle;) {
        for (; seq < span->end && span_slot(span, seq)->complete <= cycle; seq++)
            retire(topdown, commits, seq);
        if (topdown->overfilled >= width) {
            topdown->overfilled -= width;
            cycle++;
            continue;
        }
        struct wait wait = wait_of(topdown->config, commits, seq, cycle);
        uint64_t last = MIN(wait.until, span->to.cycle);
        last = seq < span->end ? MIN(last, span_slot(span, seq)->complete - 1) : last;
        charge(topdown, commits, seq, wait.cause, (last + 1 - cycle) * width - topdown->overfilled);
        topdown->overfilled = 0;
        cycle = last + 1;
    }
}

// Each cause gets the whole cycles that the running sum passes, so none is off by as much as one.
void topdown_cycles(const struct topdown *topdown, uint64_t cycles[CAUSE_COUNT])
{
    uint64_t slots = 0;
    uint64_t whole = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        slots += topdown->total.slots[cause] - (cause == CAUSE_RETIRING ? topdown->overfilled : 0);
        cycles[cause] = slots / topdown->config->core.dispatch_width - whole;
        whole += cycles[cause];
    }
}
