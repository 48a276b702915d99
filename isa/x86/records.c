// Fills in the part of a record that the encoding gives: the class, the ops and the dependences, as on a Zen.
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#include <string.h>

#define NAME(mnemonic) ZYDIS_MNEMONIC_##mnemonic
#define IS_ONE_OF(encoding, ...) is_one_of(encoding, (const ZydisMnemonic[]){__VA_ARGS__, NAME(INVALID)})
#define AND_VEX(mnemonic) NAME(mnemonic), NAME(V##mnemonic)

static bool is_one_of(const struct x86_encoding *encoding, const ZydisMnemonic *names)
{
    for (; *names != NAME(INVALID); names++)
        if (encoding->decoded.mnemonic == *names)
            return true;
    return false;
}

uint8_t x86_register_number(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return X86_GPR +
               ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
        return X86_XMM + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return X86_X87;
    default:
        return name == ZYDIS_REGISTER_X87STATUS ? X86_X87 : NO_SOURCE;
    }
}

bool x86_is_source(const ZydisDecodedOperand *operand)
{
    if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE)
        return true;
    return operand->size < (is_general_register(operand) ? 32 : is_vector_register(operand) ? 128 : 64);
}

static bool put(uint8_t *slots, size_t count, uint8_t empty, uint8_t number)
{
    for (size_t index = 0; number != NO_SOURCE && index < count; index++) {
        if (slots[index] == empty || slots[index] == number) {
            slots[index] = number;
            return true;
        }
    }
    return false;
}

static void add_address_source(struct decoded *decoded, uint8_t number)
{
    put(decoded->address_sources, sizeof(decoded->address_sources), NO_SOURCE, number);
}

static void add_source(struct decoded *decoded, uint8_t number)
{
    if (!put(decoded->sources, sizeof(decoded->sources), NO_SOURCE, number))
        add_address_source(decoded, number);
}

static void add_target(struct decoded *decoded, uint8_t number)
{
    put(decoded->targets, sizeof(decoded->targets), NO_TARGET, number);
}

static void add_memory_operand(const struct x86_encoding *encoding, const ZydisDecodedOperand *operand,
                               struct instruction *instruction)
{
    struct decoded *decoded = &instruction->record.decoded;
    uint8_t base = x86_register_number(operand->mem.base);
    add_address_source(decoded, base);
    add_address_source(decoded, x86_register_number(operand->mem.index));
    if (encoding->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP)
        add_target(decoded, base);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || (decoded->traits & IS_PREFETCH))
        return;
    // With two places in memory, the record is for the one that the instruction names, or for its source.
    bool second = decoded->traits & (IS_LOAD | IS_STORE);
    if (second)
        instruction->access_rule = encoding->decoded.mnemonic == NAME(POP) ? ACCESS_LAST : ACCESS_FIRST;
    decoded->traits |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? IS_LOAD : 0) |
                       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? IS_STORE : 0);
    if (second && instruction->access_rule == ACCESS_FIRST && decoded->traits & IS_STORE)
        decoded->traits |= STORES_ELSEWHERE;
}

static void add_register_operand(const ZydisDecodedOperand *operand, struct decoded *decoded)
{
    uint8_t number = x86_register_number(operand->reg.value);
    if (number == X86_GPR + RSP && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
        decoded->updated_base = number;
        return;
    }
    if (x86_is_source(operand))
        add_source(decoded, number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        add_target(decoded, number);
}

// A Zen renames the flags in groups, so writing some of them does not wait for the rest.
static void add_flags(const ZydisAccessedFlags *flags, struct decoded *decoded)
{
    if (flags->tested & ARITHMETIC_FLAGS)
        add_source(decoded, X86_FLAGS);
    if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS)
        add_target(decoded, X86_FLAGS);
}

