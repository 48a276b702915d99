// x86-64's signal frame: a return address, a ucontext and a siginfo, below the xsave area.
#include "isa/x86/fpu.h"
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"

#include <signal.h>
#include <string.h>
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
    FLOAT_BYTES = X86_XSAVE_SIZE + sizeof(uint32_t), // with the second magic number
    FXSAVE_BYTES = offsetof(struct xsave_area, present),
    UC_FLAGS = 7,          // UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS
    CLEARED_FLAGS = 0x500, // TF and DF, for a handler
    USER_FLAGS = 0x40dd5,  // CF, PF, AF, ZF, SF, TF, DF, OF, AC
};

#define USER_SEGMENTS UINT64_C(0x002b000000000033) // ss and cs

// In the order of REG_R8 to REG_RIP.
static const uint8_t saved_registers[] = {8,       9,       10,      11,      12,         13,
                                          14,      15,      X86_RDI, X86_RSI, X86_RBP,    X86_RBX,
                                          X86_RDX, X86_RAX, X86_RCX, X86_RSP, REGISTER_PC};

static int32_t write_floats(struct task *task, uint64_t address)
{
    const struct _fpx_sw_bytes description = {.magic1 = FP_XSTATE_MAGIC1,
                                              .extended_size = FLOAT_BYTES,
                                              .xstate_bv = ALL_COMPONENTS,
                                              .xstate_size = X86_XSAVE_SIZE};
    struct xsave_area area;
    executor_get_xsave(task->process->space->executor, (uint8_t *)&area);
    memcpy(area.for_software, &description, sizeof description);
    // So that a handler that knows only fxsave's part can change it.
    area.present |= COMPONENT_X87 | COMPONENT_SSE;
    return write_bytes(task, address, &area, sizeof area) ||
                   write_int(task, address + sizeof area, FP_XSTATE_MAGIC2)
               ? -EFAULT
               : 0;
}

// Without both magic numbers only fxsave's part counts. Without an address, the state is the initial one.
static int32_t read_floats(struct task *task, uint64_t address)
{
    struct xsave_area area = {.present = COMPONENT_X87 | COMPONENT_SSE};
    struct _fpx_sw_bytes description;
    uint32_t magic = 0;
    if (address && read_bytes(task, address, &area, FXSAVE_BYTES))
        return -EFAULT;
    memcpy(&description, area.for_software, sizeof description);
    if (description.magic1 == FP_XSTATE_MAGIC1 && description.xstate_size == X86_XSAVE_SIZE &&
        read_bytes(task, address + sizeof area, &magic, sizeof magic))
        return -EFAULT;
    if (magic == FP_XSTATE_MAGIC2) {
        if (read_bytes(task, address, &area, sizeof area))
            return -EFAULT;
        area.present &= description.xstate_bv | ~(uint64_t)ALL_COMPONENTS;
    }
    return executor_set_xsave(task->process->space->executor, address ? (const uint8_t *)&area : NULL)
               ? 0
               : -EFAULT;
}

// The two floating-point units raise the same signal. It was the x87 unless MXCSR shows a cause.
static uint64_t trap_number(const struct task *task)
{
    enum {
        X86_TRAP_MF = 16,
        X86_TRAP_XF = 19
    };
    struct xsave_area area;
    if (task->trap.vector != X86_TRAP_XF)
        return task->trap.vector;
    executor_get_xsave(task->process->space->executor, (uint8_t *)&area);
    return area.mxcsr & ~area.mxcsr >> MXCSR_MASKS_SHIFT & FLOAT_EXCEPTIONS ? X86_TRAP_XF : X86_TRAP_MF;
}

static int32_t write_context(struct task *task, uint64_t context, uint64_t floats,
                             const struct signal_delivery *delivery)
{
    static const uint8_t zeroes[UC_BYTES];
    struct executor *executor = task->process->space->executor;
    uint64_t registers[NGREG] = {[REG_CSGSFS] = USER_SEGMENTS};
    for (size_t i = 0; i < LENGTH_OF(saved_registers); i++)
        registers[i] = executor_get(executor, saved_registers[i]);
    registers[REG_EFL] = executor_get(executor, REGISTER_RFLAGS);
    registers[REG_OLDMASK] = delivery->blocked;
    registers[REG_CR2] = task->trap.address;
    registers[REG_TRAPNO] = trap_number(task);
    registers[REG_ERR] = task->trap.cause;
    bool failed = write_floats(task, floats) || write_bytes(task, context, zeroes, sizeof zeroes) ||
                  write_word(task, context, UC_FLAGS) || signal_stack_write(task, context + UC_STACK) ||
                  write_words(task, context + UC_REGISTERS, registers, NGREG) ||
                  write_word(task, context + UC_FLOAT_POINTER, floats) ||
                  write_word(task, context + UC_SIGMASK, delivery->blocked) ||
                  write_siginfo(task, context + UC_BYTES, delivery->info);
    return failed ? -EFAULT : 0;
}

int32_t x86_push_frame(struct task *task, struct signal_delivery *delivery)
{
    struct executor *executor = task->process->space->executor;
    uint64_t floats = (delivery->stack - FLOAT_BYTES) / FLOAT_ALIGNMENT * FLOAT_ALIGNMENT;
    uint64_t context = (floats - UC_BYTES - INFO_BYTES) & ~UINT64_C(15);
    delivery->return_address = delivery->action->restorer;
    if (write_context(task, context, floats, delivery) < 0 ||
        write_word(task, context - sizeof(uint64_t), delivery->return_address) < 0)
        return -EFAULT;
    executor_set_xsave(executor, NULL);
    executor_set(executor, REGISTER_RFLAGS,
                 executor_get(executor, REGISTER_RFLAGS) & ~(uint64_t)CLEARED_FLAGS);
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
    if (read_words(task, context + UC_REGISTERS, registers, NGREG) ||
        read_words(task, context + UC_FLOAT_POINTER, &floats, 1) ||
        read_words(task, context + UC_SIGMASK, blocked, 1) || read_floats(task, floats))
        return -EFAULT;
    for (size_t i = 0; i < LENGTH_OF(saved_registers); i++)
        executor_set(executor, saved_registers[i], registers[i]);
    uint64_t kept = executor_get(executor, REGISTER_RFLAGS) & ~(uint64_t)USER_FLAGS;
    executor_set(executor, REGISTER_RFLAGS, kept | (registers[REG_EFL] & USER_FLAGS));
    return 0;
}
