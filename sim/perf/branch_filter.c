#include "sim/perf/branch_filter.h"

#include "sim/base/error.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_BC = 16,
    OPCODE_SC = 17,
    OPCODE_B = 18,
    OPCODE_XL = 19,
    XL_BCLR = 16,
    XL_RFID = 18,
    XL_HRFID = 274,
    XL_BCCTR = 528,
    XL_BCTAR = 560,
    XL_OPCODE_MASK = 0x3ff,
    LINK_BIT = 1,
    BO_IGNORES_CONDITION_AND_COUNT = 0x14,
};

static uint32_t primary_opcode(uint32_t instruction)
{
    return instruction >> 26;
}

static bool is_xl_form(uint32_t instruction, uint32_t extended_opcode)
{
    return primary_opcode(instruction) == OPCODE_XL && (instruction >> 1 & XL_OPCODE_MASK) == extended_opcode;
}

// The filters that keep this word, apart from `any`.
static uint64_t kinds_of(uint32_t instruction)
{
    bool direct = primary_opcode(instruction) == OPCODE_B || primary_opcode(instruction) == OPCODE_BC;
    bool to_link_register = is_xl_form(instruction, XL_BCLR);
    if (!direct && !to_link_register && !is_xl_form(instruction, XL_BCCTR) &&
        !is_xl_form(instruction, XL_BCTAR))
        return 0;
    bool always = primary_opcode(instruction) == OPCODE_B ||
                  (instruction >> 21 & BO_IGNORES_CONDITION_AND_COUNT) == BO_IGNORES_CONDITION_AND_COUNT;
    uint64_t kinds = always ? 0 : PERF_SAMPLE_BRANCH_COND;
    if (instruction & LINK_BIT)
        return kinds | PERF_SAMPLE_BRANCH_ANY_CALL |
               (direct ? PERF_SAMPLE_BRANCH_CALL : PERF_SAMPLE_BRANCH_IND_CALL);
    if (direct)
        return kinds;
    return kinds | (to_link_register ? PERF_SAMPLE_BRANCH_ANY_RETURN : PERF_SAMPLE_BRANCH_IND_JUMP);
}

int branch_filter_builtin(uint32_t instruction, uint64_t request)
{
    return (request & (PERF_SAMPLE_BRANCH_ANY | kinds_of(instruction))) != 0;
}

uint32_t branch_type(uint32_t instruction)
{
    uint64_t kinds = kinds_of(instruction);
    bool conditional = kinds & PERF_SAMPLE_BRANCH_COND;
    if (kinds & PERF_SAMPLE_BRANCH_CALL)
        return conditional ? PERF_BR_COND_CALL : PERF_BR_CALL;
    if (kinds & PERF_SAMPLE_BRANCH_IND_CALL)
        return conditional ? PERF_BR_COND_CALL : PERF_BR_IND_CALL;
    if (kinds & PERF_SAMPLE_BRANCH_ANY_RETURN)
        return conditional ? PERF_BR_COND_RET : PERF_BR_RET;
    if (conditional)
        return PERF_BR_COND;
    if (kinds & PERF_SAMPLE_BRANCH_IND_JUMP)
        return PERF_BR_IND;
    if (primary_opcode(instruction) == OPCODE_B || primary_opcode(instruction) == OPCODE_BC)
        return PERF_BR_UNCOND;
    if (primary_opcode(instruction) == OPCODE_SC)
        return PERF_BR_SYSCALL;
    return is_xl_form(instruction, XL_RFID) || is_xl_form(instruction, XL_HRFID) ? PERF_BR_ERET
                                                                                 : PERF_BR_UNKNOWN;
}

// Every name that perf knows. Those with no bit are not modelled.
static const struct filter_name {
    const char *name;
    uint64_t bit;
} filter_names[] = {
    {"any", PERF_SAMPLE_BRANCH_ANY},
    {"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
    {"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
    {"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
    {"cond", PERF_SAMPLE_BRANCH_COND},
    {"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
    {"call", PERF_SAMPLE_BRANCH_CALL},
    {"save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE},
    {"u", PERF_SAMPLE_BRANCH_USER},
    {"k", PERF_SAMPLE_BRANCH_KERNEL},
    {"hv", PERF_SAMPLE_BRANCH_HV},
    {"abort_tx", 0},
    {"in_tx", 0},
    {"no_tx", 0},
    {"no_flags", 0},
    {"no_cycles", 0},
    {"stack", 0},
    {"hw_index", 0},
    {"priv", 0},
    {"counter", 0},
    {NULL, 0},
};

char *branch_filter_describe(uint64_t request)
{
    char *list = format_text("%s", "");
    for (const struct filter_name *filter = filter_names; filter->name; filter++) {
        if (request & filter->bit) {
            char *longer = format_text("%s%s%s", list, list[0] ? "," : "", filter->name);
            free(list);
            list = longer;
        }
    }
    return list;
}

static int32_t parse_name(const char *name, size_t length, uint64_t *request)
{
    for (; length && isspace((unsigned char)name[0]); length--)
        name++;
    while (length && isspace((unsigned char)name[length - 1]))
        length--;
    const struct filter_name *filter = filter_names;
    while (filter->name && (strlen(filter->name) != length || strncasecmp(filter->name, name, length) != 0))
        filter++;
    *request |= filter->bit;
    if (filter->bit)
        return 0;
    char *modelled = branch_filter_describe(UINT64_MAX);
    fail("the branch filter '%.*s' is %s; choose from %s", (int)length, name,
         filter->name ? "not modelled" : "unknown", modelled);
    free(modelled);
    return -1;
}

int32_t branch_filter_parse(const char *list, uint64_t *request)
{
    *request = 0;
    do {
        size_t length = strcspn(list, ",");
        if (parse_name(list, length, request))
            return -1;
        list += length;
    } while (*list++);
    if (!(*request & BRANCH_FILTER_KINDS))
        *request |= PERF_SAMPLE_BRANCH_ANY;
    return 0;
}
