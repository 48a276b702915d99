// The way into the kernel and out again: system calls, faults, the timer and the PMU's interrupt.
// Every function here needs an empty core.
#pragma once

#include "sim/arch/arch.h"

// Leaves the CPU idle. kernel_leave() then enters the first task.
void kernel_boot(struct cpu *cpu);

// For an idle CPU. The first gives the cycle at which it has something to do, or NEVER. The second lets time
// pass until `cycle`, and the third until it has something to do, which it then starts on.
uint64_t kernel_wake_cycle(const struct cpu *cpu);
void kernel_nap(struct cpu *cpu, uint64_t cycle);
void kernel_wake(struct cpu *cpu);

// Another CPU has killed the task that this one was running.
void kernel_replace_task(struct cpu *cpu);

// Whether other CPUs could tell when the batch's system instruction takes effect.
bool kernel_effect_is_visible(const struct cpu *cpu, const struct batch *batch);

// The executor that runs next.
struct executor *kernel_executor(const struct cpu *cpu);

// The cycle at which the timer next wants the core, or NEVER.
uint64_t kernel_deadline(const struct cpu *cpu);

// Tells the chip what may interrupt it. Call after anything that could change that.
void kernel_arm_interrupts(struct cpu *cpu);

// Takes the interrupt that is waiting, if there is one and it is enabled.
void kernel_take_interrupt(struct cpu *cpu);

// Gives the system instruction at the end of the batch its effect.
void kernel_perform(struct cpu *cpu, const struct batch *batch);

void kernel_fault(struct cpu *cpu, int32_t signal, int32_t code, uint64_t address, bool store);
void kernel_page_fault(struct cpu *cpu, uint64_t address);

// ---- For the driver's callbacks

// A sample has been written, which takes time.
void kernel_wrote_sample(struct cpu *cpu, bool unit_is_stopped);
// The driver spins, as it does to let an NMI arrive.
void kernel_delay(struct cpu *cpu, uint64_t cycles);

// ---- For an architecture's guest kernel

// The part of an exception's work that runs natively.
void kernel_call_out(struct cpu *cpu, enum exception exception);
// Picks the task to return to, ahead of kernel_leave().
void kernel_schedule(struct cpu *cpu);
void kernel_call_hypervisor(struct cpu *cpu, uint64_t from, uint64_t to);
// `from` is the address of the instruction that returns, or 0 if no kernel code ran.
void kernel_leave(struct cpu *cpu, uint64_t from);
