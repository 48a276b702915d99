// x86-64 under Unicorn: start-up, registers and exceptions.
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    FLAGS_ALWAYS_SET = 0x202,
    FLAG_DIRECTION = 1 << 10,
    FLAG_ALIGNMENT_CHECK = 1 << 18,
    FLAG_IDENTIFICATION = 1 << 21,
    USER_FLAGS = ARITHMETIC_FLAGS | FLAG_DIRECTION | FLAG_ALIGNMENT_CHECK | FLAG_IDENTIFICATION,
    CR4_SSE = 0x600,
    MODE_USER = 3,
    MODE_SSE = 1 << 22,
    INITIAL_X87_CONTROL = 0x37f,
    INITIAL_MXCSR = 0x1f80,
    MXCSR_MASK = 0xffff,
    X87_TOP_SHIFT = 11,
    LAST_EXCEPTION_IN_REGISTERS = 0x1558,
    EXCEPTION_DIVIDE = 0,
    EXCEPTION_PROTECTION = 13,
    EXCEPTION_X87 = 16,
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

uint64_t helper_read_eflags_x86_64(struct x86_cpu *cpu);
void helper_fldcw_x86_64(struct x86_cpu *cpu, uint32_t value);
void helper_ldmxcsr_x86_64(struct x86_cpu *cpu, uint32_t value);

// Unicorn takes the flags from `rflags` each time that it starts.
static void settle(struct executor *executor, uint32_t pending_flags)
{
    struct x86_cpu *cpu = x86_cpu(executor);
    if (pending_flags)
        cpu->flags_operation = pending_flags;
    cpu->rflags = helper_read_eflags_x86_64(cpu);
}

static void exception(struct executor *executor, uint32_t number, const struct record *record)
{
    // Unicorn 2.0.1 would take the next one for a double fault.
    *(int32_t *)((uint8_t *)executor->cpu + LAST_EXCEPTION_IN_REGISTERS) = -1;
    if (number == EXCEPTION_DIVIDE)
        raise_signal(executor, SIGFPE, FPE_INTDIV, record->address);
    if (number == EXCEPTION_X87)
        raise_signal(executor, SIGFPE, FPE_FLTINV, record->address);
    if (number == EXCEPTION_PROTECTION)
        raise_signal(executor, SIGSEGV, SI_KERNEL, 0);
    x86_refuse(executor, record->address);
}

static uint64_t *find_register(struct x86_cpu *cpu, uint32_t guest_register)
{
    switch (guest_register) {
    case REGISTER_RFLAGS:
        return &cpu->rflags;
    case REGISTER_FS_BASE:
        return &cpu->segments[SEGMENT_FS].base;
    case REGISTER_GS_BASE:
        return &cpu->segments[SEGMENT_GS].base;
    default:
        return guest_register < 16 ? &cpu->gpr[guest_register] : NULL;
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
    const struct x86_cpu *cpu = x86_cpu(executor);
    struct fxsave_area saved = {
        .control = cpu->x87_control,
        .status = (cpu->x87_status & ~(7 << X87_TOP_SHIFT)) | cpu->x87_top << X87_TOP_SHIFT,
        .mxcsr = cpu->mxcsr,
        .mxcsr_mask = MXCSR_MASK,
    };
    for (uint32_t index = 0; index < 8; index++) {
        saved.in_use |= !cpu->x87_empty[index] << index;
        memcpy(saved.x87[index], cpu->x87[(cpu->x87_top + index) % 8], x87_size);
    }
    for (uint32_t index = 0; index < 16; index++)
        memcpy(saved.xmm[index], cpu->xmm[index], sizeof(saved.xmm[index]));
    memcpy(area, &saved, sizeof(saved));
}

static void load_fxsave(struct x86_cpu *cpu, const struct fxsave_area *saved)
{
    helper_fldcw_x86_64(cpu, saved->control);
    helper_ldmxcsr_x86_64(cpu, saved->mxcsr & MXCSR_MASK);
    cpu->x87_status = saved->status & ~(7 << X87_TOP_SHIFT);
    cpu->x87_top = (saved->status >> X87_TOP_SHIFT) % 8;
    for (uint32_t index = 0; index < 8; index++) {
        cpu->x87_empty[index] = !(saved->in_use >> index & 1);
        memcpy(cpu->x87[(cpu->x87_top + index) % 8], saved->x87[index], sizeof(saved->x87[index]));
    }
    for (uint32_t index = 0; index < 16; index++)
        memcpy(cpu->xmm[index], saved->xmm[index], sizeof(saved->xmm[index]));
}

void executor_set_fxsave(struct executor *executor, const uint8_t area[512])
{
    struct fxsave_area saved;
    memcpy(&saved, area, sizeof(saved));
    load_fxsave(x86_cpu(executor), &saved);
}

static bool passes_self_check(struct executor *executor)
{
    const uint64_t pattern[2] = {1, 2};
    const struct x86_cpu *cpu = x86_cpu(executor);
    uc_reg_write(executor->unicorn, UC_X86_REG_XMM15, pattern);
    uc_reg_write(executor->unicorn, UC_X86_REG_GS_BASE, pattern);
    return cpu->xmm[15][1] == pattern[1] && cpu->segments[SEGMENT_GS].base == pattern[0];
}

static int32_t start(struct executor *executor)
{
    struct x86_cpu *cpu = x86_cpu(executor);
    if (!passes_self_check(executor))
        return -ELIBBAD;
    // Without this, fxsave leaves out the XMM registers, and lazy binding corrupts floating-point arguments.
    uint64_t cr4 = 0;
    uc_reg_read(executor->unicorn, UC_X86_REG_CR4, &cr4);
    cr4 |= CR4_SSE;
    uc_reg_write(executor->unicorn, UC_X86_REG_CR4, &cr4);
    cpu->mode |= MODE_USER | MODE_SSE;
    set(executor, REGISTER_RFLAGS, 0);
    set(executor, REGISTER_GS_BASE, 0);
    memset(cpu->gpr, 0, sizeof(cpu->gpr));
    load_fxsave(cpu, &(struct fxsave_area){.control = INITIAL_X87_CONTROL, .mxcsr = INITIAL_MXCSR});
    return x86_decoder_open(executor);
}

#define SPAN(first, end)                                                                                     \
    {                                                                                                        \
        offsetof(struct x86_cpu, first), offsetof(struct x86_cpu, end) - offsetof(struct x86_cpu, first)     \
    }

const struct architecture x86_architecture = {
    .unicorn_architecture = UC_ARCH_X86,
    .unicorn_mode = UC_MODE_64,
    .instruction_size = sizeof(struct x86_instruction),
    .translator = TRANSLATOR(x86_64),
    .state =
        {
            SPAN(gpr, unused_mode),
            SPAN(segments[SEGMENT_FS], unused_system),
            SPAN(x87_top, xmm[15][2]),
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
