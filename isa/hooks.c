// What happens before instructions are executed: their records are written, or the run ends.
#include "isa/engine.h"

#include <signal.h>
#include <stdio.h>

_Noreturn static void leave_unicorn(struct executor *executor)
{
    executor->architecture->translator->leave(executor);
    __builtin_unreachable();
}

_Noreturn static void abandon_instruction(struct executor *executor, enum stop stop)
{
    executor->cursor = current_record(executor) + 1;
    executor->abandoned = true;
    executor->batch->stop = stop;
    leave_unicorn(executor);
}

void raise_signal(struct executor *executor, int32_t signal, int32_t code, uint64_t address)
{
    executor->batch->fault.signal = signal;
    executor->batch->fault.code = code;
    executor->batch->fault.address = address;
    abandon_instruction(executor, STOP_FAULT);
}

void raise_memory_fault(struct executor *executor, enum reach reach, uint64_t address)
{
    if (reach == NOT_PRESENT) {
        executor->batch->fault.address = address;
        abandon_instruction(executor, STOP_PAGE_FAULT);
    }
    if (executor->architecture->check_address)
        executor->architecture->check_address(executor, address);
    if (reach == PAST_END_OF_FILE)
        raise_signal(executor, SIGBUS, BUS_ADRERR, address);
    raise_signal(executor, SIGSEGV, reach == NOT_MAPPED ? SEGV_MAPERR : SEGV_ACCERR, address);
}

void refuse_instruction(struct executor *executor, const char *name, const char *advice)
{
    snprintf(executor->refusal, sizeof(executor->refusal), "%s (%s)", name, advice);
    executor->batch->refusal = executor->refusal;
    abandon_instruction(executor, STOP_REFUSED);
}

void stop_for_system(struct executor *executor, enum system_operation operation, uint32_t number,
                     uint32_t gpr)
{
    executor->batch->stop = STOP_SYSTEM;
    executor->batch->system.operation = operation;
    executor->batch->system.number = number;
    executor->batch->system.gpr = gpr;
    executor->system_pending = true;
    leave_unicorn(executor);
}

void handle_exception(struct executor *executor, uint32_t number)
{
    executor->architecture->exception(executor, number, &executor->originals[executor->position]);
}

static void raise_fetch_fault(struct executor *executor, uint64_t address)
{
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    uint8_t *host;
    address += fetch_code(executor, address, bytes, sizeof(bytes));
    raise_memory_fault(executor, memory_reach(&executor->memory, address, MEMORY_EXECUTE, &host), address);
}

static inline void close_record(const struct executor *executor, struct record *record, uint64_t next)
{
    record->taken |= next != record->next;
    record->next = next;
    if (record->decoded.traits & HOLDS_STACK_POINTER)
        record_set_stack_pointer(record, *executor->stack_pointer);
}

// The latest block has led to `next`. Its last record stays in the list only if it is a branch.
static inline void close_branch(struct executor *executor, uint64_t next)
{
    struct record *last = executor->next_branch;
    executor->next_branch = last + (last->decoded.instruction_class == CLASS_BRANCH);
    close_record(executor, last, next);
}

// Code whose ends are in the filter is taken to be there.
static void log_code(struct executor *executor, uint64_t address, size_t size)
{
    if (is_line_logged(executor->line_log, address, LINE_CODE) &&
        is_line_logged(executor->line_log, address + size - 1, LINE_CODE))
        return;
    for (size_t offset = 0; offset < address % LOGGED_LINE_SIZE + size; offset += LOGGED_LINE_SIZE)
        log_line(executor, address + offset, LINE_CODE);
}

static inline struct record *open_records(struct executor *executor, const struct record *originals,
                                          size_t count)
{
    struct record *records = executor->cursor;
    executor->opened = records;
    executor->originals = originals;
    executor->cursor = records + count;
    return records;
}

static void fill_records(const struct executor *executor, struct record *records, size_t count)
{
    if (records != executor->first)
        close_record(executor, records - 1, executor->originals->address);
    for (size_t index = 0; index < count; index++) {
        records[index] = executor->originals[index];
        records[index].privilege = executor->privilege;
    }
}

__attribute__((noinline)) static struct record *start_any_basic_block(struct executor *executor,
                                                                      const struct basic_block *basic_block)
{
    if (executor->line_log)
        log_code(executor, basic_block->address, basic_block->size);
    if (executor->hook_work == HOOK_LISTS_BRANCHES)
        *executor->next_branch = basic_block->records[basic_block->count - 1];
    if (!executor->recording)
        return executor->unwanted;
    fill_records(executor, executor->opened, basic_block->count);
    return executor->opened;
}

// Brings the state up to date, and then ends the run if it is time to.
static void arrive(struct executor *executor, uint64_t address, uint32_t pending_flags)
{
    if (executor->architecture->settle)
        executor->architecture->settle(executor, pending_flags);
    executor->pc = address;
    if (executor->hook_work == HOOK_LISTS_BRANCHES) {
        close_branch(executor, address);
        executor->next_branch->decoded.instruction_class = CLASS_NOP;
    }
    if (executor->cursor == executor->end || executor->code_changed)
        leave_unicorn(executor);
}

