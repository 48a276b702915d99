// The x86-64 registers, which are Unicorn's.
#pragma once

#include "isa/unicorn/internals.h"
#include "isa/x86/flags.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
};

static inline CPUX86State *x86_cpu(const struct executor *executor)
{
    return executor->cpu;
}

// While Unicorn runs, the arithmetic flags are worked out from cc_op and its operands. `eflags` has them only
// in a hook.
static inline uint64_t x86_flags(CPUX86State *cpu)
{
    return helper_read_eflags(cpu);
}

static inline void set_arithmetic_flags(CPUX86State *cpu, uint32_t flags)
{
    cpu->cc_src = flags;
    cpu->cc_op = CC_OP_EFLAGS;
}
