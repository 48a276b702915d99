// Random programs in assembly. Each ends at the label `report`, and prints a hash of its registers and
// memory.
#pragma once

#include "tests/properties/dice.h"

// A pattern is assembly in which @ and a letter stand for a choice:
//   @r @e @b  a data register: whole, its low half, its low byte    @f  a floating-point register, 0 to 7
//   @i  a signed 16-bit number   @s  1 to 31   @n  1 to 6           @c  a condition
//   @o  an offset into `data`, a multiple of 16                     @u  any offset into it
//   @L  a label, the same throughout the pattern                    @F  a function later than this one
//   @S  some straight-line code                                     @B  some code of any kind
// Lists end with NULL.
struct program_language {
    void (*assemble)(const char *name, const char *body);
    const char *const *registers[3]; // for @r, @e and @b
    const char *const *conditions;
    const char *const *straight, *const *branching, *const *calling;
    const char *const *unsteady; // enters the kernel, or repeats when it is interrupted
    const char *main, *function, *leaf;
};

enum {
    DATA_BYTES = 1024
};

extern const struct program_language power_language, x86_language;

enum program_kind {
    ANY_PROGRAM,
    STEADY_PROGRAM // executes the same instructions however it is interrupted, all in user state
};

// Builds ./program.
void build_random_program(const struct program_language *language, enum program_kind kind);
