// Says what a POWER instruction word is.
#pragma once

#include "isa/power/opcodes.h"

// The numbers that records give to POWER's registers.
enum power_register {
    POWER_GPR = 1,
    POWER_VSR = POWER_GPR + 32,
    POWER_VR = POWER_VSR + 32,
    POWER_CR = POWER_VSR + 64,
    POWER_CA = POWER_CR + 8,
    POWER_OV,
    POWER_LR,
    POWER_CTR,
    POWER_TAR,
    POWER_FPSCR,
    POWER_VSCR,
    POWER_VRSAVE,
};

enum power_user_spr {
    USER_SPR_XER = 1,
    USER_SPR_LR = 8,
    USER_SPR_CTR = 9,
    USER_SPR_VRSAVE = 256,
    USER_SPR_TAR = 815,
};

// The bits of a conditional branch's BO field.
enum {
    BO_IF_CTR_ZERO = 2,
    BO_KEEP_CTR = 4,
    BO_IF_TRUE = 8,
    BO_IGNORE_CR = 16,
};

enum {
    PRIMARY_B = 18,
};

// Bits `first` to `last` as the manual numbers them, from the left.
static inline uint32_t field(uint32_t word, uint32_t first, uint32_t last)
{
    return word >> (31 - last) & ((1U << (last - first + 1)) - 1);
}

static inline uint32_t field_rt(uint32_t word)
{
    return field(word, 6, 10);
}

static inline uint32_t field_ra(uint32_t word)
{
    return field(word, 11, 15);
}

static inline uint32_t field_rb(uint32_t word)
{
    return field(word, 16, 20);
}

static inline uint32_t field_spr(uint32_t word)
{
    return field_rb(word) << 5 | field_ra(word);
}

// NULL if the word is illegal or privileged.
const struct opcode *power_opcode(uint32_t word);

void power_decode(uint32_t word, struct instruction *instruction);

// operations.c

// `patterns` are shell patterns with a space between them.
bool power_is_named(const struct opcode *opcode, const char *patterns);
enum operation power_operation(const struct opcode *opcode, uint32_t word, const struct decoded *decoded);

// As a divider counts them before it starts, from the leading bits of the operands: at most one too many.
uint8_t power_quotient_bits(uint32_t word, uint64_t dividend, uint64_t divisor);
