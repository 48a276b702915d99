#include "sim/base/workers.h"

#include "sim/base/error.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct worker {
    pid_t process; // 0 while the slot is free
    size_t job;
};

static bool is_cancelled(const struct worker_pool *pool)
{
    return pool->cancelled && *pool->cancelled;
}

// Returns as `prepare` does.
static int32_t start(const struct worker_pool *pool, struct worker *workers, size_t job)
{
    if (is_cancelled(pool))
        return -1;
    size_t slot = 0;
    while (workers[slot].process)
        slot++;
    int32_t prepared = pool->prepare ? pool->prepare(pool->context, job, slot) : 0;
    if (prepared)
        return prepared;
    pid_t parent = getpid();
    fflush(NULL);
    pid_t process = fork();
    if (process < 0)
        return fail("cannot start a process: %m");
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int32_t status = getppid() == parent ? pool->work(pool->context, job, slot) : STATUS_REFUSED;
        fflush(NULL);
        _exit(status);
    }
    workers[slot] = (struct worker){process, job};
    return 0;
}

static int32_t await_one(const struct worker_pool *pool, struct worker *workers, size_t slots)
{
    for (;;) {
        for (size_t slot = 0; slot < slots && is_cancelled(pool); slot++)
            if (workers[slot].process)
                kill(workers[slot].process, SIGKILL);
        int32_t status = 0;
        pid_t process = wait(&status);
        if (process < 0 && errno != EINTR)
            return fail("cannot wait for a worker process: %m");
        for (size_t slot = 0; slot < slots; slot++) {
            if (workers[slot].process == process) {
                workers[slot].process = 0;
                pool->finished(pool->context, workers[slot].job, slot, status);
                return 0;
            }
        }
    }
}

int32_t workers_run(const struct worker_pool *pool)
{
    signal(SIGCHLD, SIG_DFL); // if our starter ignores it, no worker could be waited for
    size_t slots = pool->limit < pool->jobs ? pool->limit : pool->jobs;
    struct worker *workers = allocate(slots + 1, sizeof *workers);
    size_t next = 0, running = 0;
    int32_t status = 0;
    while (running || (next < pool->jobs && status >= 0)) {
        if (running < slots && next < pool->jobs && status >= 0) {
            status = start(pool, workers, next++);
            running += status == 0;
        } else if (await_one(pool, workers, slots) == 0) {
            running--;
        } else {
            status = -1;
            break;
        }
    }
    free(workers);
    return is_cancelled(pool) ? fail("interrupted") : status < 0 ? -1 : 0;
}

size_t host_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
}
