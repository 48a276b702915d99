// Translates the commonest of the emulated loads and stores into host code, which is quicker than a call.
#include "isa/power/emulation/access.h"
#include "isa/unicorn/translation.h"

struct vector_access {
    struct host_op op;
    bool swaps_halves;
};

static void emit_swap_of_halves(struct code *code)
{
    EMIT(code, 0x66, 0x45, 0x0f, 0x70, 0xff, 0x4e); // pshufd xmm15, xmm15, 0x4e
}

// A scalar goes to the upper half, and clears the other.
static void emit_load(struct code *code, struct host_op *op, const uintptr_t *registers)
{
    emit_reach_op(code, op, registers);
    if (op->size == sizeof(quadword))
        emit_with_memory(code, 0, HOST_LOAD_VECTOR, SCRATCH_VECTOR, ADDRESS_REGISTER, 0);
    else
        EMIT(code, 0xf3, 0x45, 0x0f, 0x7e, 0x3b); // movq xmm15, [r11]
    if (op->size != sizeof(quadword) || ((struct vector_access *)op)->swaps_halves)
        emit_swap_of_halves(code);
    emit_with_memory(code, 0, HOST_STORE_VECTOR, SCRATCH_VECTOR, CPU_REGISTER, op->offset);
}

static void emit_store(struct code *code, struct host_op *op, const uintptr_t *registers)
{
    if (op->size == sizeof(quadword)) {
        emit_with_memory(code, 0, HOST_LOAD_VECTOR, SCRATCH_VECTOR, CPU_REGISTER, op->offset);
        if (((struct vector_access *)op)->swaps_halves)
            emit_swap_of_halves(code);
        emit_with_memory(code, 0, HOST_STORE_VECTOR, SCRATCH_VECTOR, EXECUTOR_REGISTER,
                         offsetof(struct executor, buffer));
    } else {
        emit_with_memory(code, REX_W, HOST_LOAD, VALUE_REGISTER, CPU_REGISTER, op->offset + sizeof(uint64_t));
    }
    emit_copy(code, ADDRESS_REGISTER, registers[0]);
    emit_store_thunk(code, op);
}

// Unicorn keeps its names for these to itself.
static TCGv_i64 gpr(TCGContext *tcg, uint32_t number)
{
    TCGTemp *global = tcg->temps;
    while (global->mem_offset != (intptr_t)(offsetof(CPUPPCState, gpr) + number * sizeof(uint64_t)) ||
           !global->mem_base || global->mem_base->reg != TCG_AREG0)
        global++;
    return temp_tcgv_i64(tcg, global);
}

static void translate_address(TCGContext *tcg, const struct power_operands *operands, TCGv_i64 address)
{
    if (operands->base == NO_GPR)
        tcg_gen_movi_i64(tcg, address, (int64_t)operands->displacement);
    else
        tcg_gen_addi_i64(tcg, address, gpr(tcg, operands->base), (int64_t)operands->displacement);
    if (operands->index != NO_GPR)
        tcg_gen_add_i64(tcg, address, address, gpr(tcg, operands->index));
    if (operands->form & ALIGNS_ADDRESS)
        tcg_gen_andi_i64(tcg, address, address, -(int64_t)sizeof(quadword));
}

static void translate_gpr_access(struct translation *translation, const struct instruction *instruction,
                                 TCGv_i64 address)
{
    const struct power_operands *operands = operands_of(instruction);
    TCGContext *tcg = translation->tcg;
    TCGOp *before = tcg_last_op(tcg);
    MemOp kind = __builtin_ctz(element_size(operands)) | (operands->form & FORM_SIGNED ? MO_SIGN : 0);
    if (instruction->record.decoded.traits & IS_LOAD)
        tcg_gen_qemu_ld_i64(tcg, gpr(tcg, operands->target), address, 0, kind);
    else
        tcg_gen_qemu_st_i64(tcg, gpr(tcg, operands->sources[0]), address, 0, kind);
    take_over_accesses(translation, instruction, before);
}

static void translate_vsr_access(struct translation *translation, const struct instruction *instruction,
                                 TCGv_i64 address, uint32_t size)
{
    const struct power_operands *operands = operands_of(instruction);
    bool loads = instruction->record.decoded.traits & IS_LOAD;
    struct vector_access *access = new_host_op(translation, sizeof(*access), loads ? emit_load : emit_store);
    access->op.offset =
        offsetof(CPUPPCState, vsr) + (loads ? operands->target : operands->sources[0]) * sizeof(ppc_vsr_t);
    access->swaps_halves = operands->form & BY_DOUBLEWORDS;
    describe_access(translation, &access->op, size);
    add_host_op(translation, &access->op, tcgv_i64_temp(translation->tcg, address));
}

bool translate_own_instruction(struct translation *translation, UNUSED DisasContextBase *block,
                               const struct instruction *instruction)
{
    const struct power_operands *operands = operands_of(instruction);
    enum moved_register moved = power_moved_register(instruction);
    if (moved == MOVES_OTHER || translation->executor->isa != ISA_POWER_LITTLE ||
        (moved == MOVES_SCALAR && operands->form != sizeof(uint64_t)) || (operands->form & LEFT_JUSTIFIED))
        return false;
    TCGContext *tcg = translation->tcg;
    TCGv_i64 address = tcg_temp_new_i64(tcg);
    translate_address(tcg, operands, address);
    if (moved == MOVES_GPR)
        translate_gpr_access(translation, instruction, address);
    else
        translate_vsr_access(translation, instruction, address,
                             moved == MOVES_VECTOR ? sizeof(quadword) : sizeof(uint64_t));
    if (operands->updates_base)
        tcg_gen_mov_i64(tcg, gpr(tcg, operands->base), address);
    tcg_temp_free_i64(tcg, address);
    return true;
}
