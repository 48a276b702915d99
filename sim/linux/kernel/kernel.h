// The way into the kernel and out again: system calls, faults, the timer and the PMU's interrupt.
// Every function here needs an empty core.
#pragma once

#include "sim/driver/module.h"
#include "sim/linux/kernel/image.h"

struct machine;

// A system call or page fault can be interrupted once, and a system call can call the hypervisor.
enum {
    MAX_KERNEL_NESTING = 2
};

struct kernel {
    struct kernel_image image;
    enum privilege privilege;
    bool interrupts_on;

    // What SRR0 and SRR1 would hold.
    struct kernel_return {
        uint64_t pc;
        enum privilege privilege;
        bool interrupts_on;
    } returns[MAX_KERNEL_NESTING];
    uint32_t depth;

    struct driver_registers interrupted; // by the PMU or the timer
    bool replay_interrupt;               // the driver wants its handler run again
    bool preempt;
    bool used_event_branches; // until then every BESCR is 0
    uint64_t next_tick, slice_end;
    uint64_t pmu_interrupts;
};

// Picks the first task and enters it.
void kernel_start(struct machine *machine);

// The executor that runs next.
struct executor *kernel_executor(const struct machine *machine);

// The cycle at which the timer next wants the core, or NEVER.
uint64_t kernel_deadline(const struct machine *machine);

// Tells the chip what may interrupt it. Call after anything that could change that.
void kernel_arm_interrupts(struct machine *machine);

// Takes the interrupt that is waiting, if there is one and it is enabled.
void kernel_take_interrupt(struct machine *machine);

// Gives the system instruction at the end of the batch its effect.
void kernel_perform(struct machine *machine, const struct batch *batch);

void kernel_fault(struct machine *machine, int32_t signal, int32_t code, uint64_t address, bool store);
void kernel_page_fault(struct machine *machine, uint64_t address);
