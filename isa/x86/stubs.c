// Writes the host code that runs one guest instruction: it loads the operands into fixed registers, executes
// the same opcode on those, and stores the results. A stub does not depend on which registers the guest named
// or on how it formed its address, so a program needs only a few hundred, and all executors share them.
#include "isa/x86/decoder.h"

#include <pthread.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STUB_SIZE = 128,
    MAX_STUBS = 1 << 18, // more than all forms, with all their immediates
    HALF = 16,
};

// On entry rdi points to the operands' addresses, rsi is the memory operand and edx has the flags.
enum {
    HOST_RSI = 6,
    HOST_RDI = 7,
    HOST_R8 = 8,
    HOST_R11 = 11, // holds an operand's address
};

enum {
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_B = 1,
    MOD_DISPLACED = 0x40, // by one byte
    MOD_REGISTER = 0xc0,
};

struct code {
    uint8_t bytes[STUB_SIZE];
    size_t size;
};

#define EMIT(code, ...) emit(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void emit(struct code *code, const uint8_t *bytes, size_t size)
{
    memcpy(code->bytes + code->size, bytes, size);
    code->size += size;
}

static uint8_t modrm(uint8_t mod, uint8_t reg, uint8_t rm)
{
    return mod | reg % 8 << 3 | rm % 8;
}

// x87 and MMX registers are the host's own, and implicit ones cannot be changed.
static uint8_t host_register(const ZydisDecodedOperand *operand)
{
    if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
        !(is_general_register(operand) || is_vector_register(operand)))
        return ZydisRegisterGetId(operand->reg.value);
    uint8_t first = is_general_register(operand) ? HOST_R8 : 1;
    switch (operand->encoding) {
    case ZYDIS_OPERAND_ENCODING_MODRM_REG:
        return first;
    case ZYDIS_OPERAND_ENCODING_MODRM_RM:
        return first + 1;
    case ZYDIS_OPERAND_ENCODING_NDSNDD:
        return first + 2;
    default:
        return first + 3;
    }
}

// `size` counts only for a vector register.
static void emit_move(struct code *code, const ZydisDecodedOperand *operand, bool store, bool vex,
                      uint32_t size, uint8_t offset)
{
    uint8_t number = host_register(operand);
    EMIT(code, REX | REX_W | REX_R, 0x8b, modrm(MOD_DISPLACED, HOST_R11, HOST_RDI),
         operand->id * sizeof(void *));
    if (is_general_register(operand))
        EMIT(code, REX | REX_W | (number >= HOST_R8 ? REX_R : 0) | REX_B, store ? 0x89 : 0x8b); // mov
    else if (vex)
        EMIT(code, 0xc4, 0xc1, size > HALF ? 0x7c : 0x78, store ? 0x11 : 0x10); // vmovups
    else
        EMIT(code, REX | REX_B, 0x0f, store ? 0x11 : 0x10); // movups
    EMIT(code, modrm(MOD_DISPLACED, number, HOST_R11), offset);
}

static void emit_legacy_prefixes(struct code *code, const ZydisDecodedInstruction *decoded, uint8_t rex)
{
    if (decoded->operand_width == 16)
        EMIT(code, 0x66);
    for (uint32_t index = 0; index < decoded->raw.prefix_count; index++)
        if (decoded->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_MANDATORY)
            EMIT(code, decoded->raw.prefixes[index].value);
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_REX && decoded->raw.rex.W)
        rex |= REX_W;
    if (rex)
        EMIT(code, REX | rex);
    if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        EMIT(code, 0x0f);
    if (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F38 || decoded->opcode_map == ZYDIS_OPCODE_MAP_0F3A)
        EMIT(code, decoded->opcode_map == ZYDIS_OPCODE_MAP_0F38 ? 0x38 : 0x3a);
}

