// Reads an instruction's operands, as the notation in opcodes.h describes them.
#include "isa/power/decoder.h"

#include <stdlib.h>
#include <string.h>

// A register's number is its field, plus 32 if its `high` bit is set. Bit 0 is never one of these.
static const struct register_field {
    char name[8];
    enum operand_kind kind;
    uint8_t base;
    uint8_t first;
    uint8_t last;
    uint8_t high;
    uint8_t only_if;
    uint8_t count; // if more than one
} register_fields[] = {
    {"rt", OPERAND_GPR, POWER_GPR, 6, 10, 0, 0, 0},
    {"ra", OPERAND_GPR, POWER_GPR, 11, 15, 0, 0, 0},
    {"rb", OPERAND_GPR, POWER_GPR, 16, 20, 0, 0, 0},
    {"ra0", OPERAND_GPR, POWER_GPR, 11, 15, 0, 0, 0},
    {"ra!", OPERAND_GPR, POWER_GPR, 11, 15, 0, 0, 0},
    {"rc", OPERAND_GPR, POWER_GPR, 21, 25, 0, 0, 0},
    {"cr0?", OPERAND_IMPLIED, POWER_CR, 0, 0, 0, 31, 0},
    {"ov?", OPERAND_IMPLIED, POWER_OV, 0, 0, 0, 21, 0},
    {"bf", OPERAND_CR_FIELD, POWER_CR, 6, 8, 0, 0, 0},
    {"ca", OPERAND_IMPLIED, POWER_CA, 0, 0, 0, 0, 0},
    {"lr", OPERAND_IMPLIED, POWER_LR, 0, 0, 0, 0, 0},
    {"ctr", OPERAND_IMPLIED, POWER_CTR, 0, 0, 0, 0, 0},
    {"ft", OPERAND_FPR, POWER_VSR, 6, 10, 0, 0, 0},
    {"fa", OPERAND_FPR, POWER_VSR, 11, 15, 0, 0, 0},
    {"fb", OPERAND_FPR, POWER_VSR, 16, 20, 0, 0, 0},
    {"fc", OPERAND_FPR, POWER_VSR, 21, 25, 0, 0, 0},
    {"vt", OPERAND_VR, POWER_VR, 6, 10, 0, 0, 0},
    {"va", OPERAND_VR, POWER_VR, 11, 15, 0, 0, 0},
    {"vb", OPERAND_VR, POWER_VR, 16, 20, 0, 0, 0},
    {"vc", OPERAND_VR, POWER_VR, 21, 25, 0, 0, 0},
    {"xt", OPERAND_VSR, POWER_VSR, 6, 10, 31, 0, 0},
    {"xa", OPERAND_VSR, POWER_VSR, 11, 15, 29, 0, 0},
    {"xb", OPERAND_VSR, POWER_VSR, 16, 20, 30, 0, 0},
    {"xc", OPERAND_VSR, POWER_VSR, 21, 25, 28, 0, 0},
    {"xq", OPERAND_VSR, POWER_VSR, 6, 10, 28, 0, 0},
    {"xp", OPERAND_VSR, POWER_VSR, 6, 10, 5, 0, 0},
    {"xi", OPERAND_VSR, POWER_VSR, 6, 10, 15, 0, 0},
    {"rtp", OPERAND_GPR, POWER_GPR, 6, 9, 0, 0, 2},
    {"xtp", OPERAND_VSR, POWER_VSR, 6, 9, 10, 0, 2},
    {"xap", OPERAND_VSR, POWER_VSR, 11, 14, 29, 0, 2},
    {"at", OPERAND_ACCUMULATOR, POWER_ACCUMULATOR, 6, 8, 0, 0, 0},
    {"rows", OPERAND_IMPLIED, POWER_VSR, 6, 8, 0, 0, 4},
    {"bfa", OPERAND_CR_FIELD, POWER_CR, 11, 13, 0, 0, 0},
    {"bt", OPERAND_CR_BIT, POWER_CR, 6, 10, 0, 0, 0},
    {"ba", OPERAND_CR_BIT, POWER_CR, 11, 15, 0, 0, 0},
    {"bb", OPERAND_CR_BIT, POWER_CR, 16, 20, 0, 0, 0},
    {"bc", OPERAND_CR_BIT, POWER_CR, 21, 25, 0, 0, 0},
    {"cr0", OPERAND_IMPLIED, POWER_CR, 0, 0, 0, 0, 0},
    {"cr6", OPERAND_IMPLIED, POWER_CR + 6, 0, 0, 0, 0, 0},
    {"cr1?", OPERAND_IMPLIED, POWER_CR + 1, 0, 0, 0, 31, 0},
    {"cr6?", OPERAND_IMPLIED, POWER_CR + 6, 0, 0, 0, 21, 0},
    {"odd?", OPERAND_ROUND_TO_ODD, NO_SOURCE, 0, 0, 0, 31, 0},
    {"ov", OPERAND_IMPLIED, POWER_OV, 0, 0, 0, 0, 0},
    {"tar", OPERAND_IMPLIED, POWER_TAR, 0, 0, 0, 0, 0},
    {"fpscr", OPERAND_IMPLIED, POWER_FPSCR, 0, 0, 0, 0, 0},
    {"vscr", OPERAND_IMPLIED, POWER_VSCR, 0, 0, 0, 0, 0},
};

