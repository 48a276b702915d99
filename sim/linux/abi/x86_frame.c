// x86-64's signal frame: a return address, a ucontext and a siginfo, below the fxsave area.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"

#include <sys/ucontext.h>

// Offsets from the ucontext.
enum {
    UC_STACK = 16,
    UC_REGISTERS = 40,
    UC_FLOAT_POINTER = 224,
    UC_SIGMASK = 296,
    UC_BYTES = 304,
    INFO_BYTES = 128,
};

enum {
    FLOAT_ALIGNMENT = 64,
    INITIAL_CONTROL_WORD = 0x37f,
    INITIAL_MXCSR = 0x1f80,
    USER_CODE_SEGMENT = 0x33,
    DIRECTION_FLAG = 1 << 10,
    USER_FLAGS = 0xcd5, // CF, PF, AF, ZF, SF, DF, OF
};

// In the order of REG_R8 to REG_RIP.
static const uint8_t saved_registers[] = {8,       9,       10,      11,      12,         13,
                                          14,      15,      X86_RDI, X86_RSI, X86_RBP,    X86_RBX,
                                          X86_RDX, X86_RAX, X86_RCX, X86_RSP, REGISTER_PC};

static int32_t write_context(struct task *task, uint64_t context, uint64_t floats,
                             const struct signal_delivery *delivery)
{
    static const uint8_t zeroes[UC_BYTES];
    struct executor *executor = task->process->space->executor;
    uint64_t registers[NGREG] = {[REG_CSGSFS] = USER_CODE_SEGMENT};
    uint8_t area[sizeof(struct _libc_fpstate)] = {0};
    for (size_t i = 0; i < LENGTH_OF(saved_registers); i++)
        registers[i] = executor_get(executor, saved_registers[i]);
    registers[REG_EFL] = executor_get(executor, REGISTER_RFLAGS);
    registers[REG_OLDMASK] = delivery->blocked;
    registers[REG_CR2] = task->trap.address;
    registers[REG_TRAPNO] = task->trap.vector;
    registers[REG_ERR] = task->trap.cause;
    executor_get_fxsave(executor, area);
    bool failed = write_bytes(task, floats, area, sizeof area) ||
                  write_bytes(task, context, zeroes, sizeof zeroes) ||
                  signal_stack_write(task, context + UC_STACK) ||
                  write_words(task, context + UC_REGISTERS, registers, NGREG) ||
                  write_word(task, context + UC_FLOAT_POINTER, floats) ||
                  write_word(task, context + UC_SIGMASK, delivery->blocked) ||
                  write_siginfo(task, context + UC_BYTES, delivery->info);
    return failed ? -EFAULT : 0;
}

int32_t x86_push_frame(struct task *task, struct signal_delivery *delivery)
{
    static const struct _libc_fpstate initial = {.cwd = INITIAL_CONTROL_WORD, .mxcsr = INITIAL_MXCSR};
    struct executor *executor = task->process->space->executor;
    uint64_t floats = (delivery->stack - sizeof initial) / FLOAT_ALIGNMENT * FLOAT_ALIGNMENT;
    uint64_t context = (floats - UC_BYTES - INFO_BYTES) & ~UINT64_C(15);
    delivery->return_address = delivery->action->restorer;
    if (write_context(task, context, floats, delivery) < 0 ||
        write_word(task, context - sizeof(uint64_t), delivery->return_address) < 0)
        return -EFAULT;
    executor_set_fxsave(executor, (const uint8_t *)&initial);
    executor_set(executor, REGISTER_RFLAGS,
                 executor_get(executor, REGISTER_RFLAGS) & ~(uint64_t)DIRECTION_FLAG);
    executor_set(executor, X86_RSP, context - sizeof(uint64_t));
    executor_set(executor, X86_RDI, (uint64_t)delivery->info->number);
    executor_set(executor, X86_RSI, context + UC_BYTES);
    executor_set(executor, X86_RDX, context);
    executor_set(executor, X86_RAX, 0);
    return abi_enter_function(task, delivery->action->handler, 0);
}

int32_t x86_pop_frame(struct task *task, uint64_t *blocked)
{
    struct executor *executor = task->process->space->executor;
    uint64_t context = executor_get(executor, X86_RSP);
    uint64_t registers[NGREG];
    uint64_t floats;
    uint8_t area[sizeof(struct _libc_fpstate)];
    if (read_words(task, context + UC_REGISTERS, registers, NGREG) ||
        read_words(task, context + UC_FLOAT_POINTER, &floats, 1) ||
        read_words(task, context + UC_SIGMASK, blocked, 1) ||
        (floats && read_bytes(task, floats, area, sizeof area)))
        return -EFAULT;
    for (size_t i = 0; i < LENGTH_OF(saved_registers); i++)
        executor_set(executor, saved_registers[i], registers[i]);
    uint64_t kept = executor_get(executor, REGISTER_RFLAGS) & ~(uint64_t)USER_FLAGS;
    executor_set(executor, REGISTER_RFLAGS, kept | (registers[REG_EFL] & USER_FLAGS));
    if (floats)
        executor_set_fxsave(executor, area);
    return 0;
}
