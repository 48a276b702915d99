// Pieces of translated code that we write ourselves. Unicorn's code generator treats each as one of its own
// ops: it gives the operands registers, and then calls `emit`.
#pragma once

#include "isa/engine.h"
#include "isa/host/assembler.h"

// What the host's registers hold in translated code. Unicorn keeps off all of these but the first.
enum {
    CPU_REGISTER = HOST_RBP,
    SCRATCH_REGISTER = HOST_R10,
    ADDRESS_REGISTER = HOST_R11,
    NEXT_STORE_REGISTER = HOST_R12,
    VALUE_REGISTER = HOST_R13,
    EXECUTOR_REGISTER = HOST_R14,
    RECORDS_REGISTER = HOST_R15, // those of the basic block
    SCRATCH_VECTOR = 15,
};

// How a load or store gets into its instruction's record.
enum note {
    NOTE_NOTHING,
    NOTE_ADDRESS, // the record starts out with the size
    NOTE_BY_RULE, // slowly, along with the instruction's other accesses
};

struct host_op;

typedef void host_op_emitter(struct code *code, struct host_op *op, const uintptr_t *registers);

// May be at the start of a larger structure.
struct host_op {
    host_op_emitter *emit;
    // If set, `emit_cold` writes what is seldom run, after the rest of the block.
    void (*emit_cold)(struct code *code, struct host_op *op);
    struct host_op *next_cold;
    struct executor *executor;
    struct detours *detours; // of a hot block, or NULL
    const void *function;
    void *data;
    uint32_t offset; // of a register, in Unicorn's structure
    uint8_t position;
    uint8_t size;
    uint8_t note;
    uint8_t access_rule;
    bool swaps_bytes;
    bool sets_taken;
    bool follows_branch; // a conditional one that leads here, over the jump before
};

// The address is in ADDRESS_REGISTER, and the rest is as thunks.S says.
void emit_load_thunk(struct code *code, const struct host_op *op);
void emit_store_thunk(struct code *code, const struct host_op *op);

// The calls themselves, whether or not the block is hot.
void emit_thunk_call(struct code *code, const struct host_op *op, uint32_t thunk);
void emit_hook_call(struct code *code, const struct host_op *op);

// Takes the address, and leaves in ADDRESS_REGISTER where the bytes are.
host_op_emitter emit_reach_op;

// Takes the value and the address.
host_op_emitter emit_store_op;

host_op_emitter emit_position_op;

// These call `function` with the executor and `data`. A hook returns the records, and only the special one
// may store.
host_op_emitter emit_call_op, emit_hook_op, emit_special_hook_op;

// `data` is its struct jump.
host_op_emitter emit_jump_op;

// Goes to the address in the register at `offset`.
host_op_emitter emit_indirect_jump_op;
