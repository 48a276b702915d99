// Every POWER instruction that a guest may use, up to ISA 3.1. A word that is in no table is illegal.
#pragma once

#include "isa/engine.h"

enum power_action {
    RUN = ACTION_NONE,
    IGNORE = FIRST_OWN_ACTION, // matters to timing alone
    BRANCH,
    DIVIDE, // Unicorn runs it, after its operands have been measured
    TRAP,
    SYSTEM,
    READ_SPR,
    WRITE_SPR,
    LOAD_AND_RESERVE,
    STORE_CONDITIONAL,
    ZERO_BLOCK,
    TOUCH_BLOCK,
    FLUSH_BLOCK,
    FLUSH_CODE_BLOCK,
    CORRECT, // see corrections.c
    REFUSE_POWER10,
    REFUSE_DECIMAL,
    REFUSE_TRANSACTION,
    REFUSE_OTHER,
};

// `operands` reads "traits: targets = sources", with the manual's names for the fields:
//   rt ra rb rc, ft fa fb fc, vt va vb vc, xt xa xb xc    a register by its field; RS and the like count as
//   RT ra0      RA, or nothing if the field is 0         xq       the VSR of a DQ form bf bfa   a CR field bt
//   ba bb bc    the CR field that holds a bit [x]      x forms the address                      [ra!]    and
//   is then updated x?       x if the Rc or OE bit is set             fxm      the CR fields in the mask
struct opcode {
    const char *name;
    uint32_t match;
    uint32_t mask;
    enum instruction_class instruction_class;
    const char *operands;
    enum power_action action;
};

// Each ends with a row of zeroes.
extern const struct opcode fixed_opcodes[];
extern const struct opcode float_opcodes[];
extern const struct opcode vector_opcodes[];
extern const struct opcode refused_opcodes[];
