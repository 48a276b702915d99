// x86-64 under Unicorn: start-up, registers and exceptions.
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#include <signal.h>
#include <string.h>

enum {
    FLAGS_ALWAYS_SET = 0x202,
    FLAG_DIRECTION = 1 << 10,
    FLAG_ALIGNMENT_CHECK = 1 << 18,
    FLAG_IDENTIFICATION = 1 << 21,
    USER_FLAGS = ARITHMETIC_FLAGS | FLAG_DIRECTION | FLAG_ALIGNMENT_CHECK | FLAG_IDENTIFICATION,
    USER_PRIVILEGE_LEVEL = 3,
    INITIAL_X87_CONTROL = 0x37f,
    INITIAL_MXCSR = 0x1f80,
    MXCSR_MASK = 0xffff,
    X87_TOP_SHIFT = 11,
};

struct fxsave_area {
    uint16_t control;
    uint16_t status;
    uint8_t in_use;
    uint8_t unused[19];
    uint32_t mxcsr;
    uint32_t mxcsr_mask;
    uint8_t x87[8][16]; // from the top of the stack
    uint8_t xmm[16][16];
    uint8_t reserved[96];
};

// Unicorn takes the flags from `eflags` each time that it starts.
static void settle(struct executor *executor, uint32_t pending_flags)
{
    CPUX86State *cpu = x86_cpu(executor);
    if (pending_flags)
        cpu->cc_op = pending_flags;
    cpu->eflags = x86_flags(cpu);
}

static void exception(struct executor *executor, uint32_t number, const struct record *record)
{
    // Unicorn 2.0 and 2.1 would take the next one for a double fault.
    x86_cpu(executor)->old_exception = -1;
    if (number == EXCP00_DIVZ)
        raise_signal(executor, SIGFPE, FPE_INTDIV, record->address);
    if (number == EXCP10_COPR)
        raise_signal(executor, SIGFPE, FPE_FLTINV, record->address);
    if (number == EXCP0D_GPF)
        raise_signal(executor, SIGSEGV, SI_KERNEL, 0);
    x86_refuse(executor, record->address);
}

static uint64_t *find_register(CPUX86State *cpu, uint32_t guest_register)
{
    switch (guest_register) {
    case REGISTER_RFLAGS:
        return &cpu->eflags;
    case REGISTER_FS_BASE:
        return &cpu->segs[R_FS].base;
    case REGISTER_GS_BASE:
        return &cpu->segs[R_GS].base;
    default:
        return guest_register < 16 ? &cpu->regs[guest_register] : NULL;
    }
}

static uint64_t get(struct executor *executor, uint32_t guest_register)
{
    const uint64_t *found = find_register(x86_cpu(executor), guest_register);
    return found ? *found : 0;
}

static void set(struct executor *executor, uint32_t guest_register, uint64_t value)
{
    uint64_t *found = find_register(x86_cpu(executor), guest_register);
    if (found)
        *found = guest_register == REGISTER_RFLAGS ? (value & USER_FLAGS) | FLAGS_ALWAYS_SET : value;
}

void executor_get_fxsave(struct executor *executor, uint8_t area[512])
{
    const size_t x87_size = 10;
    const CPUX86State *cpu = x86_cpu(executor);
    struct fxsave_area saved = {
        .control = cpu->fpuc,
        .status = (cpu->fpus & ~(7 << X87_TOP_SHIFT)) | cpu->fpstt << X87_TOP_SHIFT,
        .mxcsr = cpu->mxcsr,
        .mxcsr_mask = MXCSR_MASK,
    };
    for (uint32_t index = 0; index < 8; index++) {
        saved.in_use |= !cpu->fptags[index] << index;
        memcpy(saved.x87[index], &cpu->fpregs[(cpu->fpstt + index) % 8], x87_size);
    }
    for (uint32_t index = 0; index < 16; index++)
        memcpy(saved.xmm[index], &cpu->xmm_regs[index], sizeof(saved.xmm[index]));
    memcpy(area, &saved, sizeof(saved));
}

static void load_fxsave(CPUX86State *cpu, const struct fxsave_area *saved)
{
    helper_fldcw(cpu, saved->control);
    helper_ldmxcsr(cpu, saved->mxcsr & MXCSR_MASK);
    cpu->fpus = saved->status & ~(7 << X87_TOP_SHIFT);
    cpu->fpstt = (saved->status >> X87_TOP_SHIFT) % 8;
    for (uint32_t index = 0; index < 8; index++) {
        cpu->fptags[index] = !(saved->in_use >> index & 1);
        memcpy(&cpu->fpregs[(cpu->fpstt + index) % 8], saved->x87[index], sizeof(saved->x87[index]));
    }
    for (uint32_t index = 0; index < 16; index++)
        memcpy(&cpu->xmm_regs[index], saved->xmm[index], sizeof(saved->xmm[index]));
}

void executor_set_fxsave(struct executor *executor, const uint8_t area[512])
{
    struct fxsave_area saved;
    memcpy(&saved, area, sizeof(saved));
    load_fxsave(x86_cpu(executor), &saved);
}

static int32_t start(struct executor *executor)
{
    CPUX86State *cpu = x86_cpu(executor);
    // Without this, fxsave leaves out the XMM registers, and lazy binding corrupts floating-point arguments.
    cpu->cr[4] |= CR4_OSFXSR_MASK | CR4_OSXMMEXCPT_MASK;
    cpu->hflags |= USER_PRIVILEGE_LEVEL << HF_CPL_SHIFT | HF_OSFXSR_MASK;
    // Unicorn 2.1 translates only what its CPU model has. The guest's CPUID does not come from here.
    cpu->features[FEAT_1_ECX] |= CPUID_EXT_SSSE3 | CPUID_EXT_SSE41 | CPUID_EXT_SSE42 | CPUID_EXT_AES;
    set(executor, REGISTER_RFLAGS, 0);
    set(executor, REGISTER_GS_BASE, 0);
    memset(cpu->regs, 0, sizeof(cpu->regs));
    load_fxsave(cpu, &(struct fxsave_area){.control = INITIAL_X87_CONTROL, .mxcsr = INITIAL_MXCSR});
    return x86_decoder_open(executor);
}

const struct architecture x86_architecture = {
    .instruction_size = sizeof(struct x86_instruction),
    .translator = &x86_translator,
    .stack_pointer = offsetof(CPUX86State, regs[RSP]),
    .state =
        {
            STATE_SPAN(regs, hflags2),
            STATE_SPAN(segs[R_FS], ldt),
            STATE_SPAN(fpstt, xmm_regs[CPU_NB_REGS]),
        },
    .start = start,
    .finish = x86_decoder_close,
    .decode = x86_decode,
    .is_tail = x86_is_tail,
    .perform = x86_perform,
    .exception = exception,
    .get = get,
    .set = set,
    .settle = settle,
};
