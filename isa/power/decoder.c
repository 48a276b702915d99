#include "isa/power/decoder.h"

#include <string.h>

enum {
    MICROCODE_OPS = 4, // assumed, for the string and multiple-word instructions
    PRIMARY_ORI = 24,
};

// An operand's register is `base` + its field + 32 if its `high` bit is set. Bit 0 is never one of these.
static const struct operand {
    char name[8];
    uint8_t base;
    uint8_t first;
    uint8_t last;
    uint8_t high;
    uint8_t only_if;
} operands[] = {
    {"rt", POWER_GPR, 6, 10, 0, 0},       {"ra", POWER_GPR, 11, 15, 0, 0},
    {"rb", POWER_GPR, 16, 20, 0, 0},      {"ra0", POWER_GPR, 11, 15, 0, 0},
    {"ra!", POWER_GPR, 11, 15, 0, 0},     {"rc", POWER_GPR, 21, 25, 0, 0},
    {"cr0?", POWER_CR, 0, 0, 0, 31},      {"ov?", POWER_OV, 0, 0, 0, 21},
    {"bf", POWER_CR, 6, 8, 0, 0},         {"ca", POWER_CA, 0, 0, 0, 0},
    {"lr", POWER_LR, 0, 0, 0, 0},         {"ctr", POWER_CTR, 0, 0, 0, 0},
    {"ft", POWER_VSR, 6, 10, 0, 0},       {"fa", POWER_VSR, 11, 15, 0, 0},
    {"fb", POWER_VSR, 16, 20, 0, 0},      {"fc", POWER_VSR, 21, 25, 0, 0},
    {"vt", POWER_VR, 6, 10, 0, 0},        {"va", POWER_VR, 11, 15, 0, 0},
    {"vb", POWER_VR, 16, 20, 0, 0},       {"vc", POWER_VR, 21, 25, 0, 0},
    {"xt", POWER_VSR, 6, 10, 31, 0},      {"xa", POWER_VSR, 11, 15, 29, 0},
    {"xb", POWER_VSR, 16, 20, 30, 0},     {"xc", POWER_VSR, 21, 25, 28, 0},
    {"xq", POWER_VSR, 6, 10, 28, 0},      {"bfa", POWER_CR, 11, 13, 0, 0},
    {"bt", POWER_CR, 6, 8, 0, 0},         {"ba", POWER_CR, 11, 13, 0, 0},
    {"bb", POWER_CR, 16, 18, 0, 0},       {"bc", POWER_CR, 21, 23, 0, 0},
    {"cr0", POWER_CR, 0, 0, 0, 0},        {"cr6", POWER_CR + 6, 0, 0, 0, 0},
    {"cr1?", POWER_CR + 1, 0, 0, 0, 31},  {"cr6?", POWER_CR + 6, 0, 0, 0, 21},
    {"ov", POWER_OV, 0, 0, 0, 0},         {"tar", POWER_TAR, 0, 0, 0, 0},
    {"fpscr", POWER_FPSCR, 0, 0, 0, 0},   {"vscr", POWER_VSCR, 0, 0, 0, 0},
    {"rt+1", POWER_GPR + 1, 6, 10, 0, 0},
};

static const struct trait {
    char name[12];
    uint16_t traits;
    uint8_t ops;
} traits[] = {
    {"load", IS_LOAD, 0},         {"store", IS_STORE, 0}, {"atomic", IS_ATOMIC, 0},
    {"prefetch", IS_PREFETCH, 0}, {"cracked", 0, 2},      {"microcoded", IS_MICROCODED, MICROCODE_OPS},
};

const struct opcode *power_opcode(uint32_t word)
{
    static const struct opcode *const tables[] = {fixed_opcodes, float_opcodes, vector_opcodes,
                                                  refused_opcodes};
    for (size_t table = 0; table < sizeof(tables) / sizeof(tables[0]); table++)
        for (const struct opcode *opcode = tables[table]; opcode->name; opcode++)
            if ((word & opcode->mask) == opcode->match)
                return opcode;
    return NULL;
}

static bool put(uint8_t *slots, size_t count, uint8_t empty, uint8_t number)
{
    for (size_t index = 0; index < count; index++) {
        if (slots[index] == empty || slots[index] == number) {
            slots[index] = number;
            return true;
        }
    }
    return false;
}

// Only moves of the whole CR name more registers than a record holds; the lowest fields are kept.
static void add_source(struct decoded *decoded, uint8_t number)
{
    if (!put(decoded->sources, sizeof(decoded->sources), NO_SOURCE, number))
        put(decoded->address_sources, sizeof(decoded->address_sources), NO_SOURCE, number);
}

static void add_target(struct decoded *decoded, uint8_t number)
{
    put(decoded->targets, sizeof(decoded->targets), NO_TARGET, number);
}

static void add_register(struct decoded *decoded, bool target, uint8_t number)
{
    if (target)
        add_target(decoded, number);
    else
        add_source(decoded, number);
}

static void add_cr_fields(struct decoded *decoded, bool target, uint32_t mask)
{
    for (uint32_t index = 0; index < 8; index++)
        if (mask & (0x80 >> index))
            add_register(decoded, target, POWER_CR + index);
}

// NO_SOURCE if this word does not use the operand.
static uint8_t operand_register(const char name[8], uint32_t word)
{
    const struct operand *operand = operands;
    while (memcmp(operand->name, name, sizeof(operand->name)) != 0)
        operand++;
    if (operand->only_if && !field(word, operand->only_if, operand->only_if))
        return NO_SOURCE;
    if (!strcmp(name, "ra0") && !field_ra(word))
        return NO_SOURCE;
    uint32_t number = operand->first ? field(word, operand->first, operand->last) : 0;
    return operand->base + number + (operand->high ? 32 * field(word, operand->high, operand->high) : 0);
}

