// POWER's signal frame: the kernel's struct rt_sigframe, which its call-chain walker and libgcc both read.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"

// Offsets from the start of the frame, which is a ucontext.
enum {
    UC_STACK = 16,
    UC_SIGMASK = 40,
    SC_SIGNAL = 200,
    SC_HANDLER = 208,
    SC_OLDMASK = 216,
    SC_REGS = 224,
    SC_GP_REGS = 232,
    SC_FP_REGS = 616,
    SC_V_REGS = 880,
    SC_VECTORS = 896, // the first aligned address in vmx_reserve
    SC_VSCR = SC_VECTORS + 32 * 16,
    SC_VRSAVE = SC_VSCR + 16,
    SC_VSX_HALVES = SC_VRSAVE + 16,
    FRAME_PINFO = 1736,
    FRAME_PUC = 1744,
    FRAME_INFO = 1752,
    FRAME_BYTES = FRAME_INFO + 128 + 512,
    CALLER_FRAME_BYTES = 128,
};

// Indices in gp_regs.
enum {
    PT_NIP = 32,
    PT_MSR = 33,
    PT_CTR = 35,
    PT_LNK = 36,
    PT_XER = 37,
    PT_CCR = 38,
    PT_TRAP = 40,
    PT_DAR = 41,
    PT_DSISR = 42,
    PT_COUNT = 48,
};

// Stands for the way into the kernel of any signal that is not a fault's.
enum {
    INTERRUPT_DECREMENTER = 0x900
};

#define USER_MSR UINT64_C(0x800000000280f032) // SF, VEC, VSX, EE, PR, FP, ME, IR, DR, RI; LE is bit 0

static const struct {
    uint8_t slot;
    uint8_t guest_register;
} special_registers[] = {{PT_NIP, REGISTER_PC},
                         {PT_CTR, REGISTER_CTR},
                         {PT_LNK, REGISTER_LR},
                         {PT_XER, REGISTER_XER},
                         {PT_CCR, REGISTER_CR}};

// The register part of a frame, in host order.
struct saved_registers {
    uint64_t general[PT_COUNT];
    uint64_t floating[33];   // and FPSCR
    uint64_t vectors[33][2]; // and VSCR; in memory order
    uint64_t vsx_halves[32];
    int32_t vrsave;
};

static void capture(struct task *task, struct saved_registers *saved)
{
    struct executor *executor = task->process->space->executor;
    bool little = !task->system->abi->big_endian;
    for (uint32_t i = 0; i < 32; i++) {
        uint64_t halves[2];
        saved->general[i] = executor_get(executor, i);
        executor_get_vsr(executor, i, halves);
        saved->floating[i] = halves[0];
        saved->vsx_halves[i] = halves[1];
        executor_get_vsr(executor, 32 + i, halves);
        saved->vectors[i][little] = halves[0];
        saved->vectors[i][!little] = halves[1];
    }
    for (size_t i = 0; i < LENGTH_OF(special_registers); i++)
        saved->general[special_registers[i].slot] =
            executor_get(executor, special_registers[i].guest_register);
    saved->general[PT_MSR] = USER_MSR | little;
    saved->floating[32] = executor_get(executor, REGISTER_FPSCR);
    saved->vectors[32][!little] = executor_get(executor, REGISTER_VSCR);
    saved->vrsave = (int32_t)executor_get(executor, REGISTER_VRSAVE);
}

static void restore(struct task *task, const struct saved_registers *saved)
{
    struct executor *executor = task->process->space->executor;
    bool little = !task->system->abi->big_endian;
    for (uint32_t i = 0; i < 32; i++) {
        executor_set(executor, i, saved->general[i]);
        executor_set_vsr(executor, i, (uint64_t[]){saved->floating[i], saved->vsx_halves[i]});
        executor_set_vsr(executor, 32 + i,
                         (uint64_t[]){saved->vectors[i][little], saved->vectors[i][!little]});
    }
    for (size_t i = 0; i < LENGTH_OF(special_registers); i++)
        executor_set(executor, special_registers[i].guest_register,
                     saved->general[special_registers[i].slot]);
    executor_set(executor, REGISTER_PC, saved->general[PT_NIP] & ~UINT64_C(3));
    executor_set(executor, REGISTER_FPSCR, saved->floating[32]);
    executor_set(executor, REGISTER_VSCR, (uint32_t)saved->vectors[32][!little]);
    executor_set(executor, REGISTER_VRSAVE, (uint32_t)saved->vrsave);
}

