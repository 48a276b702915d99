#include "isa/x86/decoder.h"
#include "isa/x86/cpu.h"

#include <capstone/capstone.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREFIX_LOCK = 0xf0,
    PREFIX_REPNE = 0xf2,
    PREFIX_REP = 0xf3,
    PREFIX_EVEX = 0x62,
    PREFIX_VEX3 = 0xc4,
    PREFIX_VEX2 = 0xc5,
    PREFIX_REX = 0x40,
    FIRST_STRING_OPCODE = 0xa4,
    LAST_STRING_OPCODE = 0xaf,
    OPCODE_HINT = 0x0f1e,
    REGISTER_MODRM = 0xc0,
};

struct decoder {
    csh capstone;
    cs_insn *decoded;
    const struct mnemonic *mnemonics[2][X86_INS_ENDING]; // found so far, without and with a vector operand
    uint8_t operations[2][X86_INS_ENDING];
};

struct prefixes {
    size_t length;
    bool lock;
    bool repeat;
};

int32_t x86_decoder_open(struct executor *executor)
{
    struct decoder *decoder = calloc(1, sizeof(*decoder));
    executor->decoder = decoder;
    if (!decoder || cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone))
        return -ENOMEM;
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->capstone);
    return decoder->decoded ? 0 : -ENOMEM;
}

void x86_decoder_close(struct executor *executor)
{
    struct decoder *decoder = executor->decoder;
    if (decoder && decoder->decoded)
        cs_free(decoder->decoded, 1);
    if (decoder)
        cs_close(&decoder->capstone);
    free(decoder);
}

static struct prefixes read_prefixes(const uint8_t *bytes, size_t size)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
    struct prefixes prefixes = {0};
    for (; prefixes.length < size; prefixes.length++) {
        uint8_t byte = bytes[prefixes.length];
        if (byte >> 4 != PREFIX_REX >> 4 && !memchr(legacy, byte, sizeof(legacy)))
            break;
        prefixes.lock |= byte == PREFIX_LOCK;
        prefixes.repeat |= byte == PREFIX_REP || byte == PREFIX_REPNE;
    }
    return prefixes;
}

static bool is_vex(uint8_t opcode)
{
    return opcode == PREFIX_EVEX || opcode == PREFIX_VEX3 || opcode == PREFIX_VEX2;
}

