// Vector instructions that cannot run in a stub: they reach memory by elements, are AMD's alone, or differ
// between makers.
#include "isa/x86/execute.h"

#include <emmintrin.h>

enum {
    HALF = sizeof(union vector) / 2
};

union vector x86_source(struct executor *executor, const struct x86_instruction *instruction)
{
    const union vector *in_register = instruction->operands[instruction->rm];
    if (in_register)
        return *in_register;
    union vector source = {0};
    uint64_t address = x86_address(instruction);
    if (address & instruction->alignment_mask)
        x86_misaligned(executor, instruction);
    guest_read(executor, address, &source, instruction->memory_size);
    return source;
}

void x86_set_result(const struct x86_instruction *instruction, const union vector *result)
{
    union vector *target = instruction->operands[0];
    memcpy(target, result, HALF);
    if (instruction->vector_size > HALF)
        memcpy(target->bytes + HALF, result->bytes + HALF, HALF);
    else if (instruction->vex)
        memset(target->bytes + HALF, 0, HALF);
}

void x86_zero_vectors(struct executor *executor, const struct instruction *instruction)
{
    union vector *registers = x86_state(executor)->fpu.ymm;
    if (x86_instruction(instruction)->mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        memset(registers, 0, 16 * sizeof(*registers));
#pragma GCC unroll 16
    for (size_t index = 0; index < 16; index++)
        memset(registers[index].bytes + HALF, 0, HALF);
}

// One step of a dot product, which traps by itself. Assembly keeps the order that decides between two NaNs.
static void combine(struct executor *executor, const struct x86_instruction *instruction, bool multiply,
                    bool single, union vector *left, const union vector *right)
{
    if (!x86_state(executor)->mxcsr_lent)
        x86_begin_arithmetic(x86_state(executor));
    for (uint32_t offset = 0; offset < instruction->vector_size; offset += HALF) {
        __m128i result = _mm_load_si128((const __m128i *)(left->bytes + offset));
        __m128i operand = _mm_load_si128((const __m128i *)(right->bytes + offset));
        if (multiply && single)
            __asm__ volatile("mulps %1, %0" : "+x"(result) : "x"(operand));
        if (multiply && !single)
            __asm__ volatile("mulpd %1, %0" : "+x"(result) : "x"(operand));
        if (!multiply && single)
            __asm__ volatile("addps %1, %0" : "+x"(result) : "x"(operand));
        if (!multiply && !single)
            __asm__ volatile("addpd %1, %0" : "+x"(result) : "x"(operand));
        _mm_store_si128((__m128i *)(left->bytes + offset), result);
    }
    x86_end_arithmetic(executor, instruction->common.record.address, false);
}

static void keep_elements(union vector *vector, uint32_t selected, bool single)
{
    for (uint32_t index = 0; index < 8; index++)
        if (!(selected >> index % 4 / (single ? 1 : 2) & 1))
            vector->dwords[index] = 0;
}

// Which NaN comes out of the sum is up to the maker. This is a Zen's order.
void x86_dot_product(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    bool single =
        instruction->mnemonic == ZYDIS_MNEMONIC_DPPS || instruction->mnemonic == ZYDIS_MNEMONIC_VDPPS;
    union vector right = x86_source(executor, instruction);
    union vector sum = *x86_first_source(instruction);
    keep_elements(&sum, instruction->immediates[0] >> 4, single);
    keep_elements(&right, instruction->immediates[0] >> 4, single);
    combine(executor, instruction, true, single, &sum, &right);
    for (uint32_t distance = single ? 1 : 2; distance < 4; distance *= 2) {
        union vector terms = sum;
        for (uint32_t index = 0; index < 8; index++) {
            sum.dwords[index] = terms.dwords[index & ~distance];
            right.dwords[index] = terms.dwords[index | distance];
        }
        combine(executor, instruction, false, single, &sum, &right);
    }
    keep_elements(&sum, instruction->immediates[0], single);
    x86_set_result(instruction, &sum);
}

// extrq and insertq. The upper quadword, which the manual leaves undefined, is cleared as on a Zen.
void x86_move_bit_field(__attribute__((unused)) struct executor *executor, const struct instruction *common)
{
    enum {
        OPCODE_WITH_IMMEDIATES = 0x78
    };
    const struct x86_instruction *instruction = x86_instruction(common);
    bool inserts = instruction->mnemonic == ZYDIS_MNEMONIC_INSERTQ;
    union vector *target = instruction->operands[0];
    const union vector *source = instruction->operands[1];
    const uint8_t *field = instruction->opcode >> 8 == OPCODE_WITH_IMMEDIATES
                               ? instruction->immediates
                               : source->bytes + (inserts ? 8 : 0);
    uint64_t mask = UINT64_MAX >> (64U - field[0]) % 64;
    uint32_t shift = field[1] % 64;
    if (inserts)
        target->qwords[0] = (target->qwords[0] & ~(mask << shift)) | (source->qwords[0] & mask) << shift;
    else
        target->qwords[0] = target->qwords[0] >> shift & mask;
    target->qwords[1] = 0;
}

// movntss and movntsd.
void x86_store_scalar(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    guest_write(executor, x86_address(instruction), instruction->operands[1], instruction->memory_size);
}

static bool is_selected(const uint8_t *mask, size_t index, size_t size)
{
    return mask[(index + 1) * size - 1] >> 7;
}

static void store_selected(struct executor *executor, uint64_t address, const uint8_t *source,
                           const uint8_t *mask, size_t count, size_t size)
{
    for (size_t index = 0; index < count; index++)
        if (is_selected(mask, index, size))
            guest_write(executor, address + index * size, source + index * size, size);
}

void x86_masked_move(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    size_t size = instruction->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
                          instruction->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ
                      ? 8
                      : 4;
    size_t count = instruction->vector_size / size;
    uint64_t address = x86_address(instruction);
    if (instruction->uses & X86_STORES) {
        store_selected(executor, address, instruction->operands[2], instruction->operands[1], count, size);
        return;
    }
    union vector result = {0};
    for (size_t index = 0; index < count; index++)
        if (is_selected(instruction->operands[1], index, size))
            guest_read(executor, address + index * size, result.bytes + index * size, size);
    x86_set_result(instruction, &result);
}

void x86_masked_byte_store(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    const uint8_t *source = instruction->operands[0];
    const uint8_t *mask = instruction->operands[1];
    if (instruction->uses & X86_MMX) {
        struct x86_state *state = x86_state(executor);
        x87_wait(executor, instruction);
        x86_recall_fpu(executor);
        x87_enter_mmx(&state->fpu.x87);
        source = state->fpu.x87.stack[instruction->opcode / 8 % 8];
        mask = state->fpu.x87.stack[instruction->opcode % 8];
    }
    store_selected(executor, x86_address(instruction), source, mask, instruction->memory_size, 1);
}

// The record has the first element that was loaded. After a fault all of them are loaded again.
void x86_gather(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    const union vector *indexes = (const union vector *)instruction->address.index;
    const union vector *old = instruction->operands[0];
    union vector *mask = instruction->operands[2];
    bool long_indexes = instruction->opcode >> 8 & 1;
    size_t size = instruction->memory_size;
    size_t count = instruction->vector_size / (long_indexes ? 8 : size);
    union vector result = {0};
    for (size_t element = 0; element < count; element++) {
        uint64_t index =
            long_indexes ? indexes->qwords[element] : (uint64_t)(int32_t)indexes->dwords[element];
        if (is_selected(mask->bytes, element, size))
            guest_read(executor, x86_address_with(instruction, index), result.bytes + element * size, size);
        else
            memcpy(result.bytes + element * size, old->bytes + element * size, size);
    }
    x86_set_result(instruction, &result);
    *mask = (union vector){0};
}
