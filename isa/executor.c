#include "isa/engine.h"
#include "isa/unicorn/internals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

__thread struct executor *running_executor;

static void leave_unicorn(struct executor *executor)
{
    executor->leaving = true;
    executor->horizon = executor->first;
    uc_emu_stop(executor->unicorn);
}

// Only the first thing that goes wrong in an instruction counts.
static bool abandon_instruction(struct executor *executor, enum stop stop)
{
    if (executor->leaving)
        return false;
    executor->abandoned = true;
    executor->batch->stop = stop;
    leave_unicorn(executor);
    return true;
}

void raise_signal(struct executor *executor, int32_t signal, int32_t code, uint64_t address)
{
    if (!abandon_instruction(executor, STOP_FAULT))
        return;
    executor->batch->fault.signal = signal;
    executor->batch->fault.code = code;
    executor->batch->fault.address = address;
}

void raise_memory_fault(struct executor *executor, enum reach reach, uint64_t address)
{
    if (reach == PAST_END_OF_FILE)
        raise_signal(executor, SIGBUS, BUS_ADRERR, address);
    else
        raise_signal(executor, SIGSEGV, reach == NOT_MAPPED ? SEGV_MAPERR : SEGV_ACCERR, address);
}

void refuse_instruction(struct executor *executor, const char *name, const char *way_out)
{
    if (!abandon_instruction(executor, STOP_REFUSED))
        return;
    snprintf(executor->refusal, sizeof(executor->refusal), "%s (%s)", name, way_out);
    executor->batch->refusal = executor->refusal;
}

void stop_for_system(struct executor *executor, enum system_operation operation, uint32_t number,
                     uint32_t gpr)
{
    executor->batch->stop = STOP_SYSTEM;
    executor->batch->system.operation = operation;
    executor->batch->system.number = number;
    executor->batch->system.gpr = gpr;
    executor->system_pending = true;
    struct record *record = executor->cursor - 1;
    record->next = record->address + record->decoded.length;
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
    record->next = next;
    record->taken |= next != record->address + record->decoded.length;
}

static inline void open_record(struct executor *executor, struct record *record,
                               const struct instruction *instruction)
{
    record->address = instruction->address;
    record->data_address = 0;
    record->decoded = instruction->decoded;
    record->word = instruction->word;
    record->data_size = 0;
    record->taken = instruction->always_taken;
    record->privilege = executor->privilege;
    executor->cursor = record + 1;
}

static bool must_stop_before(struct executor *executor, uint64_t address)
{
    if (executor->cursor == executor->end || executor->code_changed)
        return true;
    if (address != executor->breakpoint || !address || executor->replaying)
        return false;
    executor->batch->stop = STOP_BREAKPOINT;
    return true;
}

static void move_horizon(struct executor *executor, uint64_t address)
{
    struct record *record = executor->cursor;
    uint32_t until_checkpoint =
        history_advance(executor, executor->executed + (record - executor->first), address);
    executor->horizon = executor->end - record < until_checkpoint ? executor->end : record + until_checkpoint;
}

__attribute__((noinline)) static void before_unusual_instruction(struct executor *executor, uint64_t address)
{
    if (executor->leaving)
        return;
    const struct architecture *architecture = executor->architecture;
    const struct instruction *instruction = instruction_at(executor, address);
    struct record *record = executor->cursor;
    if (record != executor->first) {
        close_record(record - 1, address);
        if (architecture->is_tail && architecture->is_tail(executor, instruction, record - 1))
            return;
    }
    executor->pc = address;
    if (must_stop_before(executor, address)) {
        leave_unicorn(executor);
        return;
    }
    if (record >= executor->horizon)
        move_horizon(executor, address);
    open_record(executor, record, instruction);
    if (instruction->action == ACTION_UNFETCHABLE)
        raise_fetch_fault(executor, address);
    else if (instruction->action == ACTION_ILLEGAL)
        raise_signal(executor, SIGILL, executor->isa == ISA_X86_64 ? ILL_ILLOPN : ILL_ILLOPC, address);
    else if (instruction->action != ACTION_NONE)
        architecture->perform(executor, instruction, record);
}

static void before_instruction(uc_engine *unicorn, uint64_t address, uint32_t size, void *opaque)
{
    (void)unicorn;
    (void)size;
    struct executor *executor = opaque;
    const struct instruction *instruction = near_instruction(executor, address);
    struct record *record = executor->cursor;
    if (__builtin_expect(
            instruction->address != address || !instruction->plain || record >= executor->horizon, 0)) {
        before_unusual_instruction(executor, address);
        return;
    }
    close_record(record - 1, address);
    open_record(executor, record, instruction);
}

static void on_exception(uc_engine *unicorn, uint32_t number, void *opaque)
{
    (void)unicorn;
    struct executor *executor = opaque;
    executor->architecture->exception(executor, number, executor->cursor - 1);
}

// Runs until a stop, with records from `records` on. An abandoned instruction may have changed some state.
static void enter_unicorn(struct executor *executor, struct record *records, uint32_t limit,
                          struct batch *batch)
{
    *batch = (struct batch){.records = records, .stop = STOP_LIMIT};
    executor->batch = batch;
    executor->first = records;
    executor->cursor = records;
    executor->end = records + limit;
    executor->abandoned = false;
    running_executor = executor;
    do {
        executor->horizon = records;
        executor->leaving = false;
        executor->code_changed = false;
        uc_emu_start(executor->unicorn, executor->pc, 0, 0, 0);
        // Unicorn stops by itself only at an instruction that it does not know.
        if (!executor->leaving)
            executor->architecture->exception(executor, EXCEPTION_UNKNOWN_INSTRUCTION, executor->cursor - 1);
    } while (batch->stop == STOP_LIMIT && executor->cursor != executor->end);
    batch->count = executor->cursor - records - executor->abandoned;
    executor->executed += batch->count;
}

