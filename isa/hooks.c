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

void refuse_instruction(struct executor *executor, const char *name, const char *way_out)
{
    snprintf(executor->refusal, sizeof(executor->refusal), "%s (%s)", name, way_out);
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
    executor->architecture->exception(executor, number, &executor->originals[*executor->position]);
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

static inline void open_records(struct executor *executor, const struct record *originals, size_t count,
                                bool recording)
{
    struct record *records = executor->cursor;
    uint8_t privilege = executor->privilege;
    executor->opened = records;
    executor->originals = originals;
    executor->cursor = records + count;
    if (!recording) {
        records[count - 1].address = 0; // or is_tail might take an old record for this one
        return;
    }
    for (size_t index = 0; index < count; index++) {
        records[index] = originals[index];
        records[index].privilege = privilege;
    }
}

// Brings the state up to date, and then ends the run or takes a checkpoint if it is time to.
static void arrive(struct executor *executor, uint64_t address, uint32_t pending_flags)
{
    struct record *record = executor->cursor;
    if (executor->architecture->settle)
        executor->architecture->settle(executor, pending_flags);
    executor->pc = address;
    if (record < executor->horizon)
        return;
    if (record == executor->end || executor->code_changed)
        leave_unicorn(executor);
    executor->horizon = executor->end;
    if (!executor->recording)
        return;
    uint32_t until_checkpoint =
        history_advance(executor, executor->executed + (record - executor->first), address);
    if (until_checkpoint < executor->end - record)
        executor->horizon = record + until_checkpoint;
}

__attribute__((noinline)) static void before_stretch_at_horizon(struct executor *executor,
                                                                const struct stretch *stretch)
{
    if (executor->cursor != executor->first)
        close_record(executor, executor->cursor - 1, stretch->records[0].address);
    arrive(executor, stretch->records[0].address, stretch->pending_flags);
    if (executor->end - executor->cursor < stretch->count) {
        if (!executor->may_stop_short)
            executor->architecture->translator->go_stepwise(executor);
        executor->end = executor->cursor;
        leave_unicorn(executor);
    }
    open_records(executor, stretch->records, stretch->count, executor->recording);
}

void before_stretch(const struct stretch *stretch)
{
    struct executor *executor = running_executor;
    if (__builtin_expect(executor->cursor + stretch->count > executor->horizon, 0)) {
        before_stretch_at_horizon(executor, stretch);
    } else if (executor->recording) {
        close_record(executor, executor->cursor - 1, stretch->records[0].address);
        open_records(executor, stretch->records, stretch->count, true);
    } else {
        open_records(executor, stretch->records, stretch->count, false);
    }
}

void before_special_instruction(const struct instruction *instruction, uint32_t pending_flags)
{
    struct executor *executor = running_executor;
    const struct architecture *architecture = executor->architecture;
    uint64_t address = instruction->record.address;
    struct record *record = executor->cursor;
    if (record != executor->first) {
        close_record(executor, record - 1, address);
        if (architecture->is_tail && architecture->is_tail(executor, instruction, record - 1))
            return;
    }
    arrive(executor, address, pending_flags);
    if (address == executor->breakpoint && address && !executor->replaying) {
        executor->batch->stop = STOP_BREAKPOINT;
        leave_unicorn(executor);
    }
    open_records(executor, &instruction->record, 1, true);
    executor->ruled_address = address;
    executor->access_rule = instruction->access_rule;
    if (instruction->action == ACTION_UNFETCHABLE)
        raise_fetch_fault(executor, address);
    if (instruction->action == ACTION_ILLEGAL)
        raise_signal(executor, SIGILL, executor->isa == ISA_X86_64 ? ILL_ILLOPN : ILL_ILLOPC, address);
    if (instruction->action != ACTION_NONE)
        architecture->perform(executor, instruction, record);
}
