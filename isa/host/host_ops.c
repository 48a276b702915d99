#include "isa/host/host_ops.h"

#include "isa/host/hot_ops.h"
#include "isa/unicorn/backend/backend.h"

_Static_assert(offsetof(struct executor, next_store) == AT_NEXT_STORE &&
                   offsetof(struct executor, line_log) == AT_LINE_LOG &&
                   offsetof(struct executor, load_slowly) == AT_LOAD_SLOWLY &&
                   offsetof(struct executor, store_slowly) == AT_STORE_SLOWLY &&
                   offsetof(struct executor, page_bounds) == AT_PAGE_BOUNDS &&
                   offsetof(struct executor, buffer) == AT_BUFFER &&
                   offsetof(struct executor, memory.readable) == AT_READABLE &&
                   offsetof(struct executor, memory.writable) == AT_WRITABLE &&
                   offsetof(struct executor, memory.lines[LINE_LOADED]) == AT_READABLE_LINES &&
                   offsetof(struct executor, memory.lines[LINE_STORED]) == AT_WRITABLE_LINES &&
                   PAGE_CACHE_ENTRIES == THUNK_PAGES && LINE_FILTER_ENTRIES == THUNK_LINES &&
                   LINE_CACHE_ENTRIES == THUNK_LINES && LINE_LOG_ENTRIES == THUNK_LOG_ENTRIES &&
                   offsetof(struct line_log, lines) == IN_LOG_LINES &&
                   offsetof(struct line_log, count) == IN_LOG_COUNT &&
                   offsetof(struct line_log, filter) == 0 && sizeof(struct logged_store) == 32,
               "thunks.S is out of date");

uint8_t *emit_host_op(uint8_t *next, uintptr_t argument, const uintptr_t *registers)
{
    struct code code = {next};
    struct host_op *op = (struct host_op *)argument;
    op->emit(&code, op, registers);
    return code.next;
}

static int32_t in_record(const struct host_op *op, size_t offset)
{
    return op->position * sizeof(struct record) + offset;
}

void emit_thunk_call(struct code *code, const struct host_op *op, uint32_t thunk)
{
    uint32_t rule = op->note == NOTE_BY_RULE ? 1 + op->access_rule : 0;
    emit_branch(code, HOST_CALL, op->executor->code_space.start + thunk);
    EMIT(code, 0xa8, op->position + rule * MAX_BASIC_BLOCK); // test al, marker
}

static void emit_access(struct code *code, const struct host_op *op, bool stores)
{
    uint32_t power = __builtin_ctz(op->size);
    uint32_t thunk = THUNK_AT(power, stores ? THUNK_STORE : THUNK_LOAD);
    if (op->note == NOTE_ADDRESS)
        emit_with_memory(code, REX_W, HOST_STORE, ADDRESS_REGISTER, RECORDS_REGISTER,
                         in_record(op, offsetof(struct record, data_address)));
    if (op->note == NOTE_BY_RULE)
        emit_thunk_call(code, op, THUNK_AT(power, stores ? THUNK_STORE_SLOWLY : THUNK_LOAD_SLOWLY));
    else if (is_hot(op))
        emit_hot_access(code, op, stores, thunk);
    else
        emit_thunk_call(code, op, thunk);
}

void emit_load_thunk(struct code *code, const struct host_op *op)
{
    emit_access(code, op, false);
}

void emit_store_thunk(struct code *code, const struct host_op *op)
{
    emit_access(code, op, true);
}

static void emit_position(struct code *code, const struct host_op *op)
{
    emit_with_memory(code, 0, HOST_STORE_CONSTANT_8, 0, EXECUTOR_REGISTER,
                     offsetof(struct executor, position));
    EMIT(code, op->position);
}

void emit_reach_op(struct code *code, struct host_op *op, const uintptr_t *registers)
{
    emit_copy(code, ADDRESS_REGISTER, registers[0]);
    emit_load_thunk(code, op);
}

void emit_store_op(struct code *code, struct host_op *op, const uintptr_t *registers)
{
    emit_copy(code, VALUE_REGISTER, registers[0]);
    if (op->swaps_bytes) {
        EMIT(code, 0x49, 0x0f, 0xcd);                    // bswap r13
        EMIT(code, 0x49, 0xc1, 0xed, 64 - 8 * op->size); // shr r13, ...
    }
    emit_copy(code, ADDRESS_REGISTER, registers[1]);
    emit_store_thunk(code, op);
}

void emit_position_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    emit_position(code, op);
}

uint8_t *emit_after_call(uint8_t *next)
{
    struct code code = {next};
    emit_with_memory(&code, REX_W, HOST_LOAD, NEXT_STORE_REGISTER, EXECUTOR_REGISTER, AT_NEXT_STORE);
    return code.next;
}

static void emit_call_with_data(struct code *code, const struct host_op *op)
{
    emit_copy(code, HOST_RDI, EXECUTOR_REGISTER);
    if (op->data)
        emit_pointer(code, HOST_RSI, op->data);
    emit_call(code, op->function);
}

void emit_call_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    emit_position(code, op);
    emit_call_with_data(code, op);
    code->next = emit_after_call(code->next);
}

void emit_hook_call(struct code *code, const struct host_op *op)
{
    const struct basic_block *basic_block = op->data;
    emit_constant(code, HOST_RDX, halves_of(basic_block->address, basic_block->size));
    emit_call_with_data(code, op);
    emit_copy(code, RECORDS_REGISTER, HOST_RAX);
}

void emit_hook_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    if (is_hot(op))
        emit_hot_hook(code, op);
    else
        emit_hook_call(code, op);
}

void emit_special_hook_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    emit_call_with_data(code, op);
    emit_copy(code, RECORDS_REGISTER, HOST_RAX);
    code->next = emit_after_call(code->next);
}

void emit_jump_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    struct jump *jump = op->data;
    // If the condition turned out to be a constant, Unicorn has left out the branch and one of the jumps.
    if (op->follows_branch)
        jump->branch = jump[-1].code;
    emit_unlinked_jump(code, &op->executor->code_space, jump);
}

// Each has a jump of its own, for the host to predict.
void emit_indirect_jump_op(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    const uint32_t cache = offsetof(struct executor, code_space.jump_cache);
    if (op->sets_taken) {
        emit_with_memory(code, 0, HOST_STORE_CONSTANT_8, 0, RECORDS_REGISTER,
                         in_record(op, offsetof(struct record, taken)));
        EMIT(code, 1);
    }
    emit_with_memory(code, REX_W, HOST_LOAD, HOST_RAX, CPU_REGISTER, op->offset);
    EMIT(code, 0x89, 0xc1, 0x81, 0xe1); // mov ecx, eax; and ecx, ...
    emit_32(code, (JUMP_CACHE_ENTRIES - 1) * JUMP_CACHE_GRAIN);
    EMIT(code, 0x49, 0x3b, 0x84, 0x8e); // cmp rax, [r14 + 4 * rcx + ...]
    emit_32(code, cache + offsetof(struct cached_jump, address));
    emit_branch(code, HOST_JNZ, op->executor->code_space.epilogue_with_zero);
    EMIT(code, 0x41, 0xff, 0xa4, 0x8e); // jmp [r14 + 4 * rcx + ...]
    emit_32(code, cache + offsetof(struct cached_jump, code));
}
