// Awkward operands, modes and addresses for an x86 instruction.
#include "tests/isa/x86_case.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define ONE_OF(...) ((const int64_t[]){__VA_ARGS__})[below(COUNT_OF(((const int64_t[]){__VA_ARGS__})))]

enum {
    RAX,
    RCX,
    RDX,
    RBP = 5,
    SETTABLE_FLAGS = 0xcd5,
    DIRECTION_FLAG = 1 << 10,
};

static int64_t below(int64_t limit)
{
    return lrand48() % limit;
}

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

// Runs of equal bits at either end make carries, exact results and halfway cases.
static uint64_t awkward_bits(uint32_t width)
{
    uint64_t bit = 1ULL << below(width);
    uint64_t bits = random_bits();
    const uint64_t choices[] = {0,    UINT64_MAX, bit, bit - 1, -bit, (bits & -bit) | bit, bits & (bit - 1),
                                bits, bits};
    return choices[below(COUNT_OF(choices))] & UINT64_MAX >> (64 - width);
}

static uint64_t awkward_integer(uint32_t width)
{
    uint64_t edge = (1ULL << (ONE_OF(8, 16, 32, 64) - 1 - below(2))) * ONE_OF(1, 1, 2, -1) - below(2);
    return below(4) ? awkward_bits(width) : below(2) ? edge : (uint64_t)below(70);
}

static uint64_t awkward_exponent(uint32_t bits, uint32_t fraction_bits)
{
    int64_t most = (1 << bits) - 1;
    int64_t bias = most / 2;
    int64_t near = ONE_OF(0, 0, 0, 0, 0, 0, fraction_bits, -(int64_t)fraction_bits, 15, -15, -24, 31, 63, 127,
                          -126, -149, 1023, -1022, bias / 2, -bias / 2);
    int64_t exponent =
        below(4) ? bias + near + below(5) - 2 : ONE_OF(0, 0, 1, most - 1, most, most, below(most));
    return exponent & most;
}

static uint64_t awkward_float(uint32_t width)
{
    uint32_t fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
    return (uint64_t)below(2) << (width - 1) |
           awkward_exponent(width - 1 - fraction_bits, fraction_bits) << fraction_bits |
           awkward_bits(fraction_bits);
}

// A few are of the formats that the 387 gave up.
static void make_up_extended(uint8_t *number)
{
    uint16_t exponent = awkward_exponent(15, 63);
    uint64_t significand = awkward_bits(63) | (uint64_t)((exponent != 0) != !below(40)) << 63;
    exponent |= below(2) << 15;
    memcpy(number, &significand, sizeof(significand));
    memcpy(number + sizeof(significand), &exponent, sizeof(exponent));
}

static void make_up_elements(uint8_t *bytes, size_t size, ZydisElementType type)
{
    if (type == ZYDIS_ELEMENT_TYPE_FLOAT80) {
        make_up_extended(bytes);
        return;
    }
    uint32_t width = type == ZYDIS_ELEMENT_TYPE_FLOAT16   ? 16
                     : type == ZYDIS_ELEMENT_TYPE_FLOAT32 ? 32
                     : type == ZYDIS_ELEMENT_TYPE_FLOAT64 ? 64
                                                          : 0;
    size_t step = width ? width / 8 : (size_t)ONE_OF(1, 2, 4, 8, 8);
    bool text = !width && !below(4); // few values, so that many are equal
    for (size_t done = 0; done < size; done += step) {
        uint64_t value = width  ? awkward_float(width)
                         : text ? (uint64_t)(below(12) ? 'a' + below(2) : 0)
                                : awkward_integer(8 * step);
        memcpy(bytes + done, &value, step < size - done ? step : size - done);
    }
}

