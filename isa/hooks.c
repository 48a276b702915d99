// What happens before each instruction: its record is written, or the run ends.
#include "isa/engine.h"

#include <signal.h>
#include <stdio.h>

_Noreturn static void leave_unicorn(struct executor *executor)
{
    uc_emu_stop(executor->unicorn);
    executor->architecture->translator.jump_out(pointer_at(executor->unicorn, CPU_IN_ENGINE));
    __builtin_unreachable();
}

_Noreturn static void abandon_instruction(struct executor *executor, enum stop stop)
{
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

static void raise_fetch_fault(struct executor *executor, uint64_t address)
{
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    uint8_t *host;
    address += fetch_code(executor, address, bytes, sizeof(bytes));
    raise_memory_fault(executor, memory_reach(&executor->memory, address, MEMORY_EXECUTE, &host), address);
}

static inline void close_record(struct record *record, uint64_t next)
{
    record->taken |= next != record->next;
    record->next = next;
}

static inline void open_record(struct executor *executor, struct record *record,
                               const struct instruction *instruction)
{
    *record = instruction->record;
    record->privilege = executor->privilege;
    executor->cursor = record + 1;
}

static void reach_horizon(struct executor *executor, uint64_t address)
{
    struct record *record = executor->cursor;
    if (record == executor->end || executor->code_changed)
        leave_unicorn(executor);
    uint32_t until_checkpoint =
        history_advance(executor, executor->executed + (record - executor->first), address);
    executor->horizon = executor->end - record < until_checkpoint ? executor->end : record + until_checkpoint;
}

void before_any_instruction(struct executor *executor, const struct instruction *instruction,
                            uint32_t pending_flags)
{
    const struct architecture *architecture = executor->architecture;
    uint64_t address = instruction->record.address;
    struct record *record = executor->cursor;
    if (record != executor->first) {
        close_record(record - 1, address);
        if (architecture->is_tail && architecture->is_tail(executor, instruction, record - 1))
            return;
    }
    if (architecture->settle)
        architecture->settle(executor, pending_flags);
    executor->pc = address;
    if (record >= executor->horizon)
        reach_horizon(executor, address);
    if (address == executor->breakpoint && address && !executor->replaying) {
        executor->batch->stop = STOP_BREAKPOINT;
        leave_unicorn(executor);
    }
    open_record(executor, record, instruction);
    executor->ruled_address = address;
    executor->access_rule = instruction->access_rule;
    if (instruction->action == ACTION_UNFETCHABLE)
        raise_fetch_fault(executor, address);
    if (instruction->action == ACTION_ILLEGAL)
        raise_signal(executor, SIGILL, executor->isa == ISA_X86_64 ? ILL_ILLOPN : ILL_ILLOPC, address);
    if (instruction->action != ACTION_NONE)
        architecture->perform(executor, instruction, record);
}

void before_plain_instruction(struct executor *executor, const struct instruction *instruction,
                              uint32_t pending_flags)
{
    struct record *record = executor->cursor;
    if (__builtin_expect(record < executor->horizon, 1))
        open_record(executor, record, instruction);
    else
        before_any_instruction(executor, instruction, pending_flags);
}

// Only a block's last instruction can branch, so only here can the record before have the wrong `next`.
void before_first_of_block(struct executor *executor, const struct instruction *instruction,
                           uint32_t pending_flags)
{
    struct record *record = executor->cursor;
    if (__builtin_expect(record < executor->horizon, 1)) {
        close_record(record - 1, instruction->record.address);
        open_record(executor, record, instruction);
    } else {
        before_any_instruction(executor, instruction, pending_flags);
    }
}