static void add_operand(struct decoded *decoded, const char *text, size_t length, bool target, uint32_t word)
{
    bool in_address = text[0] == '[';
    char name[8] = {0};
    memcpy(name, text + in_address, length - (in_address ? 2 : 0));
    if (!strcmp(name, "cr") || !strcmp(name, "fxm")) {
        add_cr_fields(decoded, target, name[0] == 'c' ? UINT8_MAX : field(word, 12, 19));
        return;
    }
    uint8_t number = operand_register(name, word);
    if (number == NO_SOURCE)
        return;
    if (in_address)
        put(decoded->address_sources, sizeof(decoded->address_sources), NO_SOURCE, number);
    else
        add_register(decoded, target, number);
    if (!strcmp(name, "ra!")) {
        decoded->updated_base = number;
        decoded->ops = 2;
    }
}

static void add_trait(struct decoded *decoded, const char *text, size_t length)
{
    const struct trait *trait = traits;
    while (strncmp(trait->name, text, length) != 0)
        trait++;
    decoded->traits |= trait->traits;
    if (trait->ops)
        decoded->ops = trait->ops;
}

static void read_operands(struct decoded *decoded, const char *text, uint32_t word)
{
    const char *colon = strchr(text, ':');
    const char *equals = strchr(text, '=');
    while (*(text += strspn(text, " :="))) {
        size_t length = strcspn(text, " :");
        if (colon && text < colon)
            add_trait(decoded, text, length);
        else
            add_operand(decoded, text, length, text < equals, word);
        text += length;
    }
}

static void decode_condition(uint32_t word, struct decoded *decoded)
{
    uint32_t options = field_rt(word);
    if (!(options & BO_IGNORE_CR)) {
        decoded->traits |= IS_CONDITIONAL;
        add_source(decoded, POWER_CR + field_ra(word) / 4);
    }
    if (!(options & BO_KEEP_CTR)) {
        decoded->traits |= IS_CONDITIONAL;
        add_source(decoded, POWER_CTR);
        add_target(decoded, POWER_CTR);
    }
}

static void decode_branch(uint32_t word, struct instruction *instruction)
{
    struct decoded *decoded = &instruction->record.decoded;
    bool link = field(word, 31, 31);
    if (decoded->sources[0] != NO_SOURCE)
        decoded->traits |= IS_INDIRECT;
    if (decoded->sources[0] == POWER_LR && !link)
        decoded->traits |= IS_RETURN;
    if (link) {
        decoded->traits |= IS_CALL;
        add_target(decoded, POWER_LR);
    }
    if (field(word, 0, 5) != PRIMARY_B)
        decode_condition(word, decoded);
    instruction->record.taken = !(decoded->traits & IS_CONDITIONAL);
    // The next address shows whether a branch was taken, unless its target can be the next instruction.
    bool may_target_next = (decoded->traits & IS_INDIRECT) || field(word, 30, 30) || field(word, 16, 29) == 1;
    if (instruction->record.taken || !may_target_next)
        instruction->action = RUN;
}

static void decode_spr_move(uint32_t word, struct instruction *instruction)
{
    struct decoded *decoded = &instruction->record.decoded;
    bool write = instruction->action == WRITE_SPR;
    switch (field_spr(word)) {
    case USER_SPR_XER:
        add_register(decoded, write, POWER_CA);
        add_register(decoded, write, POWER_OV);
        break;
    case USER_SPR_LR:
        add_register(decoded, write, POWER_LR);
        break;
    case USER_SPR_CTR:
        add_register(decoded, write, POWER_CTR);
        break;
    case USER_SPR_VRSAVE:
        add_register(decoded, write, POWER_VRSAVE);
        break;
    case USER_SPR_TAR:
        add_register(decoded, write, POWER_TAR);
        break;
    default:
        decoded->instruction_class = CLASS_SYSTEM;
        return;
    }
    instruction->action = RUN;
}

// `ori n,n,0` pads or ends a group, and `or n,n,n` is a hint of priority.
static bool is_no_op(const struct opcode *opcode, uint32_t word)
{
    if (field_rt(word) != field_ra(word))
        return false;
    if (field(word, 0, 5) == PRIMARY_ORI)
        return field(word, 16, 31) == 0;
    return !strcmp(opcode->name, "or") && field_rb(word) == field_ra(word) && !field(word, 31, 31);
}

void power_decode(uint32_t word, struct instruction *instruction)
{
    const struct opcode *opcode = power_opcode(word);
    instruction->record.decoded.length = sizeof(word);
    instruction->record.word = word;
    instruction->action = ACTION_ILLEGAL;
    instruction->hidden = true;
    if (!opcode)
        return;
    instruction->action = RUN;
    if (is_no_op(opcode, word))
        return;
    instruction->action = opcode->action == TRAP ? RUN : opcode->action;
    instruction->record.decoded.instruction_class = opcode->instruction_class;
    read_operands(&instruction->record.decoded, opcode->operands, word);
    instruction->record.decoded.operation = power_operation(opcode, word, &instruction->record.decoded);
    if (opcode->action == BRANCH)
        decode_branch(word, instruction);
    if (opcode->action == READ_SPR || opcode->action == WRITE_SPR)
        decode_spr_move(word, instruction);
    instruction->hidden =
        instruction->action != RUN && instruction->action != BRANCH && instruction->action != DIVIDE;
    if (opcode->action == IGNORE)
        instruction->action = RUN;
}