static const struct {
    char name[8];
    const char *bits;
    uint8_t scale;
} displacements[] = {
    {"d", "s16-31", 1}, {"ds", "s16-29", 4}, {"dq", "s16-27", 16}, {"d34", "sp14-31,16-31", 1}};

static int64_t read_bits(const char *bits, uint64_t encoding)
{
    bool is_signed = *bits == 's';
    uint64_t value = 0;
    uint32_t width = 0;
    char *end;
    bits += is_signed;
    do {
        bool of_prefix = *bits == 'p';
        uint32_t first = strtoul(bits + of_prefix, &end, 10);
        uint32_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        value = value << (last - first + 1) | field(of_prefix ? encoding >> 32 : encoding, first, last);
        width += last - first + 1;
        bits = end + 1;
    } while (*end == ',');
    return is_signed ? (int64_t)(value << (64 - width)) >> (64 - width) : (int64_t)value;
}

// False if this word does not use it.
static bool read_register(const char name[8], uint32_t word, struct operand *operand)
{
    const struct register_field *row = register_fields;
    while (memcmp(row->name, name, sizeof(row->name)) != 0)
        row++;
    if (row->only_if && !field(word, row->only_if, row->only_if))
        return false;
    if (row->only_if)
        operand->suffix = name[0] == 'c' ? '.' : 'o';
    operand->kind = !strcmp(name, "ra0") && !field_ra(word) ? OPERAND_ZERO : row->kind;
    if (operand->kind == OPERAND_ZERO || operand->kind == OPERAND_ROUND_TO_ODD)
        return true;
    operand->count = row->count ? row->count : 1;
    operand->value = (row->first ? field(word, row->first, row->last) * operand->count : 0) +
                     (row->high ? 32 * field(word, row->high, row->high) : 0);
    operand->number = row->base + operand->value / (row->kind == OPERAND_CR_BIT ? 4 : 1);
    operand->is_updated = !strcmp(name, "ra!");
    return true;
}

static bool read_operand(const char *text, size_t length, uint64_t encoding, struct operand *operand)
{
    if (text[0] == '#') {
        operand->kind = OPERAND_IMMEDIATE;
        operand->value = read_bits(text + 1, encoding);
        return true;
    }
    char name[8] = {0};
    operand->in_address = text[0] == '[';
    memcpy(name, text + operand->in_address, length - (operand->in_address ? 2 : 0));
    if (!strcmp(name, "cr") || !strcmp(name, "fxm")) {
        operand->kind = OPERAND_CR_MASK;
        operand->value = name[0] == 'c' ? UINT8_MAX : field(encoding, 12, 19);
        return true;
    }
    for (size_t index = 0; index < sizeof(displacements) / sizeof(displacements[0]); index++) {
        if (memcmp(displacements[index].name, name, sizeof(name)) != 0)
            continue;
        operand->kind = OPERAND_DISPLACEMENT;
        operand->value = read_bits(displacements[index].bits, encoding) * displacements[index].scale;
        return true;
    }
    return read_register(name, encoding, operand);
}

size_t power_read_operands(const struct opcode *opcode, uint64_t encoding,
                           struct operand operands[MAX_OPERANDS])
{
    const char *colon = strchr(opcode->operands, ':');
    const char *text = colon ? colon + 1 : opcode->operands;
    const char *equals = strchr(text, '=');
    size_t count = 0;
    while (*(text += strspn(text, " ="))) {
        size_t length = strcspn(text, " ");
        operands[count] = (struct operand){.is_target = text < equals};
        count += read_operand(text, length, encoding, &operands[count]);
        text += length;
    }
    return count;
}