static void emit_operation(struct code *code, const struct x86_encoding *encoding, bool wide, uint8_t offset)
{
    const ZydisDecodedInstruction *decoded = &encoding->decoded;
    uint8_t reg = decoded->raw.modrm.reg;
    uint8_t rm = decoded->raw.modrm.rm;
    uint8_t vvvv = 0;
    uint8_t immediate = decoded->raw.imm[0].value.u;
    bool in_memory = decoded->raw.modrm.mod != 3;
    for (const ZydisDecodedOperand *operand = encoding->operands;
         operand < encoding->operands + decoded->operand_count_visible; operand++) {
        if (!is_general_register(operand) && !is_vector_register(operand))
            continue;
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
            reg = host_register(operand);
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            rm = host_register(operand);
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD)
            vvvv = host_register(operand);
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_IS4)
            immediate = host_register(operand) << 4;
    }
    uint8_t rex = (reg >= HOST_R8 ? REX_R : 0) | (rm >= HOST_R8 ? REX_B : 0);
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        EMIT(code, 0xc4, (rex ^ 7) << 5 | decoded->raw.vex.m_mmmm,
             decoded->raw.vex.W << 7 | (vvvv ^ 15) << 3 | wide << 2 | decoded->raw.vex.pp);
    else
        emit_legacy_prefixes(code, decoded, rex);
    EMIT(code, decoded->opcode);
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return;
    if (in_memory)
        EMIT(code, modrm(MOD_DISPLACED, reg, HOST_RSI), offset);
    else
        EMIT(code, modrm(MOD_REGISTER, reg, rm));
    if (decoded->raw.imm[0].size)
        EMIT(code, immediate);
}

// Works on the whole of the operands, or on the half at `offset`.
static void emit_body(struct code *code, const struct x86_encoding *encoding,
                      const struct x86_instruction *instruction, bool half, uint8_t offset)
{
    const ZydisDecodedOperand *operands = encoding->operands;
    for (uint32_t index = 0; index < X86_MAX_OPERANDS; index++)
        if (instruction->operands[index] && x86_is_source(&operands[index]))
            emit_move(code, &operands[index], false, instruction->vex,
                      !half && register_class(&operands[index]) == ZYDIS_REGCLASS_YMM ? 2 * HALF : HALF,
                      offset);
    emit_operation(code, encoding, !half && instruction->vector_size > HALF, offset);
    // Backwards, as the first of mulx's two results is the one that stays if they share a register.
    for (uint32_t index = X86_MAX_OPERANDS; index--;)
        if (instruction->operands[index] && (operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            emit_move(code, &operands[index], true, instruction->vex, half ? HALF : 2 * HALF, offset);
}

static int32_t compare_stubs(const void *left, const void *right)
{
    return memcmp(left, right, STUB_SIZE);
}

static x86_stub *intern(const struct code *code)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint8_t *space = MAP_FAILED;
    static size_t count;
    static void *tree;
    pthread_mutex_lock(&lock);
    if (space == MAP_FAILED)
        space = mmap(NULL, (size_t)MAX_STUBS * STUB_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    void **found = tfind(code->bytes, &tree, compare_stubs);
    if (!found && space != MAP_FAILED && count < MAX_STUBS)
        found = tsearch(memcpy(space + STUB_SIZE * count++, code->bytes, STUB_SIZE), &tree, compare_stubs);
    x86_stub *stub = found ? (x86_stub *)*found : NULL;
    pthread_mutex_unlock(&lock);
    return stub;
}

x86_stub *x86_make_stub(const struct x86_encoding *encoding, const struct x86_instruction *instruction)
{
    struct code code = {0};
    bool wide = instruction->vector_size > HALF;
    bool by_halves = wide && (instruction->uses & X86_BY_HALVES);
    if (instruction->uses & X86_READS_FLAGS)
        EMIT(&code, 0x89, 0xd0, 0x04, 0x7f, 0x9e); // mov eax, edx; add al, 0x7f; sahf
    emit_body(&code, encoding, instruction, by_halves, 0);
    if (by_halves)
        emit_body(&code, encoding, instruction, true, HALF);
    if (instruction->uses & X86_WRITES_FLAGS)
        EMIT(&code, 0x9f, 0x0f, 0x90, 0xc0); // lahf; seto al
    if (wide)
        EMIT(&code, 0xc5, 0xf8, 0x77); // vzeroupper
    EMIT(&code, 0xc3);                 // ret
    return intern(&code);
}