static void make_up_fpu(struct xsave_area *fpu, bool amd_modes)
{
    enum {
        MXCSR_MODES = 0xe040, // rounding, flush to zero and denormals are zero
        X87_ALWAYS_SET = 0x40,
        X87_STATE = 0x7f00,
    };
    uint32_t masks = below(4) ? FLOAT_EXCEPTIONS : below(64);
    uint32_t flags = below(2) ? 0 : below(64) & (below(4) ? masks : FLOAT_EXCEPTIONS);
    *fpu = (struct xsave_area){
        .control =
            X87_ALWAYS_SET | masks | (below(2) ? INITIAL_X87_CONTROL : lrand48()) % 0x1000 / 0x100 * 0x100,
        .status = flags | (lrand48() & X87_STATE) | (flags & ~masks ? X87_PENDING : 0),
        .mxcsr = flags | masks << MXCSR_MASKS_SHIFT | (lrand48() & MXCSR_MODES) |
                 (amd_modes && !below(8) ? MXCSR_MISALIGNED : 0),
        .present = ALL_COMPONENTS,
    };
    uint32_t in_use = below(8) ? 0x7f : ONE_OF(0, 1, 0xff, below(256));
    fpu->in_use = (in_use << 8 | in_use) << ((fpu->status & X87_TOP) >> X87_TOP_SHIFT) >> 8;
    for (size_t depth = 0; depth < 8; depth++)
        make_up_extended(fpu->stack[depth]);
    for (size_t index = 0; index < 16; index++) {
        memset(fpu->xmm[index], (int32_t)below(256), sizeof(fpu->xmm[index]));
        memset(fpu->upper_halves[index], (int32_t)below(256), sizeof(fpu->xmm[index]));
    }
}

static uint64_t *general_register(struct x86_case *state, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? &state->registers[ZydisRegisterGetId(whole)]
                                                                : NULL;
}

uint64_t place_in_memory(uint32_t size)
{
    int64_t anywhere = below(CASE_MEMORY_SIZE - sizeof(struct xsave_area));
    int64_t last = CASE_MEMORY_SIZE - size;
    return DATA + ONE_OF(anywhere & -64, anywhere & -64, anywhere & -64, anywhere & -16, anywhere, last, last,
                         last + 1 + below(8), MEMORY_GRAIN - below(size + 1));
}

static uint64_t address_of(const struct x86_encoding *encoding, const ZydisDecodedOperandMem *memory,
                           uint64_t next, struct x86_case *state)
{
    const uint64_t *base = general_register(state, memory->base);
    const uint64_t *index = general_register(state, memory->index);
    uint64_t offset = memory->disp.value +
                      (base           ? *base
                       : memory->base ? next
                                      : 0) +
                      (index ? *index * memory->scale : 0);
    bool stack = memory->base == ZYDIS_REGISTER_RSP;
    return (encoding->decoded.address_width == 32 && !stack ? (uint32_t)offset : offset) +
           (memory->segment == ZYDIS_REGISTER_FS   ? fs_base()
            : memory->segment == ZYDIS_REGISTER_GS ? CASE_GS_BASE
                                                   : 0);
}

static void aim(const struct x86_encoding *encoding, const ZydisDecodedOperand *operand, uint64_t next,
                struct x86_case *state)
{
    uint64_t *base = general_register(state, operand->mem.base);
    uint64_t *index = general_register(state, operand->mem.index);
    if (index && (!base || base == index))
        *index = 16 * below(4);
    if (base && base != index)
        *base += place_in_memory(operand->size / 8) - address_of(encoding, &operand->mem, next, state);
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
        return;
    size_t step = encoding->decoded.opcode & 1 ? 8 : 4;
    for (size_t done = 0; done < 32; done += step)
        memcpy(
            (done < 16 ? state->fpu.xmm : state->fpu.upper_halves)[ZydisRegisterGetId(operand->mem.index)] +
                done % 16,
            &(int64_t){below(24) - 16}, step);
}

// Where a register says how far the instruction goes or whether it goes at all.
static void restrain(const struct x86_encoding *encoding, uint64_t next, struct x86_case *state)
{
    const ZydisDecodedInstruction *decoded = &encoding->decoded;
    uint64_t *registers = state->registers;
    uint64_t *first = is_general_register(&encoding->operands[0])
                          ? general_register(state, encoding->operands[0].reg.value)
                          : NULL;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        registers[RCX] = below(below(2) ? 4 : 100);
    if (decoded->meta.category == ZYDIS_CATEGORY_BITBYTE && is_general_register(&encoding->operands[1]) &&
        !first)
        *general_register(state, encoding->operands[1].reg.value) = below(1000) - 500;
    if (decoded->meta.branch_type && first)
        *first = next + 2;
    if (decoded->meta.category == ZYDIS_CATEGORY_XSAVE || decoded->meta.category == ZYDIS_CATEGORY_XSAVEOPT) {
        registers[RAX] = below(8);
        registers[RDX] = 0;
    }
    if ((decoded->mnemonic == ZYDIS_MNEMONIC_DIV || decoded->mnemonic == ZYDIS_MNEMONIC_IDIV) && below(2))
        registers[RDX] = -below(2);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CLZERO)
        registers[RAX] = place_in_memory(1);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ENTER)
        registers[RBP] = place_in_memory(1);
}