static void go_back_to(struct executor *executor, uint64_t executed)
{
    history_restore(executor, executed);
    if (executor->executed == executed)
        return;
    struct batch batch;
    executor->replaying = true;
    enter_unicorn(executor, executor->scratch + 1, executed - executor->executed, &batch);
    executor->replaying = false;
}

static void execute(struct executor *executor, struct record *records, uint32_t limit, struct batch *batch)
{
    enter_unicorn(executor, records, limit, batch);
    if (executor->abandoned)
        go_back_to(executor, executor->executed);
}

void executor_run(struct executor *executor, uint32_t limit, enum privilege privilege, struct batch *batch)
{
    if (executor->committed == executor->executed || executor->system_pending) {
        history_restart(executor);
        executor->ring_position = 0;
    }
    if (executor->ring_position + limit > RECORD_RING_SIZE)
        executor->ring_position = 0;
    executor->privilege = privilege;
    execute(executor, executor->ring + 1 + executor->ring_position, limit, batch);
    executor->ring_position += batch->count;
}

void executor_commit(struct executor *executor, uint32_t keep)
{
    if (keep < executor->executed - executor->committed)
        executor->committed = executor->executed - keep;
    history_forget_committed(executor);
}

void executor_rewind(struct executor *executor, uint32_t count)
{
    if (count > executor->system_pending)
        go_back_to(executor, executor->executed - count);
    executor->committed = executor->executed;
    executor->system_pending = false;
}

void executor_skip(struct executor *executor, uint32_t limit, struct batch *batch)
{
    uint32_t count = 0;
    executor->privilege = PRIVILEGE_USER;
    *batch = (struct batch){.stop = STOP_LIMIT};
    while (batch->stop == STOP_LIMIT && count < limit) {
        history_restart(executor);
        execute(executor, executor->scratch + 1,
                limit - count < SCRATCH_RECORDS ? limit - count : SCRATCH_RECORDS, batch);
        count += batch->count;
    }
    batch->records = batch->stop == STOP_SYSTEM ? &batch->records[batch->count - 1] : NULL;
    batch->count = count;
    executor->committed = executor->executed;
    executor->system_pending = false;
}

void executor_set_breakpoint(struct executor *executor, uint64_t address)
{
    forget_instructions(executor, executor->breakpoint, 1);
    forget_instructions(executor, address, 1);
    executor->breakpoint = address;
}

uint64_t executor_get(struct executor *executor, uint32_t guest_register)
{
    return guest_register == REGISTER_PC ? executor->pc
                                         : executor->architecture->get(executor, guest_register);
}

void executor_set(struct executor *executor, uint32_t guest_register, uint64_t value)
{
    if (guest_register == REGISTER_PC)
        executor->pc = value >> executor->alignment_bits << executor->alignment_bits;
    else
        executor->architecture->set(executor, guest_register, value);
}

struct memory *executor_memory(struct executor *executor)
{
    return &executor->memory;
}

// The block that is running may be among those dropped, so the next hook leaves Unicorn and comes back.
static void on_code_changed(struct memory *memory, uint64_t page)
{
    struct executor *executor = (struct executor *)((uint8_t *)memory - offsetof(struct executor, memory));
    forget_instructions(executor, page - MAX_INSTRUCTION_LENGTH, MEMORY_GRAIN + MAX_INSTRUCTION_LENGTH);
    executor->architecture->drop_translations(executor, page);
    executor->code_changed = true;
    executor->horizon = executor->first;
}

static int32_t start_unicorn(struct executor *executor)
{
    const struct architecture *architecture = executor->architecture;
    uc_hook hook;
    if (uc_open(architecture->unicorn_architecture, architecture->unicorn_mode, &executor->unicorn))
        return -ENOMEM;
    // With a list of exits that is empty, address 0 is not taken for the end of the program.
    if (uc_ctl_exits_enable(executor->unicorn) ||
        uc_hook_add(executor->unicorn, &hook, UC_HOOK_CODE, before_instruction, executor, 1, 0) ||
        uc_hook_add(executor->unicorn, &hook, UC_HOOK_INTR, on_exception, executor, 1, 0))
        return -ENOMEM;
    executor->cpu = unicorn_registers(executor->unicorn);
    return architecture->start(executor);
}

int32_t executor_open(enum isa isa, uint32_t x86_signature, struct executor **opened)
{
    if (isa == ISA_X86_64)
        return -ENOSYS;
    // Most of it is tables that stay untouched.
    struct executor *executor =
        mmap(NULL, sizeof(*executor), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (executor == MAP_FAILED)
        return -ENOMEM;
    executor->isa = isa;
    executor->architecture = &power_architecture;
    executor->alignment_bits = executor->architecture->alignment_bits;
    executor->x86_signature = x86_signature;
    executor->memory.code_changed = on_code_changed;
    int32_t error = history_open(executor);
    if (!error)
        error = start_unicorn(executor);
    if (error) {
        executor_close(executor);
        return error;
    }
    *opened = executor;
    return 0;
}

void executor_close(struct executor *executor)
{
    if (!executor)
        return;
    if (executor->architecture->finish)
        executor->architecture->finish(executor);
    if (executor->unicorn)
        uc_close(executor->unicorn);
    memory_release(&executor->memory);
    history_close(executor);
    munmap(executor, sizeof(*executor));
}
