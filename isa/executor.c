#include "isa/access.h"

#include <errno.h>
#include <sys/mman.h>

__thread struct executor *running_executor;

static enum hook_work hook_work(const struct executor *executor)
{
    if (executor->recording)
        return executor->privilege == PRIVILEGE_USER ? HOOK_RECORDS : HOOK_STAMPS;
    if (executor->next_branch && !executor->replaying)
        return HOOK_LISTS_BRANCHES;
    return executor->line_log ? HOOK_LOGS : HOOK_COUNTS;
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
    executor->special = NULL;
    executor->hook_work = hook_work(executor);
    running_executor = executor;
    if (executor->architecture->set_modes && (batch->refusal = executor->architecture->set_modes(executor))) {
        batch->stop = STOP_REFUSED;
        return;
    }
    do {
        executor->horizon = records;
        executor->code_changed = false;
        executor->architecture->translator->run(executor);
        recall_registers(executor);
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
    executor->may_stop_short = false;
    executor->recording = false;
    use_line_log(executor, NULL);
    enter_unicorn(executor, executor->scratch, executed - executor->executed, &batch);
    executor->replaying = false;
}

static void execute(struct executor *executor, struct record *records, uint32_t limit, struct batch *batch)
{
    enter_unicorn(executor, records, limit, batch);
    if (!executor->abandoned)
        return;
    go_back_to(executor, executor->executed);
    if (executor->architecture->fault_taken_back)
        executor->architecture->fault_taken_back(executor);
}

// Code that changes cannot run until it has been translated again, so only a translation ends a version.
static uint64_t version_after_run(struct executor *executor, uint32_t count)
{
    static _Atomic uint64_t versions;
    if (!executor->code_version) {
        executor->code_version = ++versions;
        executor->settled_for = 0;
        return 0;
    }
    executor->settled_for += count;
    return executor->settled_for >= count + MAX_LOOKAHEAD ? executor->code_version : 0;
}

void executor_run(struct executor *executor, uint32_t limit, enum privilege privilege, struct batch *batch)
{
    if (executor->committed == executor->executed || executor->system_pending) {
        history_restart(executor);
        executor->ring_position = 0;
    }
    history_advance(executor);
    if (executor->ring_position + limit > RECORD_RING_SIZE) {
        memcpy(executor->ring, executor->ring + executor->ring_position - MAX_LOOKAHEAD,
               MAX_LOOKAHEAD * sizeof(struct record));
        executor->ring_position = MAX_LOOKAHEAD;
    }
    executor->privilege = privilege;
    executor->recording = true;
    use_line_log(executor, NULL);
    executor->may_stop_short = limit > MAX_BASIC_BLOCK;
    execute(executor, executor->ring + executor->ring_position, limit, batch);
    executor->ring_position += batch->count;
    batch->code_version = version_after_run(executor, batch->count);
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

// History is still kept, as a fault must leave no trace of its instruction.
void executor_skip_observed(struct executor *executor, uint32_t limit, const struct skip_observer *observer,
                            struct batch *batch)
{
    uint32_t count = 0;
    executor->privilege = PRIVILEGE_USER;
    executor->recording = false;
    use_line_log(executor, observer->lines);
    *batch = (struct batch){.stop = STOP_LIMIT};
    while (batch->stop == STOP_LIMIT && count < limit) {
        history_restart(executor);
        executor->next_branch = observer->branched ? executor->branches : NULL;
        executor->branches->decoded.instruction_class = CLASS_NOP;
        executor->may_stop_short = limit - count > SKIP_BATCH_SIZE;
        // Batches of one length could keep step with a loop, and leave some of its blocks cold.
        uint32_t length = SKIP_BATCH_SIZE - executor->executed % 251;
        execute(executor, executor->ring, executor->may_stop_short ? length : limit - count, batch);
        count += batch->count;
        if (observer->branched)
            observer->branched(observer->context, executor->branches,
                               executor->next_branch - executor->branches);
    }
    batch->records = batch->stop == STOP_SYSTEM ? &batch->records[batch->count - 1] : NULL;
    batch->count = count;
    executor->committed = executor->executed;
    executor->system_pending = false;
}

void executor_skip(struct executor *executor, uint32_t limit, struct batch *batch)
{
    executor_skip_observed(executor, limit, &(struct skip_observer){0}, batch);
}

void executor_set_breakpoint(struct executor *executor, uint64_t address)
{
    memory_drop_code(&executor->memory, address, 1);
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
        executor->pc = value & (UINT64_MAX << executor->architecture->alignment_bits);
    else
        executor->architecture->set(executor, guest_register, value);
}

struct memory *executor_memory(struct executor *executor)
{
    return &executor->memory;
}

// The block that is running may be among those dropped, so the next hook leaves Unicorn and comes back.
static void on_code_changed(struct memory *memory, struct code_page *page)
{
    struct executor *executor = (struct executor *)((uint8_t *)memory - offsetof(struct executor, memory));
    drop_blocks(&executor->code_space, page->address);
    executor->code_changed = true;
    executor->horizon = executor->first;
}

static int32_t start_unicorn(struct executor *executor)
{
    const struct architecture *architecture = executor->architecture;
    int32_t error = architecture->translator->open(executor);
    if (error)
        return error;
    executor->stack_pointer = (const uint64_t *)((uint8_t *)executor->cpu + architecture->stack_pointer);
    architecture->start(executor);
    return 0;
}

int32_t executor_open(enum isa isa, const struct x86_processor *processor, struct executor **opened)
{
    const struct architecture *architecture = isa == ISA_X86_64 ? &x86_architecture : &power_architecture;
    // Most of it is tables that stay untouched.
    struct executor *executor = mmap(NULL, sizeof(*executor) + architecture->own_size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (executor == MAP_FAILED)
        return -ENOMEM;
    executor->isa = isa;
    executor->architecture = architecture;
    executor->load_slowly = load_for_thunk;
    executor->store_slowly = store_for_thunk;
    memory_open(&executor->memory, on_code_changed);
    int32_t error = history_open(executor);
    if (!error)
        error = start_unicorn(executor);
    if (error) {
        executor_close(executor);
        return error;
    }
    if (isa == ISA_X86_64)
        x86_set_processor(executor, processor);
    *opened = executor;
    return 0;
}

void executor_close(struct executor *executor)
{
    if (!executor)
        return;
    memory_release(&executor->memory);
    if (executor->unicorn)
        executor->architecture->translator->close(executor);
    history_close(executor);
    munmap(executor, sizeof(*executor) + executor->architecture->own_size);
}
