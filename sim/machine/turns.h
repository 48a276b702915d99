// Several CPUs take turns on the host, each with a clock of its own. The turns depend on simulated time
// alone.
#pragma once

#include "sim/arch/cpu.h"

struct machine;

struct turns {
    uint64_t end; // the cycle at which the running CPU must stop, or NEVER
    uint64_t coherence_misses, last_contention;
};

// Goes on with the running CPU, or changes to the one that is furthest behind.
void turns_choose(struct machine *machine);

// Whether no other CPU that has work is behind the running one.
bool turns_is_earliest(const struct machine *machine);

// Brings the clocks of the idle CPUs up to that of the running one, before it does something to them.
void turns_advance_idle_cpus(struct machine *machine);

// After the run: gives all CPUs the latest one's time, and makes the first the running one.
void turns_finish(struct machine *machine);

// Drops what the core has in flight between two turns, as an inter-processor interrupt does.
void cpu_clear(struct cpu *cpu);
