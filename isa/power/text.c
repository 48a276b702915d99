// Disassembles from our own tables, with no extended mnemonics.
#include "isa/power/decoder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static void append_operand(char *text, size_t size, const struct operand *operand)
{
    static const char *const prefixes[OPERAND_ROUND_TO_ODD] = {
        [OPERAND_GPR] = "r",  [OPERAND_FPR] = "f",       [OPERAND_VR] = "v",
        [OPERAND_VSR] = "vs", [OPERAND_CR_FIELD] = "cr", [OPERAND_ACCUMULATOR] = "a"};
    static const char *const conditions[] = {"lt", "gt", "eq", "so"};
    if (operand->kind != OPERAND_CR_BIT) {
        append(text, size, "%s%" PRId64, prefixes[operand->kind] ? prefixes[operand->kind] : "",
               operand->value);
        return;
    }
    if (operand->value >= 4)
        append(text, size, "4*cr%" PRId64 "+", operand->value / 4);
    append(text, size, "%s", conditions[operand->value % 4]);
}

// A target that is also a source is written once. The notation has it twice, by the same name.
static size_t repeated_target(const struct opcode *opcode)
{
    const char *equals = strchr(opcode->operands, '=');
    if (!equals || equals == opcode->operands)
        return 0;
    char name[] = {' ', opcode->operands[0], opcode->operands[1], '\0'};
    const char *again = name[2] == 't' || name[2] == 'i' ? strstr(equals, name) : NULL;
    size_t from_end = 0;
    for (; again && *again; again++)
        from_end += *again == ' ';
    return from_end;
}

static void write_text(const struct opcode *opcode, uint64_t encoding, uint64_t address, char *text,
                       size_t size)
{
    struct operand list[MAX_OPERANDS];
    size_t count = power_read_operands(opcode, encoding, list);
    size_t repeated = count - repeated_target(opcode);
    const char *separator = " ";
    snprintf(text, size, "%s", opcode->name);
    for (size_t index = 0; index < count; index++)
        if (list[index].suffix)
            append(text, size, "%c", list[index].suffix);
    for (size_t index = 0; index < count; index++) {
        if (index == repeated || list[index].kind == OPERAND_IMPLIED ||
            list[index].kind == OPERAND_ROUND_TO_ODD)
            continue;
        bool is_base = index && list[index].in_address && list[index - 1].kind == OPERAND_DISPLACEMENT;
        append(text, size, "%s", is_base ? "(" : separator);
        append_operand(text, size, &list[index]);
        append(text, size, "%s", is_base ? ")" : "");
        separator = ", ";
    }
    for (size_t index = 0; index < count; index++)
        if (list[index].kind == OPERAND_DISPLACEMENT && field(encoding >> 32, 11, 11))
            append(text, size, " # 0x%" PRIx64, address + list[index].value);
}

uint32_t power_disassemble(enum isa isa, uint64_t address, const uint8_t *bytes, size_t size, bool or_name,
                           char *text, size_t text_size)
{
    const struct opcode_table *table;
    uint64_t encoding = power_encoding(isa, bytes, size);
    const struct opcode *opcode = power_opcode(encoding, &table);
    if (!opcode || (table->rows == fixed_opcodes && !or_name))
        return 0;
    if (table->rows == fixed_opcodes || table->rows == refused_opcodes)
        snprintf(text, text_size, "%s (0x%08" PRIx64 ")", opcode->name, encoding);
    else
        write_text(opcode, encoding, address, text, text_size);
    return encoding >> 32 ? sizeof(encoding) : sizeof(uint32_t);
}
