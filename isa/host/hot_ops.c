#include "isa/host/hot_ops.h"

#define IN_EXECUTOR(member) EXECUTOR_REGISTER, offsetof(struct executor, member)

static struct detour *new_detour(const struct host_op *op)
{
    struct detour *detour = &op->detours->each[op->detours->count++];
    *detour = (struct detour){.op = op};
    return detour;
}

static void emit_branch_to_detour(struct code *code, enum host_opcode condition, struct detour *detour)
{
    detour->branches[detour->branch_count++] = emit_branch(code, condition, code->next);
}

void emit_hot_access(struct code *code, const struct host_op *op, bool stores, uint32_t thunk)
{
    struct detour *detour = new_detour(op);
    detour->way = &quick_ways[__builtin_ctz(op->size)][op->detours->logs][stores];
    detour->thunk = thunk;
    detour->branches[detour->branch_count++] = code->next + detour->way->miss;
    emit(code, detour->way->code, detour->way->size);
    detour->resume = code->next;
}

static void emit_test_of_halves(struct code *code, uint64_t halves, struct detour *detour)
{
    emit_constant(code, HOST_RDX, halves);
    emit_with_memory(code, REX_W, HOST_COMPARE, HOST_RDX, HOST_RAX, (int32_t)offset_of_halves(halves));
    emit_branch_to_detour(code, HOST_JNZ, detour);
}

// As log_code(), it looks only for the ends of long code.
static void emit_test_of_filter(struct code *code, const struct basic_block *basic_block,
                                struct detour *detour)
{
    uint64_t halves = halves_of(basic_block->address, basic_block->size);
    emit_with_memory(code, REX_W, HOST_LOAD, HOST_RAX, IN_EXECUTOR(line_log));
    if (halves != NEVER_HELD) {
        emit_test_of_halves(code, halves, detour);
        return;
    }
    emit_test_of_halves(code, halves_of(basic_block->address, 1), detour);
    emit_test_of_halves(code, halves_of(basic_block->address + basic_block->size - 1, 1), detour);
}

// What before_basic_block() does in a skip, short of the horizon and with no line to log.
void emit_hot_hook(struct code *code, const struct host_op *op)
{
    const struct basic_block *basic_block = op->data;
    struct detour *detour = new_detour(op);
    emit_with_memory(code, 0, HOST_COMPARE_CONSTANT_8, HOST_COMPARE_EXTENSION, IN_EXECUTOR(hook_work));
    EMIT(code, op->detours->logs ? HOOK_LOGS : HOOK_COUNTS);
    emit_branch_to_detour(code, HOST_JNZ, detour);
    if (op->detours->logs)
        emit_test_of_filter(code, basic_block, detour);
    emit_with_memory(code, REX_W, HOST_LOAD, HOST_RAX, IN_EXECUTOR(cursor));
    emit_with_memory(code, REX_W, HOST_LEA, HOST_RCX, HOST_RAX,
                     (int32_t)(basic_block->count * sizeof(struct record)));
    emit_with_memory(code, REX_W, HOST_COMPARE, HOST_RCX, IN_EXECUTOR(horizon));
    emit_branch_to_detour(code, HOST_JA, detour);
    emit_pointer(code, HOST_RSI, basic_block->records);
    emit_with_memory(code, REX_W, HOST_STORE, HOST_RAX, IN_EXECUTOR(opened));
    emit_with_memory(code, REX_W, HOST_STORE, HOST_RSI, IN_EXECUTOR(originals));
    emit_with_memory(code, REX_W, HOST_STORE, HOST_RCX, IN_EXECUTOR(cursor));
    emit_with_memory(code, REX_W, HOST_LEA, RECORDS_REGISTER, IN_EXECUTOR(unwanted));
    detour->resume = code->next;
}

void emit_detours(struct code *code, const struct detours *detours)
{
    for (const struct detour *detour = detours->each; detour < detours->each + detours->count; detour++) {
        for (uint32_t index = 0; index < detour->branch_count; index++)
            aim_branch(detour->branches[index], code->next);
        if (detour->way) {
            emit(code, detour->way->undo, sizeof(detour->way->undo));
            emit_thunk_call(code, detour->op, detour->thunk);
        } else {
            emit_hook_call(code, detour->op);
        }
        emit_branch(code, HOST_JMP, detour->resume);
    }
}