static void add_operands(const struct x86_encoding *encoding, struct instruction *instruction)
{
    struct decoded *decoded = &instruction->record.decoded;
    for (uint32_t index = 0; index < encoding->decoded.operand_count; index++)
        if (encoding->operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory_operand(encoding, &encoding->operands[index], instruction);
    for (uint32_t index = 0; index < encoding->decoded.operand_count; index++)
        if (encoding->operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register_operand(&encoding->operands[index], decoded);
    if (encoding->decoded.cpu_flags)
        add_flags(encoding->decoded.cpu_flags, decoded);
    if (encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_X87)
        add_source(decoded, X86_X87);
    // They keep the destination if the source is 0.
    if (decoded->operation == OPERATION_BIT_SCAN)
        add_source(decoded, decoded->targets[0]);
}

// An lea of three plain terms adds its index last, so that is an ordinary source.
static void refine_address(const ZydisDecodedOperandMem *address, struct decoded *decoded)
{
    bool three_terms = address->base && address->disp.value;
    if (!address->index || (address->scale == 1 && !three_terms))
        return;
    decoded->operation = three_terms ? OPERATION_ADDRESS : OPERATION_SCALED;
    if (address->scale == 1) {
        add_source(decoded, decoded->address_sources[1]);
        decoded->address_sources[1] = NO_SOURCE;
    }
}

// A copy may be a bare load or store, or one that the renamer can do.
static void refine_copy(const struct x86_encoding *encoding, struct decoded *decoded)
{
    const ZydisDecodedOperand *to = &encoding->operands[0];
    const ZydisDecodedOperand *from = &encoding->operands[1];
    bool accesses = decoded->traits & (IS_LOAD | IS_STORE);
    bool vector = decoded->instruction_class == CLASS_VECTOR;
    bool whole = IS_ONE_OF(encoding, NAME(MOV), AND_VEX(MOVAPS), AND_VEX(MOVAPD), AND_VEX(MOVUPS),
                           AND_VEX(MOVUPD), AND_VEX(MOVDQA), AND_VEX(MOVDQU));
    bool copies = encoding->decoded.meta.category == ZYDIS_CATEGORY_DATAXFER &&
                  !IS_ONE_OF(encoding, NAME(XCHG), NAME(MOVBE));
    // The load unit repeats elements of 32 bits or more by itself.
    bool repeats = encoding->decoded.meta.category == ZYDIS_CATEGORY_BROADCAST && from->size >= 32;
    bool merges = vector && (decoded->traits & IS_LOAD) && decoded->sources[0] != NO_SOURCE;
    if (accesses && !merges &&
        (whole || copies || repeats || IS_ONE_OF(encoding, AND_VEX(LDDQU), AND_VEX(MOVNTDQA)))) {
        decoded->instruction_class = CLASS_MEMORY;
        decoded->operation = vector ? OPERATION_VECTOR_ACCESS : OPERATION_OF_CLASS;
    } else if (whole && (is_general_register(from) || is_vector_register(from)) && to->size >= 32) {
        decoded->instruction_class = CLASS_MOVE;
        decoded->operation = vector ? OPERATION_VECTOR_MOVE : OPERATION_OF_CLASS;
    } else if (vector && copies && !accesses && is_general_register(to) != is_general_register(from)) {
        decoded->operation = is_general_register(to) ? OPERATION_FROM_VECTOR : OPERATION_TO_VECTOR;
    }
}

// With one register as both sources, some results do not depend on it.
static void refine_idiom(const struct x86_encoding *encoding, struct decoded *decoded)
{
    uint32_t count = encoding->decoded.operand_count_visible;
    if (count < 2)
        return;
    const ZydisDecodedOperand *left = &encoding->operands[count - 2];
    const ZydisDecodedOperand *right = &encoding->operands[count - 1];
    if (!(is_general_register(left) || is_vector_register(left)) || right->type != left->type ||
        right->reg.value != left->reg.value || left->size < 32)
        return;
    bool zeroes = IS_ONE_OF(encoding, NAME(XOR), NAME(SUB), AND_VEX(PXOR), AND_VEX(XORPS), AND_VEX(XORPD));
    if (!zeroes && !IS_ONE_OF(encoding, NAME(SBB), NAME(CMP), AND_VEX(PANDN), AND_VEX(ANDNPS),
                              AND_VEX(ANDNPD), AND_VEX(PSUBB), AND_VEX(PSUBW), AND_VEX(PSUBD), AND_VEX(PSUBQ),
                              AND_VEX(PCMPGTB), AND_VEX(PCMPGTW), AND_VEX(PCMPGTD), AND_VEX(PCMPGTQ),
                              AND_VEX(PCMPEQB), AND_VEX(PCMPEQW), AND_VEX(PCMPEQD), AND_VEX(PCMPEQQ)))
        return;
    memset(decoded->sources, NO_SOURCE, sizeof(decoded->sources));
    if (encoding->decoded.mnemonic == NAME(SBB))
        add_source(decoded, X86_FLAGS);
    if (zeroes) {
        decoded->instruction_class = CLASS_MOVE;
        decoded->operation = OPERATION_ZERO;
    }
}

// Of 256 bits, these move elements between the halves.
static void refine_lanes(const struct x86_encoding *encoding, struct decoded *decoded)
{
    bool widens = register_class(&encoding->operands[1]) == ZYDIS_REGCLASS_XMM;
    bool narrows = register_class(&encoding->operands[0]) == ZYDIS_REGCLASS_XMM;
    if (decoded->operation == OPERATION_PERMUTE && widens)
        decoded->operation = OPERATION_CROSS_LANE;
    if (decoded->operation == OPERATION_FLOAT_CONVERT && (widens || narrows))
        decoded->ops = 2;
    // A half that comes from memory or goes there needs no shuffle.
    if (IS_ONE_OF(encoding, NAME(VINSERTF128), NAME(VINSERTI128)) && (decoded->traits & IS_LOAD))
        decoded->operation = OPERATION_OF_CLASS;
}

static void refine_ops(const struct x86_encoding *encoding, const struct x86_instruction *instruction,
                       struct decoded *decoded)
{
    bool loads = decoded->traits & IS_LOAD;
    bool stores = decoded->traits & IS_STORE;
    if (loads && stores && decoded->ops == 1)
        decoded->ops = 2;
    if (encoding->decoded.mnemonic == NAME(IMUL) && encoding->decoded.operand_count_visible == 1) {
        decoded->ops = 2;
        decoded->operation = OPERATION_WIDE_MULTIPLY;
    }
    // The second op would have brought the operand from a general register.
    if (loads &&
        (decoded->operation == OPERATION_TO_VECTOR || decoded->operation == OPERATION_FIXED_TO_FLOAT)) {
        decoded->ops = 1;
        decoded->operation =
            decoded->instruction_class == CLASS_VECTOR ? OPERATION_PERMUTE : OPERATION_FLOAT_CONVERT;
    }
    if (stores && decoded->operation == OPERATION_FROM_VECTOR)
        decoded->operation = OPERATION_PERMUTE;
    // Microcode takes these one element at a time.
    if (encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_AVX2GATHER) {
        bool wide = instruction->memory_size == 8 || (encoding->decoded.opcode & 1);
        decoded->ops = 7 + 4 * instruction->vector_size / (wide ? 8 : 4);
    }
    if (stores &&
        IS_ONE_OF(encoding, NAME(VMASKMOVPS), NAME(VMASKMOVPD), NAME(VPMASKMOVD), NAME(VPMASKMOVQ))) {
        bool wide = IS_ONE_OF(encoding, NAME(VMASKMOVPD), NAME(VPMASKMOVQ));
        decoded->ops = 2 + 5 * instruction->vector_size / (wide ? 8 : 4);
        decoded->traits |= IS_MICROCODED;
    }
}

void x86_describe(const struct x86_encoding *encoding, const struct mnemonic *mnemonic,
                  struct x86_instruction *instruction)
{
    struct record *record = &instruction->common.record;
    struct decoded *decoded = &record->decoded;
    const ZydisDecodedOperand *operands = encoding->operands;
    decoded->instruction_class = mnemonic->instruction_class;
    decoded->operation = mnemonic->operation;
    decoded->ops = mnemonic->ops;
    decoded->traits = mnemonic->traits;
    if (decoded->instruction_class == CLASS_NOP)
        return;
    add_operands(encoding, &instruction->common);
    refine_copy(encoding, decoded);
    refine_idiom(encoding, decoded);
    refine_ops(encoding, instruction, decoded);
    if (instruction->vector_size == sizeof(union vector))
        refine_lanes(encoding, decoded);
    if (decoded->instruction_class == CLASS_BRANCH) {
        record->taken = !(decoded->traits & IS_CONDITIONAL);
        decoded->traits |= operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? 0 : IS_INDIRECT;
    }
    if (decoded->instruction_class == CLASS_DIVIDE && instruction->operand_size < sizeof(uint64_t))
        decoded->operation = OPERATION_DIVIDE_WORD;
    if (encoding->decoded.mnemonic == NAME(LEA))
        refine_address(&operands[1].mem, decoded);
    if (encoding->decoded.mnemonic == NAME(ENTER))
        instruction->common.access_rule = ACCESS_FIRST;
    if ((encoding->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
        (encoding->decoded.mnemonic == NAME(XCHG) && (decoded->traits & IS_STORE)))
        decoded->traits |= IS_ATOMIC;
}
