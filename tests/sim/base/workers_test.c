#include "sim/base/workers.h"
#include "tests/support/test.h"

#include "sim/base/error.h"

#include <stdbool.h>
#include <sys/wait.h>

enum {
    JOBS = 9,
    LIMIT = 3
};

static bool busy[LIMIT];
static int32_t statuses[JOBS];
static size_t failing_job = JOBS;

static int32_t prepare(void *context, size_t job, size_t slot)
{
    (void)context;
    ck_assert(slot < LIMIT && !busy[slot]);
    if (job == failing_job)
        return fail("no more");
    busy[slot] = job != 4;
    return job == 4;
}

static int32_t work(void *context, size_t job, size_t slot)
{
    (void)context;
    (void)slot;
    return 10 + (int32_t)job;
}

static void finished(void *context, size_t job, size_t slot, int32_t status)
{
    (void)context;
    busy[slot] = false;
    statuses[job] += WEXITSTATUS(status);
}

TEST_EACH(each_job_runs_once_unless_passed_over_or_after_a_failure, 2)
{
    failing_job = _i ? 6 : JOBS;
    ck_assert_int_eq(workers_run(&(struct worker_pool){JOBS, LIMIT, NULL, prepare, work, finished, NULL}),
                     -_i);
    for (size_t job = 0; job < JOBS; job++)
        ck_assert_int_eq(statuses[job], job == 4 || job >= failing_job ? 0 : 10 + job);
}