// NO_SOURCE for those that records leave out, such as rip.
static uint8_t register_number(x86_reg name)
{
    static const uint8_t old[8][5] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    };
    static const x86_reg new[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    for (uint32_t index = 0; name != X86_REG_INVALID && index < 8; index++)
        if (memchr(old[index], name, sizeof(old[index])))
            return X86_GPR + index;
    for (uint32_t width = 0; width < 4; width++)
        if (name - new[width] < 8)
            return X86_GPR + 8 + name - new[width];
    if (name >= X86_REG_XMM0 && name <= X86_REG_XMM15)
        return X86_XMM + name - X86_REG_XMM0;
    if ((name >= X86_REG_MM0 && name <= X86_REG_MM7) || (name >= X86_REG_ST0 && name <= X86_REG_ST7))
        return X86_X87;
    return name == X86_REG_EFLAGS ? X86_FLAGS : NO_SOURCE;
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

static bool has_vector_operand(const cs_x86 *detail)
{
    for (uint32_t index = 0; index < detail->op_count; index++) {
        x86_reg name = detail->operands[index].type == X86_OP_REG ? detail->operands[index].reg : 0;
        if ((name >= X86_REG_XMM0 && name <= X86_REG_XMM15) || (name >= X86_REG_MM0 && name <= X86_REG_MM7))
            return true;
    }
    return false;
}

static void read_memory_operand(const cs_insn *found, const x86_op_mem *memory,
                                struct x86_instruction *instruction)
{
    bool relative = memory->base == X86_REG_RIP || memory->base == X86_REG_EIP;
    instruction->segment = memory->segment == X86_REG_FS ? R_FS : memory->segment == X86_REG_GS ? R_GS : 0;
    instruction->base = register_number(memory->base);
    instruction->index = register_number(memory->index);
    instruction->scale = memory->scale;
    instruction->displacement = (int64_t)(memory->disp + (relative ? found->address + found->size : 0));
    struct decoded *decoded = &instruction->common.record.decoded;
    if (decoded->instruction_class == CLASS_NOP)
        return;
    add_address_source(decoded, instruction->base);
    add_address_source(decoded, instruction->index);
}

// Capstone 4 is often wrong about whether memory is read or written, so the mnemonic's row decides.
static uint16_t memory_traits(enum first_operand first_operand, bool first)
{
    static const uint16_t traits[] = {[UPDATES] = IS_LOAD | IS_STORE, [READS] = IS_LOAD, [WRITES] = IS_STORE};
    if (first_operand == IGNORES)
        return 0;
    return first ? traits[first_operand] : IS_LOAD;
}

static void read_register_operand(const cs_x86_op *operand, bool first, struct x86_instruction *instruction)
{
    struct decoded *decoded = &instruction->common.record.decoded;
    uint8_t number = register_number(operand->reg);
    // Segment, control and debug registers are Unicorn's own. Reading a selector does no harm.
    if (number == NO_SOURCE && (first || operand->reg >= X86_REG_CR0))
        instruction->common.action = X86_REFUSE;
    if (decoded->instruction_class == CLASS_NOP)
        return;
    bool written = operand->access & CS_AC_WRITE;
    if (first && instruction->mnemonic->first_operand == WRITES)
        written = true;
    if (decoded->traits & IS_FUSIBLE)
        written = false;
    // A write to part of a register keeps the rest.
    if (!written || (operand->access & CS_AC_READ) || operand->size < sizeof(uint32_t))
        add_source(decoded, number);
    if (written)
        add_target(decoded, number);
}

static void read_operands(const cs_insn *found, struct x86_instruction *instruction)
{
    const cs_x86 *detail = &found->detail->x86;
    struct decoded *decoded = &instruction->common.record.decoded;
    instruction->short_address = detail->addr_size == sizeof(uint32_t);
    for (uint32_t index = 0; index < detail->op_count; index++) {
        const cs_x86_op *operand = &detail->operands[index];
        if (index < 2)
            instruction->operands[index] = (struct x86_operand){
                operand->type == X86_OP_REG ? register_number(operand->reg) : NO_SOURCE, operand->size};
        if (operand->type == X86_OP_REG)
            read_register_operand(operand, index == 0, instruction);
        if (operand->type == X86_OP_IMM)
            instruction->immediate = operand->imm;
        if (operand->type != X86_OP_MEM)
            continue;
        read_memory_operand(found, &operand->mem, instruction);
        // With two places in memory, the record is for the one that the instruction names, or for its source.
        if (decoded->traits & (IS_LOAD | IS_STORE))
            instruction->common.access_rule = found->id == X86_INS_POP ? ACCESS_LAST : ACCESS_FIRST;
        decoded->traits |= memory_traits(instruction->mnemonic->first_operand, index == 0);
    }
}

static bool uses_stack(const struct mnemonic *mnemonic)
{
    return (mnemonic->traits & (IS_LOAD | IS_STORE)) &&
           (mnemonic->instruction_class == CLASS_BRANCH || mnemonic->first_operand != IGNORES);
}

static void read_implicit_registers(const cs_insn *found, struct x86_instruction *instruction)
{
    struct decoded *decoded = &instruction->common.record.decoded;
    uint8_t stack = uses_stack(instruction->mnemonic) ? X86_GPR + RSP : NO_SOURCE;
    if (stack) {
        add_address_source(decoded, stack);
        decoded->updated_base = stack;
    }
    if (found->id == X86_INS_LEAVE)
        add_address_source(decoded, X86_GPR + RBP);
    for (uint32_t index = 0; index < found->detail->regs_read_count; index++)
        if (register_number(found->detail->regs_read[index]) != stack)
            add_source(decoded, register_number(found->detail->regs_read[index]));
    for (uint32_t index = 0; index < found->detail->regs_write_count; index++)
        if (register_number(found->detail->regs_write[index]) != stack)
            add_target(decoded, register_number(found->detail->regs_write[index]));
    if (decoded->traits & IS_FUSIBLE)
        add_target(decoded, X86_FLAGS);
    if (found->mnemonic[0] == 'f') {
        add_source(decoded, X86_X87);
        add_target(decoded, X86_X87);
    }
}

static void decode_branch(const cs_insn *found, struct instruction *instruction)
{
    struct record *record = &instruction->record;
    const cs_x86 *detail = &found->detail->x86;
    if (detail->op_count && detail->operands[0].type != X86_OP_IMM)
        record->decoded.traits |= IS_INDIRECT;
    record->taken = !(record->decoded.traits & IS_CONDITIONAL);
    if (!record->taken && (uint64_t)detail->operands[0].imm == found->address + found->size)
        instruction->action = X86_BRANCH_TO_NEXT;
}

static bool is_one_of(const cs_insn *found, const x86_insn *names)
{
    for (; *names; names++)
        if (found->id == *names)
            return true;
    return false;
}

// A copy may be a bare load or store, or one that the renamer can do; a register less itself depends on
// nothing.
static void refine_class(const cs_insn *found, struct x86_instruction *instruction)
{
    static const x86_insn copies[] = {X86_INS_MOV,    X86_INS_MOVAPS, X86_INS_MOVAPD, X86_INS_MOVUPS,
                                      X86_INS_MOVUPD, X86_INS_MOVDQA, X86_INS_MOVDQU, 0};
    static const x86_insn zeroing[] = {X86_INS_XOR,   X86_INS_SUB,   X86_INS_PXOR,
                                       X86_INS_XORPS, X86_INS_XORPD, 0};
    struct decoded *decoded = &instruction->common.record.decoded;
    const struct x86_operand *operands = instruction->operands;
    bool whole_registers = operands[0].number && operands[1].number && operands[0].size >= sizeof(uint32_t);
    if (!strncmp(found->mnemonic, "mov", 3) && (decoded->traits & (IS_LOAD | IS_STORE)))
        decoded->instruction_class = CLASS_MEMORY;
    if (whole_registers && is_one_of(found, copies))
        decoded->instruction_class = CLASS_MOVE;
    if (whole_registers && operands[0].number == operands[1].number && operands[0].number != X86_X87 &&
        is_one_of(found, zeroing)) {
        memset(decoded->sources, NO_SOURCE, sizeof(decoded->sources));
        decoded->instruction_class = CLASS_MOVE;
        decoded->operation = OPERATION_ZERO;
    }
    if (found->id == X86_INS_XCHG && (decoded->traits & IS_STORE))
        decoded->traits |= IS_ATOMIC;
}

static bool is_vector(struct x86_operand operand)
{
    return operand.number >= X86_XMM;
}

// What depends on the operands as well as on the mnemonic.
static void refine_operation(const cs_insn *found, struct x86_instruction *instruction)
{
    struct decoded *decoded = &instruction->common.record.decoded;
    const struct x86_operand *operands = instruction->operands;
    bool accesses = decoded->traits & (IS_LOAD | IS_STORE);
    bool vector = is_vector(operands[0]) || is_vector(operands[1]);
    if (decoded->instruction_class == CLASS_MEMORY && vector)
        decoded->operation = OPERATION_VECTOR_ACCESS;
    if (decoded->instruction_class == CLASS_MOVE && vector && !decoded->operation)
        decoded->operation = OPERATION_VECTOR_MOVE;
    if ((found->id == X86_INS_MOVD || found->id == X86_INS_MOVQ) && !accesses &&
        is_vector(operands[0]) != is_vector(operands[1]))
        decoded->operation = is_vector(operands[0]) ? OPERATION_TO_VECTOR : OPERATION_FROM_VECTOR;
    if (found->id == X86_INS_LEA && instruction->index &&
        (instruction->scale > 1 || (instruction->base && instruction->displacement)))
        decoded->operation = OPERATION_ADDRESS;
    if (decoded->instruction_class == CLASS_DIVIDE) {
        const cs_x86_op *divisor = &found->detail->x86.operands[0];
        instruction->is_signed = found->id == X86_INS_IDIV;
        instruction->high_byte =
            divisor->type == X86_OP_REG && (divisor->reg == X86_REG_AH || divisor->reg == X86_REG_BH ||
                                            divisor->reg == X86_REG_CH || divisor->reg == X86_REG_DH);
        decoded->operation = divisor->size < sizeof(uint64_t) ? OPERATION_DIVIDE_WORD : OPERATION_OF_CLASS;
    }
    if ((decoded->traits & IS_LOAD) && (decoded->traits & IS_STORE) && decoded->ops == 1)
        decoded->ops = 2;
    if (found->id == X86_INS_IMUL && found->detail->x86.op_count == 1)
        decoded->ops = 2;
    if (accesses && (decoded->traits & IS_LOAD) &&
        (decoded->operation == OPERATION_TO_VECTOR || found->id == X86_INS_CVTSI2SD ||
         found->id == X86_INS_CVTSI2SS))
        decoded->ops = 1;
}

static void apply_prefixes(const cs_insn *found, struct prefixes prefixes,
                           struct x86_instruction *instruction)
{
    struct decoded *decoded = &instruction->common.record.decoded;
    uint8_t opcode = instruction->opcode >> 8;
    if (prefixes.repeat && opcode >= FIRST_STRING_OPCODE && opcode <= LAST_STRING_OPCODE &&
        found->id != X86_INS_TEST) {
        instruction->common.action = X86_REPEAT;
        add_source(decoded, X86_GPR + RCX);
        add_target(decoded, X86_GPR + RCX);
    }
    if (prefixes.lock)
        decoded->traits |= IS_ATOMIC;
    // Unicorn 2.1 aborts on some of these.
    if (prefixes.lock && (instruction->mnemonic->first_operand != UPDATES || !(decoded->traits & IS_STORE)))
        instruction->common.action = X86_ILLEGAL;
}

// Some forms of an instruction are beyond Unicorn 2.1, though the rest are right.
static void catch_wrong_forms(const cs_insn *found, struct x86_instruction *instruction)
{
    enum {
        EQUAL_ORDERED = 0xc
    };
    static const x86_insn horizontal[] = {
        X86_INS_PHADDW, X86_INS_PHADDD, X86_INS_PHADDSW, X86_INS_PHSUBW, X86_INS_PHSUBD, X86_INS_PHSUBSW, 0};
    static const x86_insn searches[] = {X86_INS_PCMPESTRI, X86_INS_PCMPESTRM, X86_INS_PCMPISTRI,
                                        X86_INS_PCMPISTRM, 0};
    const cs_x86_op *operands = found->detail->x86.operands;
    if (found->id == X86_INS_CMPXCHG && operands[0].size == sizeof(uint32_t))
        instruction->common.action = X86_CMPXCHG;
    if (found->id == X86_INS_NEG && found->detail->x86.prefix[0] == PREFIX_LOCK)
        instruction->common.action = X86_LOCKED_NEG;
    if (is_one_of(found, horizontal) && operands[1].type == X86_OP_REG && operands[0].reg == operands[1].reg)
        instruction->common.action = X86_REFUSE;
    if (is_one_of(found, searches) && (instruction->immediate & EQUAL_ORDERED) == EQUAL_ORDERED)
        instruction->common.action = X86_REFUSE;
}

// Capstone 4 leaves these out.
static void add_missing_registers(const cs_insn *found, struct x86_instruction *instruction)
{
    static const x86_insn merging[] = {X86_INS_CVTSI2SS, X86_INS_CVTSI2SD, X86_INS_CVTSS2SD,
                                       X86_INS_CVTSD2SS, X86_INS_SQRTSS,   X86_INS_SQRTSD,
                                       X86_INS_ROUNDSS,  X86_INS_ROUNDSD,  0};
    struct decoded *decoded = &instruction->common.record.decoded;
    if (is_one_of(found, merging))
        add_source(decoded, instruction->operands[0].number);
    if (found->id == X86_INS_CMPXCHG)
        add_target(decoded, X86_GPR + RAX);
    if (found->id == X86_INS_CMPXCHG || found->id == X86_INS_XADD)
        add_target(decoded, X86_FLAGS);
}

static void describe(struct decoder *decoder, struct prefixes prefixes, struct x86_instruction *instruction)
{
    const cs_insn *found = decoder->decoded;
    bool vector = has_vector_operand(&found->detail->x86);
    // Capstone gives cvtsd2si a memory operand and nothing else that tells it from the general instructions.
    vector |= !strncmp(found->mnemonic, "cvt", 3);
    const struct mnemonic **mnemonic = &decoder->mnemonics[vector][found->id];
    if (!*mnemonic) {
        const char *name = cs_insn_name(decoder->capstone, found->id) ?: "";
        *mnemonic = find_mnemonic(name, vector);
        decoder->operations[vector][found->id] = find_operation(name, vector);
    }
    struct decoded *decoded = &instruction->common.record.decoded;
    instruction->mnemonic = *mnemonic;
    instruction->common.action = (*mnemonic)->action;
    decoded->length = found->size;
    decoded->instruction_class = (*mnemonic)->instruction_class;
    decoded->operation = decoder->operations[vector][found->id];
    decoded->ops = (*mnemonic)->ops;
    decoded->traits = (*mnemonic)->traits;
    read_operands(found, instruction);
    read_implicit_registers(found, instruction);
    add_missing_registers(found, instruction);
    refine_class(found, instruction);
    refine_operation(found, instruction);
    if (decoded->instruction_class == CLASS_BRANCH)
        decode_branch(found, &instruction->common);
    if (found->id == X86_INS_ENTER)
        instruction->common.access_rule = ACCESS_FIRST;
    catch_wrong_forms(found, instruction);
    apply_prefixes(found, prefixes, instruction);
}

static bool run_capstone(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address)
{
    return cs_disasm_iter(decoder->capstone, &bytes, &size, &address, decoder->decoded);
}

void x86_decode(struct executor *executor, const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    struct x86_instruction *whole = (struct x86_instruction *)instruction;
    struct decoded *decoded = &instruction->record.decoded;
    struct prefixes prefixes = read_prefixes(bytes, size);
    uint8_t opcode[3] = {0};
    memcpy(opcode, bytes + prefixes.length, size - prefixes.length < 3 ? size - prefixes.length : 3);
    whole->opcode = opcode[0] << 8 | opcode[1];
    decoded->length = MAX_INSTRUCTION_LENGTH;
    if (is_vex(opcode[0])) {
        instruction->action = X86_REFUSE;
    } else if (whole->opcode == OPCODE_HINT && opcode[2] >= REGISTER_MODRM) {
        // Among them rdssp, which the unwinder runs and Capstone 4 lacks.
        decoded->length = prefixes.length + sizeof(opcode);
        instruction->action = X86_IGNORE;
    } else if (run_capstone(executor->decoder, bytes, size, instruction->record.address)) {
        describe(executor->decoder, prefixes, whole);
    } else {
        instruction->action = size < MAX_INSTRUCTION_LENGTH ? ACTION_UNFETCHABLE : ACTION_ILLEGAL;
    }
    instruction->hidden = instruction->action != X86_RUN && instruction->action != X86_REPEAT &&
                          instruction->action != X86_BRANCH_TO_NEXT && instruction->action != X86_DIVIDE;
    if (instruction->action == X86_IGNORE)
        instruction->action = X86_RUN;
}

void x86_refuse(struct executor *executor, uint64_t address)
{
    struct decoder *decoder = executor->decoder;
    uint8_t bytes[MAX_INSTRUCTION_LENGTH + 1] = {0};
    size_t size = fetch_code(executor, address, bytes, MAX_INSTRUCTION_LENGTH);
    bool vex = is_vex(bytes[read_prefixes(bytes, size).length]);
    const char *name = run_capstone(decoder, bytes, size, address) ? decoder->decoded->mnemonic
                                                                   : "an instruction newer than AVX2";
    refuse_instruction(executor, name, way_around(name, vex));
}