static int32_t write_frame(struct task *task, uint64_t frame, const struct signal_delivery *delivery)
{
    static const uint8_t zeroes[FRAME_INFO];
    struct saved_registers saved = {0};
    capture(task, &saved);
    saved.general[PT_TRAP] = task->trap.vector ? task->trap.vector : INTERRUPT_DECREMENTER;
    saved.general[PT_DAR] = task->trap.address;
    saved.general[PT_DSISR] = task->trap.cause;
    task->trap = (struct trap){0}; // unlike x86, POWER tells only the fault's own handler
    bool failed =
        write_bytes(task, frame, zeroes, sizeof zeroes) || signal_stack_write(task, frame + UC_STACK) ||
        write_word(task, frame + UC_SIGMASK, delivery->blocked) ||
        write_int(task, frame + SC_SIGNAL, delivery->info->number) ||
        write_word(task, frame + SC_HANDLER, delivery->action->handler) ||
        write_word(task, frame + SC_OLDMASK, delivery->blocked) ||
        write_word(task, frame + SC_REGS, frame + SC_GP_REGS) ||
        write_words(task, frame + SC_GP_REGS, saved.general, LENGTH_OF(saved.general)) ||
        write_words(task, frame + SC_FP_REGS, saved.floating, LENGTH_OF(saved.floating)) ||
        write_word(task, frame + SC_V_REGS, frame + SC_VECTORS) ||
        write_words(task, frame + SC_VECTORS, (uint64_t *)saved.vectors, 2 * LENGTH_OF(saved.vectors)) ||
        write_int(task, frame + SC_VRSAVE, saved.vrsave) ||
        write_words(task, frame + SC_VSX_HALVES, saved.vsx_halves, LENGTH_OF(saved.vsx_halves)) ||
        write_word(task, frame + FRAME_PINFO, frame + FRAME_INFO) ||
        write_word(task, frame + FRAME_PUC, frame) ||
        write_siginfo(task, frame + FRAME_INFO, delivery->info) ||
        write_word(task, frame - CALLER_FRAME_BYTES, saved.general[POWER_SP]);
    return failed ? -EFAULT : 0;
}

int32_t power_push_frame(struct task *task, struct signal_delivery *delivery)
{
    struct executor *executor = task->process->space->executor;
    uint64_t frame = (delivery->stack - FRAME_BYTES) & ~UINT64_C(15);
    if (write_frame(task, frame, delivery) < 0 || abi_enter_function(task, delivery->action->handler, 0) < 0)
        return -EFAULT;
    delivery->return_address = LINUX_SIGNAL_TRAMPOLINE;
    executor_set(executor, REGISTER_LR, delivery->return_address);
    executor_set(executor, REGISTER_FPSCR, 0);
    executor_set(executor, POWER_SP, frame - CALLER_FRAME_BYTES);
    executor_set(executor, POWER_ARGUMENT, (uint64_t)delivery->info->number);
    if (delivery->action->flags & SA_SIGINFO) {
        executor_set(executor, POWER_ARGUMENT + 1, frame + FRAME_INFO);
        executor_set(executor, POWER_ARGUMENT + 2, frame);
        executor_set(executor, POWER_ARGUMENT + 3, frame);
    } else {
        executor_set(executor, POWER_ARGUMENT + 1, frame + SC_SIGNAL - 4 * sizeof(uint64_t));
    }
    return 0;
}

int32_t power_pop_frame(struct task *task, uint64_t *blocked)
{
    uint64_t frame = executor_get(task->process->space->executor, POWER_SP);
    struct saved_registers saved;
    if (read_words(task, frame + UC_SIGMASK, blocked, 1) ||
        read_words(task, frame + SC_GP_REGS, saved.general, LENGTH_OF(saved.general)) ||
        read_words(task, frame + SC_FP_REGS, saved.floating, LENGTH_OF(saved.floating)) ||
        read_words(task, frame + SC_VECTORS, (uint64_t *)saved.vectors, 2 * LENGTH_OF(saved.vectors)) ||
        read_int(task, frame + SC_VRSAVE, &saved.vrsave) ||
        read_words(task, frame + SC_VSX_HALVES, saved.vsx_halves, LENGTH_OF(saved.vsx_halves)))
        return -EFAULT;
    restore(task, &saved);
    return 0;
}
