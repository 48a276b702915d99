// The functions that execute what Unicorn does not, and what they share.
#pragma once

#include "isa/access.h"
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#define X86_NO_SINGLE_STEPS "single-stepping is not simulated; leave TF clear"

static inline uint64_t x86_address_with(const struct x86_instruction *instruction, uint64_t index)
{
    const struct x86_address *parts = &instruction->address;
    uint64_t offset = parts->displacement + *parts->base + (index << instruction->scale_bits);
    return (instruction->short_address ? (uint32_t)offset : offset) + *parts->segment;
}

static inline uint64_t x86_address(const struct x86_instruction *instruction)
{
    return x86_address_with(instruction, *instruction->address.index);
}

static inline uint32_t x86_flags_for_stub(uint32_t flags)
{
    return (flags & 0xff) << 8 | !!(flags & FLAG_OVERFLOW);
}

static inline uint32_t x86_flags_from_stub(uint32_t flags)
{
    return flags >> 8 | (flags & 1) * FLAG_OVERFLOW;
}

// native.c

// The quickest function that runs a stub with these uses.
x86_function *x86_stub_runner(uint32_t uses);

// Raises the fault that is due, if any, for an address that is not aligned as the instruction wants.
void x86_misaligned(struct executor *executor, const struct x86_instruction *instruction);

// general.c
x86_function x86_divide, x86_compare_and_exchange, x86_compare_and_exchange_pair, x86_scan_bits,
    x86_count_zeros, x86_negate, x86_prefetch, x86_zero_line, x86_move_base, x86_read_processor_id;

// software.c

// The r/m operand.
union vector x86_source(struct executor *executor, const struct x86_instruction *instruction);

// The operand before it, which without VEX is the destination.
static inline const union vector *x86_first_source(const struct x86_instruction *instruction)
{
    return instruction->operands[instruction->rm - 1];
}

void x86_set_result(const struct x86_instruction *instruction, const union vector *result);

x86_function x86_zero_vectors, x86_dot_product, x86_move_bit_field, x86_store_scalar, x86_masked_move,
    x86_masked_byte_store, x86_gather;

// estimates.c, sha.c
x86_function x86_estimate, x86_sha;

// x87.c

// Raises SIGFPE if an exception is pending.
void x87_wait(struct executor *executor, const struct x86_instruction *instruction);
void x87_note_pointers(struct x86_fpu *fpu, const struct x86_instruction *instruction);
x86_function x87_run_stub, x87_remainder, x87_initialize, x87_store_status, x87_save, x87_restore;

// x87_functions.c
x86_function x87_transcendental;

// xsave.c
x86_function x86_save, x86_restore, x86_read_xcr, x86_move_mxcsr;

// actions.c
void x86_perform(struct executor *executor, const struct instruction *instruction, struct record *record);
bool x86_is_tail(struct executor *executor, const struct instruction *instruction, struct record *previous);
