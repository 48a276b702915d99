// Puts the body of a stub straight into translated code, where it costs a fraction of a call.
#include "isa/unicorn/translation.h"
#include "isa/unicorn/x86_translate.h"
#include "isa/x86/execute.h"

struct inlined_stub {
    struct host_op op;
    struct x86_instruction instruction;
    uint8_t body[X86_STUB_SIZE];
    size_t body_size;
    uint8_t *start, *end;
    uint8_t *cold_branches[2];
    size_t cold_branch_count;
};

static int32_t offset_in(const void *structure, const void *member)
{
    return (int32_t)((const uint8_t *)member - (const uint8_t *)structure);
}

// For an operand that is not aligned, and for arithmetic while the host does not hold the guest's MXCSR. True
// if the instruction is to be tried again, and false if it is done.
static bool run_slowly(struct executor *executor)
{
    struct x86_state *state = x86_state(executor);
    if (!state->mxcsr_lent && !x86_unmasked(state->fpu.mxcsr)) {
        x86_begin_arithmetic(state);
        return true;
    }
    uint64_t address = executor->originals[executor->position].address;
    const struct instruction *instruction = instruction_at(executor, address);
    if (!state->mxcsr_lent) {
        state->has_unmasked = true;
        memory_drop_code(&executor->memory, address, 1);
    }
    if (executor->recording)
        current_record(executor)->data_size = 0;
    instruction->execute(executor, instruction);
    return false;
}

static void emit_cold(struct code *code, struct host_op *op)
{
    const struct inlined_stub *stub = (const struct inlined_stub *)op;
    if (!stub->cold_branch_count)
        return;
    for (size_t index = 0; index < stub->cold_branch_count; index++)
        aim_branch(stub->cold_branches[index], code->next);
    emit_call_op(code, op, NULL);
    EMIT(code, 0x84, 0xc0); // test al, al
    emit_branch(code, HOST_JNZ, stub->start);
    emit_branch(code, HOST_JMP, stub->end);
}

static void emit_cold_branch(struct code *code, struct inlined_stub *stub, enum host_opcode condition)
{
    stub->cold_branches[stub->cold_branch_count++] = emit_branch(code, condition, code->next);
}

static void emit_operand_address(struct code *code, struct inlined_stub *stub)
{
    const struct x86_instruction *instruction = &stub->instruction;
    const struct x86_address *parts = &instruction->address;
    const CPUX86State *cpu = x86_cpu(stub->op.executor);
    if (parts->base == &x86_zero) {
        emit_constant(code, ADDRESS_REGISTER, parts->displacement);
    } else {
        emit_with_memory(code, REX_W, HOST_LOAD, ADDRESS_REGISTER, CPU_REGISTER, offset_in(cpu, parts->base));
        if (parts->displacement)
            emit_with_memory(code, REX_W, HOST_LEA, ADDRESS_REGISTER, ADDRESS_REGISTER, parts->displacement);
    }
    if (parts->index != &x86_zero) {
        emit_with_memory(code, REX_W, HOST_LOAD, HOST_RAX, CPU_REGISTER, offset_in(cpu, parts->index));
        EMIT(code, 0x4d, 0x8d, 0x1c, instruction->scale_bits << 6 | 3); // lea r11, [r11 + scale * rax]
    }
    if (instruction->alignment_mask) {
        EMIT(code, 0x41, 0xf6, 0xc3, instruction->alignment_mask); // test r11b, ...
        emit_cold_branch(code, stub, HOST_JNZ);
    }
}

// The body has left the bytes at rsi.
static void emit_store(struct code *code, const struct host_op *op)
{
    if (op->size <= sizeof(uint64_t))
        emit_with_memory(code, op->size == sizeof(uint64_t) ? REX_W : 0,
                         op->size == 1   ? HOST_LOAD_8
                         : op->size == 2 ? HOST_LOAD_16
                                         : HOST_LOAD,
                         VALUE_REGISTER, HOST_RSI, 0);
    emit_store_thunk(code, op);
}

static void emit_flags(struct code *code, uint32_t defined)
{
    EMIT(code, 0x9f, 0x0f, 0x90, 0xc0);             // lahf; seto al
    EMIT(code, 0x0f, 0xb6, 0xd0, 0xc1, 0xe2, 11);   // movzx edx, al; shl edx, 11
    EMIT(code, 0x0f, 0xb6, 0xc4, 0x09, 0xd0, 0x25); // movzx eax, ah; or eax, edx; and eax, ...
    emit_32(code, defined);
    emit_with_memory(code, REX_W, HOST_STORE, HOST_RAX, CPU_REGISTER, offsetof(CPUX86State, cc_src));
}

static void emit_stub(struct code *code, struct host_op *op, UNUSED const uintptr_t *registers)
{
    struct inlined_stub *stub = (struct inlined_stub *)op;
    uint32_t uses = stub->instruction.uses;
    stub->start = code->next;
    if (uses & X86_MXCSR) {
        emit_with_memory(code, 0, HOST_COMPARE_CONSTANT_8, HOST_COMPARE_EXTENSION, EXECUTOR_REGISTER,
                         offset_in(op->executor, &x86_state(op->executor)->mxcsr_lent));
        EMIT(code, 0);
        emit_cold_branch(code, stub, HOST_JZ);
    }
    if (uses & (X86_LOADS | X86_STORES))
        emit_operand_address(code, stub);
    if (uses & X86_LOADS) {
        emit_load_thunk(code, op);
        emit_copy(code, HOST_RSI, ADDRESS_REGISTER);
    }
    if (uses & X86_STORES)
        emit_with_memory(code, REX_W, HOST_LEA, HOST_RSI, EXECUTOR_REGISTER,
                         offsetof(struct executor, buffer));
    emit(code, stub->body, stub->body_size);
    if (uses & X86_WRITES_FLAGS)
        emit_flags(code, stub->instruction.defined_flags);
    if (uses & X86_STORES)
        emit_store(code, op);
    stub->end = code->next;
}

static bool can_inline(const struct x86_state *state, const struct x86_instruction *instruction)
{
    uint32_t accesses = instruction->uses & (X86_LOADS | X86_STORES);
    if (!instruction->stub || instruction->common.execute != x86_stub_runner(instruction->uses) ||
        (instruction->uses & (X86_MMX | X86_READS_FLAGS)) ||
        ((instruction->uses & X86_MXCSR) && state->has_unmasked))
        return false;
    return !accesses || (accesses != (X86_LOADS | X86_STORES) && !instruction->short_address &&
                         instruction->address.segment == &x86_zero);
}

bool translate_own_instruction(struct translation *translation, DisasContextBase *block,
                               const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    const struct x86_state *state = x86_state(translation->executor);
    if (!can_inline(state, instruction))
        return false;
    struct inlined_stub *stub = new_host_op(translation, sizeof(*stub), emit_stub);
    struct code body = {stub->body};
    x86_emit_stub_body(&body, translation->executor, &state->encoding, instruction);
    stub->body_size = body.next - stub->body;
    stub->instruction = *instruction;
    stub->cold_branch_count = 0;
    stub->op.function = run_slowly;
    stub->op.emit_cold = emit_cold;
    stub->op.next_cold = translation->cold_ops;
    translation->cold_ops = &stub->op;
    if (instruction->uses & (X86_LOADS | X86_STORES))
        describe_access(translation, &stub->op, instruction->memory_size);
    add_host_call(translation, &stub->op, common->touches);
    if (instruction->uses & X86_WRITES_FLAGS)
        x86_use_stored_flags(block);
    return true;
}
