// Accounts for the CPU time and memory that tasks use.
#pragma once

#include "sim/linux/system.h"

#define TICK_NS (SECOND_NS / CLOCK_TICKS)

// Brings the CPU times of the current task and its process up to date.
void account_cpu_time(struct linux_system *system);

// The task is giving up the CPU.
void account_switch(struct task *task);

// The process is about to leave its address space.
void account_memory(struct process *process);

struct usage process_usage(const struct process *process);
void usage_add(struct usage *sum, struct usage more);
int32_t write_rusage(struct task *task, uint64_t address, struct usage usage);

static inline uint64_t user_ns(struct usage usage)
{
    return usage.cpu_ns - usage.system_ns;
}
