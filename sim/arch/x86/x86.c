// x86-64's exceptions and system instructions, and the registers that a sample sees.
#include "isa/x86/flags.h"
#include "sim/arch/arch.h"
#include "sim/error.h"

#include <inttypes.h>
#include <signal.h>

// No code is there, but perf warns of restricted maps unless the kernel is where it would be.
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define KERNEL_TEXT_SIZE 0x1000

enum {
    RAX = 0,
    RCX = 1,
    RDX = 2,
    RSP = 4,
    R11 = 11,
    GPRS = 16,
};

static const struct register_set *sampled_registers(const struct chip_config *chip)
{
    static const char *const names[] = {"ax",    "bx",  "cx",  "dx",  "si",  "di",  "bp", "sp", "ip",
                                        "flags", "cs",  "ss",  "ds",  "es",  "fs",  "gs", "r8", "r9",
                                        "r10",   "r11", "r12", "r13", "r14", "r15", NULL};
    static const struct register_set set = {names,
                                            0xff0fff,
                                            "ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss and r8 to r15",
                                            .user_mask = 0xff0fff,
                                            .ip = 8,
                                            .stack_pointer = 7};
    (void)chip;
    return &set;
}

static char *cpu_id(const struct chip_config *chip)
{
    return format_text("AuthenticAMD,%" PRIu64 ",%" PRIu64 ",%" PRIu64, chip->cpu.family, chip->cpu.model,
                       chip->cpu.stepping);
}

static void read_registers(const struct cpu *cpu, struct executor *executor,
                           struct driver_registers *registers)
{
    (void)cpu;
    for (uint32_t gpr = 0; gpr < GPRS; gpr++)
        registers->gpr[gpr] = executor_get(executor, gpr);
    registers->status = executor_get(executor, REGISTER_RFLAGS);
}

// syscall leaves the way back in two registers, and Linux returns with them as they are.
static void begin_system_call(struct cpu *cpu, struct executor *task, const struct batch *batch)
{
    (void)cpu;
    (void)batch;
    executor_set(task, RCX, executor_get(task, REGISTER_PC));
    executor_set(task, R11, executor_get(task, REGISTER_RFLAGS));
}

// int3 is a trap, not a fault: its handler returns to the next instruction.
static void begin_fault(struct executor *task, int32_t signal)
{
    if (signal == SIGTRAP)
        executor_set(task, REGISTER_PC, executor_get(task, REGISTER_PC) + 1);
}

static void read_time_stamp(const struct cpu *cpu, struct executor *task)
{
    executor_set(task, RAX, (uint32_t)chip_cycle(cpu->chip));
    executor_set(task, RDX, chip_cycle(cpu->chip) >> 32);
}

// There is always a number to be had, which x86 says by setting the carry flag alone.
static void read_random(const struct cpu *cpu, struct executor *task, uint32_t gpr, uint32_t size)
{
    uint64_t kept = size == sizeof(uint16_t) ? executor_get(task, gpr) & ~(uint64_t)UINT16_MAX : 0;
    executor_set(task, gpr, kept | linux_random(cpu->host->system) >> (64 - 8 * size));
    executor_set(task, REGISTER_RFLAGS,
                 (executor_get(task, REGISTER_RFLAGS) & ~(uint64_t)ARITHMETIC_FLAGS) | FLAG_CARRY);
}

static bool perform_in_program(struct cpu *cpu, struct executor *task, const struct batch *batch)
{
    switch (batch->system.operation) {
    case SYSTEM_READ_RANDOM:
        read_random(cpu, task, batch->system.gpr, batch->system.number);
        return true;
    case SYSTEM_READ_TSCP:
        executor_set(task, RCX, cpu->number);
        read_time_stamp(cpu, task);
        return true;
    case SYSTEM_READ_TSC:
        read_time_stamp(cpu, task);
        return true;
    default:
        return false;
    }
}

const struct arch_ops x86_arch = {
    .name = "x86-64",
    .article = "an",
    .default_cpu = "zen3",
    .default_isa = ISA_X86_64,
    .stack_pointer = RSP,
    .kernel_text = {KERNEL_TEXT, KERNEL_TEXT + KERNEL_TEXT_SIZE},
    .cpu_id = cpu_id,
    .sampled_registers = sampled_registers,
    .read_registers = read_registers,
    .begin_system_call = begin_system_call,
    .begin_fault = begin_fault,
    .perform_in_program = perform_in_program,
};