static void make_up_memory(const struct x86_encoding *encoding, const ZydisDecodedOperand *operand,
                           uint64_t next, struct x86_case *state, uint8_t bytes[sizeof(struct xsave_area)])
{
    ZydisMnemonic name = encoding->decoded.mnemonic;
    if (operand->size / 8 >= 512) {
        struct xsave_area area;
        make_up_fpu(&area, false);
        area.present = below(below(8) ? 8 : 16);
        area.compacted = below(2) ? 0 : 1ULL << 63 | below(8) | (below(4) ? area.present : 0);
        area.reserved_header[below(6)] = !below(8);
        memcpy(bytes, &area, sizeof(area));
        return;
    }
    make_up_elements(bytes, sizeof(union vector) * 4, operand->element_type);
    if (encoding->decoded.meta.branch_type)
        memcpy(bytes, &(uint64_t){next + 2}, sizeof(uint64_t));
    if (name == ZYDIS_MNEMONIC_POPF || name == ZYDIS_MNEMONIC_POPFQ)
        memcpy(bytes, &(uint64_t){lrand48() & SETTABLE_FLAGS}, sizeof(uint64_t));
    if (name == ZYDIS_MNEMONIC_LDMXCSR || name == ZYDIS_MNEMONIC_VLDMXCSR)
        memcpy(bytes, &(uint64_t){below(1 << 16) | !below(8) << 20}, sizeof(uint64_t));
    if (encoding->decoded.meta.category == ZYDIS_CATEGORY_SEMAPHORE && below(2))
        memcpy(bytes,
               (uint64_t[]){name == ZYDIS_MNEMONIC_CMPXCHG8B
                                ? state->registers[RDX] << 32 | (uint32_t)state->registers[RAX]
                                : state->registers[RAX],
                            state->registers[RDX]},
               16);
    for (size_t index = 0; name == ZYDIS_MNEMONIC_FBLD && index < 9; index++)
        bytes[index] = below(10) << 4 | below(10);
}

static bool fill_memory_operand(const struct x86_encoding *encoding, const ZydisDecodedOperand *operand,
                                uint64_t next, struct x86_case *state)
{
    uint8_t bytes[sizeof(struct xsave_area)] = {0};
    uint64_t offset = address_of(encoding, &operand->mem, next, state) - DATA;
    if (offset + MEMORY_GRAIN > CASE_MEMORY_SIZE + 2 * MEMORY_GRAIN)
        return false;
    make_up_memory(encoding, operand, next, state, bytes);
    size_t size = operand->size / 8 >= 512 ? sizeof(bytes) : operand->size / 8;
    for (size_t index = 0; index < size; index++)
        if (offset + index < CASE_MEMORY_SIZE)
            state->memory[offset + index] = bytes[index];
    return true;
}

static bool reaches_memory(const struct x86_encoding *encoding, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
           encoding->decoded.mnemonic != ZYDIS_MNEMONIC_NOP;
}

bool make_up_case(const struct x86_encoding *encoding, uint64_t next, bool amd_modes, struct x86_case *state)
{
    const ZydisDecodedOperand *end = encoding->operands + encoding->decoded.operand_count;
    for (size_t index = 0; index < 16; index++)
        state->registers[index] = awkward_integer(64);
    state->flags = lrand48() & SETTABLE_FLAGS & ~(below(2) * DIRECTION_FLAG);
    make_up_fpu(&state->fpu, amd_modes);
    for (const ZydisDecodedOperand *operand = encoding->operands; operand < end; operand++) {
        if (!is_vector_register(operand))
            continue;
        make_up_elements(state->fpu.xmm[ZydisRegisterGetId(operand->reg.value)], 16, operand->element_type);
        make_up_elements(state->fpu.upper_halves[ZydisRegisterGetId(operand->reg.value)], 16,
                         operand->element_type);
    }
    for (const ZydisDecodedOperand *operand = encoding->operands; operand < end; operand++)
        if (reaches_memory(encoding, operand))
            aim(encoding, operand, next, state);
    restrain(encoding, next, state);
    for (const ZydisDecodedOperand *operand = encoding->operands; operand < end; operand++)
        if (reaches_memory(encoding, operand) && !fill_memory_operand(encoding, operand, next, state))
            return false;
    return true;
}
