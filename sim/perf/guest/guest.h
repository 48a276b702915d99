// perf_event_open for the simulated program, served by the same perf core and driver as pmusim's own events.
#pragma once

#include "sim/linux/linux.h"

struct guest_perf;
struct machine;

// Call once the program is loaded.
struct guest_perf *guest_perf_start(struct machine *machine);

// Call after Linux has stopped, and so has closed every event. Accepts NULL.
void guest_perf_stop(struct guest_perf *guest);

// Whom an EXIT record names: the parent of the task's process, by its pid in both places.
struct linux_task_id guest_parent_at_exit(const struct machine *machine, struct linux_task_id task);
