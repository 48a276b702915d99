// Every POWER instruction that a guest may use, up to ISA 3.1. A word that is in no table is illegal.
#pragma once

#include "isa/engine.h"
#include "isa/power/power.h"

enum power_action {
    RUN = ACTION_NONE,         // by Unicorn
    IGNORE = FIRST_OWN_ACTION, // matters to timing alone
    EMULATE,                   // see emulation/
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
    REFUSE_DECIMAL,
    REFUSE_TRANSACTION,
    REFUSE_OTHER,
    // No row has these.
    REFUSE_POWER10,
    REPORT_NEWER,
    MISPLACED_PREFIX,
};

// `operands` reads "traits: targets = sources", in the assembler's order and with the manual's names for the
// fields. RS and the like count as RT.
//   rt ra rb rc, ft fa fb fc, vt va vb vc, xt xa xb xc, at    a register by its field
//   ra0          RA, or nothing if the field is 0
//   xq xp xi     XT where a DQ form, plxv and xxspltiw keep its high bit
//   rtp xtp xap  an even register and the next
//   rows         the four VSRs of the accumulator
//   bf bfa       a CR field
//   bt ba bb bc  the CR field that holds a bit
//   fxm          the CR fields in the mask
//   [x] [ra!]    x forms the address; RA is then updated
//   x?           x if the Rc or OE bit is set; `odd?` is the bit that asks for rounding to odd
//   d ds dq d34  a displacement
//   #16-20,31    an immediate, by its bits; `s` makes it signed, and `p` marks bits of the prefix
struct opcode {
    const char *name;
    uint64_t match; // a prefix is the upper half
    uint64_t mask;
    enum instruction_class instruction_class;
    const char *operands;
    enum power_action action;
};

// Each ends with a row of zeroes.
extern const struct opcode fixed_opcodes[];
extern const struct opcode float_opcodes[];
extern const struct opcode vector_opcodes[];
extern const struct opcode power9_opcodes[];
extern const struct opcode power10_opcodes[];
extern const struct opcode prefixed_opcodes[];
extern const struct opcode refused_opcodes[];

struct opcode_table {
    const struct opcode *rows;
    enum power_level level;
};

// Ends with a row of zeroes.
extern const struct opcode_table power_opcode_tables[];
