// One simulated computer: a chip, Linux with its PMU driver, and truth looking on.
#pragma once

#include "sim/linux/kernel/kernel.h"
#include "sim/machine/driver_link.h"
#include "sim/machine/region.h"
#include "sim/machine/tasks.h"
#include "sim/perf/core.h"
#include "sim/recipe.h"
#include "sim/truth/truth.h"

#include <signal.h>

enum machine_state {
    MACHINE_RUNNING,
    MACHINE_FINISHED, // the program ended
    MACHINE_STOPPED,  // at a limit, or on request
    MACHINE_FAILED,   // see failure()
};

// Any function may be NULL.
struct machine_listener {
    void *context;
    void (*measuring)(void *context, bool measuring); // the region of interest begins or ends
    void (*interrupt_handled)(void *context);
};

// Is told of tasks and mappings after the machine has taken note. now_ns is not used.
struct task_watcher {
    struct linux_hooks hooks;
    struct task_watcher *next;
};

struct machine {
    const struct recipe *recipe;
    const struct config *config;
    enum isa isa;
    enum machine_state state;
    struct machine_listener listener;
    struct task_watcher *watchers;
    void (*progress)(const struct machine *machine); // called now and then, if not NULL

    struct chip *chip;
    struct driver *driver;
    struct driver_link link;
    struct perf_core perf;
    struct guest_perf *guest_perf;     // the program's own events; NULL until the run
    struct branch_filter guest_filter; // for those; `keeps` may be NULL
    struct linux_system *system;       // NULL until the run
    struct kernel kernel;
    struct machine_tasks tasks;
    struct code_map *code;
    struct region region;
    struct truth truth;

    uint64_t instructions; // the program's own, in every phase
    uint64_t instructions_at_interrupt, interrupt_spacing;
};

// Set from a signal handler, this stops any run cleanly.
extern volatile sig_atomic_t machine_stop_requested;

// Builds the machine and boots the driver. The machine must be zeroed, and closed even after a failure.
int32_t machine_open(struct machine *machine, const struct recipe *recipe, const struct config *config,
                     enum isa isa, FILE *driver_trace);
void machine_close(struct machine *machine);

void machine_watch_tasks(struct machine *machine, struct task_watcher *watcher);

// Loads the program and runs it until it ends or is stopped.
int32_t machine_run(struct machine *machine);

uint64_t machine_now_ns(const struct machine *machine);
uint64_t machine_cycle_at(const struct machine *machine, uint64_t ns); // NEVER for UINT64_MAX

// A fast-forward keeps only that one.
static inline const struct record *machine_last_record(const struct machine *machine,
                                                       const struct batch *batch)
{
    return &batch->records[machine->region.phase == PHASE_SKIPPING ? 0 : batch->count - 1];
}