__attribute__((noinline)) static struct record *
before_basic_block_at_horizon(struct executor *executor, const struct basic_block *basic_block)
{
    if (executor->cursor != executor->first)
        close_record(executor, executor->cursor - 1, basic_block->address);
    arrive(executor, basic_block->address, basic_block->pending_flags);
    if (executor->end - executor->cursor < basic_block->count) {
        if (!executor->may_stop_short)
            executor->architecture->translator->go_stepwise(executor);
        executor->end = executor->cursor;
        leave_unicorn(executor);
    }
    executor->horizon = executor->end;
    open_records(executor, basic_block->records, basic_block->count);
    return start_any_basic_block(executor, basic_block);
}

_Static_assert(sizeof(struct record) % 16 == 0, "copy_records leaves a part out");

// The hooks' clones for AVX copy 32 bytes at a time.
__attribute__((always_inline)) static inline void copy_records(struct record *to, const struct record *from,
                                                               size_t count)
{
    typedef uint8_t wide __attribute__((vector_size(32), aligned(8), may_alias));
    const size_t line = 64, lead = 12 * line;
    size_t size = count * sizeof(struct record);
    // The host fetches ahead by itself only for loads.
#pragma GCC unroll 12
    for (size_t offset = 0; offset < size; offset += line)
        __builtin_prefetch((const uint8_t *)to + lead + offset);
#pragma GCC unroll 24
    for (size_t index = 0; index < size / sizeof(wide); index++)
        ((wide *)to)[index] = ((const wide *)from)[index];
    if (size % sizeof(wide))
        memcpy((uint8_t *)to + size - sizeof(wide) / 2, (const uint8_t *)from + size - sizeof(wide) / 2,
               sizeof(wide) / 2);
}

__attribute__((always_inline)) static inline struct record *
before_basic_block(struct executor *executor, const struct basic_block *basic_block, uint64_t halves,
                   size_t count)
{
    if (__builtin_expect(executor->cursor + count > executor->horizon, 0))
        return before_basic_block_at_horizon(executor, basic_block);
    struct record *records = open_records(executor, basic_block->records, count);
    if (executor->hook_work != HOOK_RECORDS) {
        if (executor->hook_work == HOOK_LOGS)
            return __builtin_expect(has_halves(executor->line_log, halves), 1)
                       ? executor->unwanted
                       : start_any_basic_block(executor, basic_block);
        if (executor->hook_work == HOOK_COUNTS)
            return executor->unwanted;
        if (executor->hook_work == HOOK_STAMPS)
            return start_any_basic_block(executor, basic_block);
        close_branch(executor, basic_block->address);
        if (executor->line_log && !has_halves(executor->line_log, halves))
            return start_any_basic_block(executor, basic_block);
        copy_records(executor->next_branch, &basic_block->records[count - 1], 1);
        return executor->unwanted;
    }
    close_record(executor, records - 1, basic_block->address);
    copy_records(records, basic_block->records, count);
    return records;
}

// Each common length has a hook of its own, as the host would often mispredict the end of a loop.
#define EACH_LENGTH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)

#define DEFINE_HOOK(length)                                                                                  \
    __attribute__((target_clones("avx", "default"))) static struct record *before_##length(                  \
        struct executor *executor, const struct basic_block *basic_block, uint64_t halves)                   \
    {                                                                                                        \
        return before_basic_block(executor, basic_block, halves, length);                                    \
    }

#define LIST_HOOK(length) before_##length,

EACH_LENGTH(DEFINE_HOOK)

__attribute__((target_clones("avx", "default"))) static struct record *
before_long_basic_block(struct executor *executor, const struct basic_block *basic_block, uint64_t halves)
{
    return before_basic_block(executor, basic_block, halves, basic_block->count);
}

basic_block_hook *hook_before_basic_block(size_t count)
{
    static basic_block_hook *const hooks[] = {EACH_LENGTH(LIST_HOOK)};
    return count <= sizeof(hooks) / sizeof(hooks[0]) ? hooks[count - 1] : before_long_basic_block;
}

struct record *before_special_instruction(struct executor *executor, const struct instruction *instruction)
{
    const struct architecture *architecture = executor->architecture;
    uint64_t address = instruction->record.address;
    struct record *record = executor->cursor;
    if (record != executor->first) {
        close_record(executor, record - 1, address);
        if (architecture->is_tail && record - 1 == executor->special &&
            architecture->is_tail(executor, instruction, record - 1))
            return executor->unwanted;
    }
    arrive(executor, address, instruction->pending_flags);
    if (address == executor->breakpoint && address && !executor->replaying) {
        executor->batch->stop = STOP_BREAKPOINT;
        leave_unicorn(executor);
    }
    open_records(executor, &instruction->record, 1);
    *record = instruction->record;
    record->privilege = executor->privilege;
    log_line(executor, address, LINE_CODE);
    executor->position = 0;
    executor->special = record;
    executor->access_rule = instruction->access_rule;
    if (instruction->action == ACTION_UNFETCHABLE)
        raise_fetch_fault(executor, address);
    if (instruction->action == ACTION_ILLEGAL)
        raise_signal(executor, SIGILL, executor->isa == ISA_X86_64 ? ILL_ILLOPN : ILL_ILLOPC, address);
    if (instruction->action != ACTION_NONE)
        architecture->perform(executor, instruction, record);
    if (executor->hook_work == HOOK_LISTS_BRANCHES)
        *executor->next_branch = *record;
    return record;
}
