// What differs between the architectures, apart from their instructions and their PMUs.
#pragma once

#include "sim/arch/cpu.h"

enum exception {
    EXCEPTION_SYSTEM_CALL,
    EXCEPTION_FAULT, // one that raises a signal
    EXCEPTION_PAGE_FAULT,
    EXCEPTION_TIMER,
    EXCEPTION_PMU,
    EXCEPTION_COUNT
};

// A way for the PMU to interrupt the program itself, and not the kernel.
struct user_interrupt_ops {
    bool (*takes_alerts)(const struct cpu *cpu);
    // Whether an alert would now cause one; and whether one that has already been noted does.
    bool (*armed)(struct cpu *cpu);
    bool (*due)(struct cpu *cpu);
    void (*take)(struct cpu *cpu, struct executor *executor); // if one is due
};

// Those that a sample can hold.
struct register_set {
    const char *const *names; // in the order of Linux's PERF_REG_* numbers; ends with NULL
    uint64_t mask;
    const char *summary;
    uint64_t user_mask;         // those that belong to a task
    uint32_t ip, stack_pointer; // their numbers
};

struct arch_ops {
    const char *name, *article; // "an x86-64" program
    const char *default_cpu;
    enum isa default_isa;
    uint32_t stack_pointer; // as executor_get() numbers it
    struct driver_range kernel_text, kernel_stack;
    uint64_t vectors[EXCEPTION_COUNT]; // offsets in the text
    // Only its own handler holds the interrupt off, and the counters do not freeze for that handler.
    bool pmu_raises_nmi;
    // The guest kernel has no instruction that masks interrupts. They are on from a system call's entry until
    // kernel_schedule().
    bool system_call_enables_interrupts;
    // Or NULL
    const struct user_interrupt_ops *user_interrupts;

    // perf.data's HEADER_CPUID. The caller frees it.
    char *(*cpu_id)(const struct chip_config *chip);
    const struct register_set *(*sampled_registers)(const struct chip_config *chip);
    // Fills in what the architecture has, after `ip` and `privilege`.
    void (*read_registers)(const struct cpu *cpu, struct executor *executor,
                           struct driver_registers *registers);
    // Called before the CPU leaves the program for a system call, and for a fault.
    void (*begin_system_call)(struct cpu *cpu, struct executor *task, const struct batch *batch);
    void (*begin_fault)(struct executor *task, int32_t signal);
    // Gives a program's system instruction its effect. False if a program may not execute it.
    bool (*perform_in_program)(struct cpu *cpu, struct executor *task, const struct batch *batch);

    // The guest kernel
    int32_t (*load_kernel)(struct kernel_image *image, const struct config *config);
    void (*warm_caches)(struct cpu *cpu);
    void (*perform_in_kernel)(struct cpu *cpu, const struct batch *batch, uint64_t address);
    // The bytes that one page fault supplies, or 0 if there are no page faults. May be NULL.
    uint64_t (*fault_size)(const struct config *config);
};

const struct arch_ops *arch_of(enum cpu_architecture architecture);

static inline enum cpu_architecture architecture_of_isa(enum isa isa)
{
    return isa == ISA_X86_64 ? ARCH_X86 : ARCH_POWER;
}

// Maps `room` bytes at `address`, with the code that the image has there. Returns 0 or a negative errno.
int32_t kernel_image_load_text(const struct kernel_image *image, uint64_t address, uint64_t room);
void kernel_image_free(struct kernel_image *image);
