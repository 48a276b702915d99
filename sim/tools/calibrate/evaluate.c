// Runs probes on candidate configs, in worker processes where that pays.
#include "sim/base/error.h"
#include "sim/base/workers.h"
#include "sim/machine/machine.h"
#include "sim/tools/calibrate/calibrate.h"

#include <fnmatch.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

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
    size_t workers = host_cpu_count();
    const size_t limits[] = {MAX_WORKERS, work->jobs, instructions / WORTH_A_WORKER + 1};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        workers = workers < limits[i] ? workers : limits[i];
    return workers > 1 || needs_one ? workers : 0;
}

// Each worker takes jobs until there are none, since most are too short to pay for a process.
static int32_t run_worker(void *context, size_t worker, size_t slot)
{
    (void)worker;
    (void)slot;
    take_jobs(context);
    return 0;
}

static void note_ending(void *context, size_t worker, size_t slot, int32_t ending)
{
    (void)worker;
    (void)slot;
    struct board *board = ((const struct work *)context)->board;
    if (ending && !atomic_exchange(&board->failed, true))
        snprintf(board->message, sizeof board->message, "a worker process ended with %s %d",
                 WIFSIGNALED(ending) ? "signal" : "status",
                 WIFSIGNALED(ending) ? WTERMSIG(ending) : WEXITSTATUS(ending));
}

static int32_t run_workers(struct work *work, size_t count)
{
    return workers_run(
        &(struct worker_pool){count, count, work, NULL, run_worker, note_ending, &machine_stop_requested});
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
