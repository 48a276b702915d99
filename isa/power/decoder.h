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
    POWER_ACCUMULATOR,
};

enum power_user_spr {
    USER_SPR_XER = 1,
    USER_SPR_LR = 8,
    USER_SPR_CTR = 9,
    FIRST_TRANSACTION_SPR = 128,
    LAST_TRANSACTION_SPR = 131,
    USER_SPR_VRSAVE = 256,
    FIRST_NO_OP_SPR = 808,
    LAST_NO_OP_SPR = 811,
    USER_SPR_TAR = 815,
    USER_SPR_PPR = 896,
    USER_SPR_PPR32 = 898,
};

// The bits of a conditional branch's BO field.
enum {
    BO_IF_CTR_ZERO = 2,
    BO_KEEP_CTR = 4,
    BO_IF_TRUE = 8,
    BO_IGNORE_CR = 16,
};

enum {
    PRIMARY_PREFIX = 1,
    PRIMARY_B = 18,
    NO_GPR = 32,
    MAX_OPERANDS = 10,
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

// What an emulator needs of its instruction. Registers have their numbers in their own files, where the FPRs
// and the VRs count as VSRs.
struct power_operands {
    uint64_t address;
    uint64_t displacement; // with the address added, if it is relative to that
    uint32_t word;         // the suffix, if there is a prefix
    uint32_t form;         // from the emulator's row
    uint32_t immediates[3];
    uint8_t target;
    uint8_t sources[4]; // but for the next two, which form the address
    uint8_t base;
    uint8_t index;
    bool updates_base;
    bool sets_cr1;
    bool sets_cr6;
    bool rounds_to_odd;
    bool prefixed;
};

struct power_instruction {
    struct instruction common;
    struct power_operands operands;
    const struct opcode *opcode; // NULL if it is illegal
    enum power_level level;
};

// An encoding is an instruction's word, with its prefix in the upper half. This gives 0 if there are too few
// bytes.
uint64_t power_encoding(enum isa isa, const uint8_t *bytes, size_t size);

// NULL if the encoding is illegal or privileged.
const struct opcode *power_opcode(uint64_t encoding, const struct opcode_table **table);

// The record must hold the instruction's address.
void power_decode(uint64_t encoding, struct power_instruction *instruction);

// operands.c

enum operand_kind {
    OPERAND_IMPLIED, // a register that the assembler does not write
    OPERAND_GPR,
    OPERAND_FPR,
    OPERAND_VR,
    OPERAND_VSR,
    OPERAND_CR_FIELD,
    OPERAND_CR_BIT,
    OPERAND_ACCUMULATOR,
    OPERAND_CR_MASK,
    OPERAND_IMMEDIATE,
    OPERAND_DISPLACEMENT,
    OPERAND_ZERO, // an RA of 0 that stands for no register
    OPERAND_ROUND_TO_ODD,
};

struct operand {
    enum operand_kind kind;
    int64_t value;  // as the assembler writes it
    uint8_t number; // as records name the register
    uint8_t count;  // of registers in a row
    char suffix;    // that it gives to the mnemonic
    bool is_target;
    bool in_address;
    bool is_updated;
};

// Returns how many operands this encoding has.
size_t power_read_operands(const struct opcode *opcode, uint64_t encoding,
                           struct operand operands[MAX_OPERANDS]);

// operations.c

// `patterns` are shell patterns with a space between them.
bool power_is_named(const struct opcode *opcode, const char *patterns);
enum operation power_operation(const struct opcode *opcode, uint32_t word, const struct decoded *decoded);

// As a divider counts them before it starts, from the leading bits of the operands: at most one too many.
uint8_t power_quotient_bits(uint32_t word, uint64_t dividend, uint64_t divisor);
