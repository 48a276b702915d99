// perf_event_open for the simulated program, served by the same perf core and driver as pmusim's own events.
#pragma once

#include "sim/perf/core.h"

struct guest_perf;

// What a program's events need of the machine.
struct guest_perf_host {
    struct linux_system *system;
    struct perf_core *core; // the first CPU's
    struct branch_stage stage;
    struct driver_range kernel_text;
    void *context;
    bool (*is_running)(void *context); // false once the run has been stopped
    // This may warn the user.
    void (*opened)(void *context, const struct perf_event *event);
};

// Call once the program is loaded. `hooks` receives what must be told of tasks and mappings from then on.
struct guest_perf *guest_perf_start(const struct guest_perf_host *host, struct linux_hooks *hooks);

// The CPU that runs from now on.
void guest_perf_set_cpu(struct guest_perf *guest, struct perf_core *core);

// Call after Linux has stopped, and so has closed every event. Accepts NULL.
void guest_perf_stop(struct guest_perf *guest);

// The `misc` of the SWITCH record with which the task leaves its CPU.
uint16_t guest_switch_out_misc(const struct linux_system *system, struct linux_task_id id);

// Whom an EXIT record names: the parent of the task's process, by its pid in both places.
struct linux_task_id guest_parent_at_exit(const struct linux_system *system, struct linux_task_id task);
