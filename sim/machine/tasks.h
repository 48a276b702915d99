// Keeps the chip, the perf core, the code map and truth in step with Linux's tasks.
#pragma once

#include "sim/arch/cpu.h"

struct machine;

struct machine_tasks {
    struct cpu_task *all;
    int32_t first_pid;
    uint16_t last_address_space;
};

struct linux_hooks machine_task_hooks(struct machine *machine);
void machine_tasks_free(struct machine_tasks *tasks);
