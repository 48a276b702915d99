// The x86-64 registers as Unicorn 2.0.1 lays them out.
#pragma once

#include "isa/engine.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
};

enum {
    FLAG_CARRY = 1 << 0,
    FLAG_PARITY = 1 << 2,
    FLAG_ADJUST = 1 << 4,
    FLAG_ZERO = 1 << 6,
    FLAG_SIGN = 1 << 7,
    FLAG_OVERFLOW = 1 << 11,
    ARITHMETIC_FLAGS = FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW,
    FLAGS_IN_SOURCE = 1, // the flags operation that takes them from flags_operands[1] as they are
    FLAGS_OF_SUBTRACTION =
        14, // of bytes, with wider ones after it: the operands are the result and the subtrahend
};

enum {
    SEGMENT_FS = 4,
    SEGMENT_GS = 5,
};

struct x86_cpu {
    uint64_t gpr[16];
    uint64_t unused_rip;
    uint64_t rflags; // while Unicorn runs, the arithmetic flags are worked out from the next two
    uint64_t flags_operands[3];
    uint32_t flags_operation;
    int32_t direction;
    uint32_t mode;
    uint32_t unused_mode;
    struct {
        uint64_t selector;
        uint64_t base;
        uint64_t attributes;
    } segments[6];
    uint8_t unused_system[0xf4];
    uint32_t x87_top;
    uint16_t x87_status; // without the top
    uint16_t x87_control;
    bool x87_empty[8];
    uint32_t unused_padding;
    uint8_t x87[8][16];
    uint8_t rounding_modes[0x40];
    uint32_t mxcsr;
    uint32_t unused_padding2;
    uint64_t xmm[16][8]; // only the first two of each are used
};

static inline struct x86_cpu *x86_cpu(const struct executor *executor)
{
    return executor->cpu;
}

static inline void set_arithmetic_flags(struct x86_cpu *cpu, uint32_t flags)
{
    cpu->flags_operands[1] = flags;
    cpu->flags_operation = FLAGS_IN_SOURCE;
}
