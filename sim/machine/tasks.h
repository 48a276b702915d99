// Keeps the chip, the perf core, the code map and truth in step with Linux's tasks.
#pragma once

#include "sim/linux/linux.h"

struct machine;

struct machine_task {
    struct linux_task_id id;
    uint16_t address_space;
    uint64_t dscr;         // POWER's prefetch control, which is kept but steers nothing
    uint64_t ebbhr, ebbrr; // of event-based branches; the driver keeps BESCR
    struct machine_task *next;
};

struct machine_tasks {
    struct machine_task *all;
    struct machine_task *running; // or NULL
    size_t count;
    int32_t first_pid;
    uint16_t last_address_space;
};

struct linux_hooks machine_task_hooks(struct machine *machine);
void machine_tasks_free(struct machine_tasks *tasks);
