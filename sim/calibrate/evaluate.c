// Runs probes on candidate configs, in worker processes where that pays.
#include "sim/calibrate/calibrate.h"
#include "sim/error.h"
#include "sim/machine/machine.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WORKERS = 16,
    WORTH_A_WORKER = 400000, // instructions
    MESSAGE_SIZE = 1024,
};

static const struct landing_effort brief = {.interrupts = 128, .spacing = 500};
static const struct landing_effort thorough = {.interrupts = 800, .spacing = 800};

// In memory that the workers share.
struct board {
    atomic_size_t next_job;
    atomic_bool failed;
    char message[MESSAGE_SIZE];
    double results[];
};

struct work {
    const struct calibration *calibration;
    const struct config *configs;
    const struct selection *selection;
    size_t jobs;
    struct board *board;
};

static bool matches(const char *patterns, const char *name)
{
    char *copy = format_text("%s", patterns);
    bool found = false;
    for (char *rest = copy, *pattern = NULL; !found && (pattern = strsep(&rest, " "));)
        found = fnmatch(pattern, name, 0) == 0;
    free(copy);
    return found;
}

struct selection select_targets(const struct probe_report *report, const char *patterns, bool held_back)
{
    struct selection selection = {.targets = allocate(report->count + 1, sizeof(const struct target *))};
    for (const struct target *target = report->targets; target < report->targets + report->count; target++)
        if (target->held_back == held_back && matches(patterns, target->name))
            selection.targets[selection.count++] = target;
    return selection;
}

static double run_job(const struct work *work, size_t job)
{
    const struct config *config = &work->configs[job / work->selection->count];
    const struct target *target = work->selection->targets[job % work->selection->count];
    if (target->kind == TARGET_SKID)
        return simulate_skid(work->calibration, config, target->name);
    double result =
        target->kind == TARGET_CYCLES
            ? replay_cycles(target->trace, &config->chip)
            : replay_landings(target, &config->chip, work->selection->thorough ? thorough : brief);
    if (isnan(result))
        fail("there is not enough memory for the model's caches");
    return result;
}

// From the end, where a sweep has its longest jobs.
static void take_jobs(const struct work *work)
{
    struct board *board = work->board;
    for (size_t taken = 0;
         !board->failed && !machine_stop_requested && (taken = ++board->next_job) <= work->jobs;) {
        size_t job = work->jobs - taken;
        board->results[job] = run_job(work, job);
        if (isnan(board->results[job]) && !atomic_exchange(&board->failed, true))
            snprintf(board->message, sizeof board->message, "%s", failure());
    }
}

// 0 if the work is best done in this process.
static size_t count_workers(const struct work *work)
{
    size_t instructions = 0;
    bool needs_one = false;
    for (size_t job = 0; job < work->jobs; job++) {
        const struct target *target = work->selection->targets[job % work->selection->count];
        needs_one |= target->kind == TARGET_SKID;
        instructions += target->kind == TARGET_CYCLES ? replay_length(target->trace, &work->configs->chip)
                                                      : WORTH_A_WORKER;
    }
    cpu_set_t allowed;
    size_t workers = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
    const size_t limits[] = {MAX_WORKERS, work->jobs, instructions / WORTH_A_WORKER + 1};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        workers = workers < limits[i] ? workers : limits[i];
    return workers > 1 || needs_one ? workers : 0;
}

static int32_t run_workers(const struct work *work, size_t count)
{
    pid_t workers[MAX_WORKERS], parent = getpid();
    size_t started = 0;
    fflush(NULL);
    for (; started < count && (workers[started] = fork()) >= 0; started++) {
        if (workers[started])
            continue;
        // No worker outlives the command, even if that is killed.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent)
            take_jobs(work);
        _exit(0);
    }
    int32_t status = started ? 0 : fail("cannot start a process: %m");
    while (started--) {
        int ending = 0;
        while (waitpid(workers[started], &ending, 0) < 0 && errno == EINTR)
            atomic_store(&work->board->next_job, work->jobs);
        if (ending)
            status = fail("a worker process ended with %s %d", WIFSIGNALED(ending) ? "signal" : "status",
                          WIFSIGNALED(ending) ? WTERMSIG(ending) : WEXITSTATUS(ending));
    }
    return status;
}

double *evaluate(const struct calibration *calibration, const struct config *configs, size_t config_count,
                 const struct selection *selection)
{
    struct work work = {calibration, configs, selection, config_count * selection->count, NULL};
    size_t size = sizeof *work.board + work.jobs * sizeof(double);
    work.board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (work.board == MAP_FAILED) {
        fail("out of memory");
        return NULL;
    }
    for (size_t job = 0; job < work.jobs; job++)
        work.board->results[job] = NAN;
    size_t workers = count_workers(&work);
    int32_t status = workers ? run_workers(&work, workers) : 0;
    if (!workers)
        take_jobs(&work);
    if (status == 0 && work.board->failed)
        status = fail("%s", work.board->message);
    for (size_t job = 0; job < work.jobs && status == 0; job++)
        status = isnan(work.board->results[job]) ? fail("interrupted") : 0;
    double *results = status ? NULL : allocate(work.jobs + 1, sizeof *results);
    if (results)
        memcpy(results, work.board->results, work.jobs * sizeof *results);
    munmap(work.board, size);
    return results;
}
