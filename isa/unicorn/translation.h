// The block that is being translated, and how to add host ops to it.
#pragma once

#include "isa/unicorn/internals.h"

#include "isa/host/hot_ops.h"

#include <exec/translator.h>
#include <tcg/tcg-op.h>

struct translation {
    struct executor *executor;
    TCGContext *tcg;
    struct block *block;
    struct host_op *cold_ops;
    struct detours *detours; // if the block is hot
    // The basic block that the next instruction may join, or NULL.
    struct basic_block *basic_block;
    struct host_op *hook;
    bool checked; // it is compared with memory each time that it is run
    // The instruction being translated.
    uint8_t position;
    struct record *record;  // as it will start out, or NULL if its hook fills it
    uint64_t page;          // the latest, or 1
    uint32_t changeability; // of that page
};

// These are compiled for each target.
#define prepare_translation FOR_TARGET(prepare_translation)
#define translate_block FOR_TARGET(translate_block)
#define translate_own_instruction FOR_TARGET(translate_own_instruction)
#define take_over_accesses FOR_TARGET(take_over_accesses)

// translation.c
void prepare_translation(struct executor *executor);
struct block *translate_block(struct executor *executor, uint64_t address, enum block_kind kind);

// The architecture's. Writes the code of an instruction that has an `execute`, unless it gives false.
bool translate_own_instruction(struct translation *translation, DisasContextBase *block,
                               const struct instruction *instruction);

// accesses.c. For an instruction that Unicorn has translated into the ops that follow `before`.
void take_over_accesses(struct translation *translation, const struct instruction *instruction,
                        TCGOp *before);

// `size` is that of the structure that starts with the op. It lasts until the block has been translated.
static inline void *new_host_op(const struct translation *translation, size_t size, host_op_emitter *emitter)
{
    struct host_op *op = tcg_malloc(translation->tcg, (int32_t)size);
    *op = (struct host_op){.emit = emitter,
                           .executor = translation->executor,
                           .detours = translation->detours,
                           .position = translation->position};
    return op;
}

// An input that is NULL is not needed. The op changes none of the registers that Unicorn uses.
static inline void set_host_op(const struct translation *translation, TCGOp *carrier, struct host_op *op,
                               TCGTemp *first, TCGTemp *second)
{
    TCGTemp *nothing = tcgv_ptr_temp(translation->tcg, translation->tcg->cpu_env);
    carrier->args[0] = temp_arg(first ?: nothing);
    carrier->args[1] = temp_arg(second ?: nothing);
    carrier->args[2] = (uintptr_t)op;
}

static inline void add_host_op(const struct translation *translation, struct host_op *op, TCGTemp *input)
{
    set_host_op(translation, tcg_emit_op(translation->tcg, INDEX_op_qemu_st_i64), op, input, NULL);
}

// The op may change the registers that a C function may, and use the guest's as `touches` says.
static inline void add_host_call(const struct translation *translation, struct host_op *op, uint32_t touches)
{
    TCGOp *call = tcg_emit_op(translation->tcg, INDEX_op_call);
    call->args[0] = ~(uintptr_t)op;
    call->args[1] = touches & (WRITES_REGISTERS | USES_FLAGS) ? 0
                    : touches & READS_REGISTERS               ? TCG_CALL_NO_WG
                                                              : TCG_CALL_NO_RWG;
}

// For an instruction that calls code which may write to its record.
static inline void let_record_vary(const struct translation *translation)
{
    if (translation->record)
        translation->record->decoded.traits |= IS_VARIABLE;
}

// For the only access of an instruction of our own.
static inline void describe_access(const struct translation *translation, struct host_op *op, uint32_t size)
{
    op->size = size;
    op->note = translation->record ? NOTE_ADDRESS : NOTE_BY_RULE;
    if (translation->record)
        translation->record->data_size = size;
}
