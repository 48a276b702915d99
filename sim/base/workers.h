// Runs jobs in child processes, a few at a time. No child outlives its parent, even if that is killed.
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

// `slot` is below `limit`, and no two jobs have the same one at once.
struct worker_pool {
    size_t jobs, limit;
    void *context;
    // In the parent, and may be NULL. Returns 0, 1 to pass the job over, or -1 with failure() set.
    int32_t (*prepare)(void *context, size_t job, size_t slot);
    // In the child. Returns its exit status.
    int32_t (*work)(void *context, size_t job, size_t slot);
    // In the parent. `status` is as wait() gives it.
    void (*finished)(void *context, size_t job, size_t slot, int32_t status);
    // If not NULL: once a signal handler sets this, the workers are killed, and the run fails as
    // "interrupted".
    const volatile sig_atomic_t *cancelled;
};

// After a failure it starts no more jobs, but still waits for those that run.
int32_t workers_run(const struct worker_pool *pool);

// How many CPUs this process may use.
size_t host_cpu_count(void);
