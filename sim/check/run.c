// Runs each job in a process of its own, so that a driver or filter that crashes or hangs fails only that
// job.
#include "sim/check/check.h"
#include "sim/check/trial.h"
#include "sim/error.h"
#include "sim/session/progress.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// A scenario takes a small part of a second. The driver's own loops are caught by counting its steps, so
// the tight limit is for those that call a user's filter.
enum {
    FILTER_CPU_SECONDS = 5,
    WALL_SECONDS = 300,
};

struct worker {
    pid_t process; // 0 while it is idle
    struct check_job *job;
    struct verdict *verdict; // shared with the process
    int32_t messages;        // its standard output and error
};

static int32_t build_driver(struct check *check, const struct driver_kind *kind)
{
    size_t index = 0;
    while (driver_kind_at(index) != kind)
        index++;
    if (check->drivers[index].version)
        return 0;
    if (driver_pin_build(kind, check->kernel, check->shim_include))
        return -1;
    struct driver *driver = driver_load(kind, check->kernel, check->shim_include);
    if (!driver)
        return -1;
    check->drivers[index].version = format_text("%s", driver_version(driver));
    check->drivers[index].hash = format_text("%s", driver_source_hash(driver));
    driver_unload(driver);
    return 0;
}

static bool has_filter_file(const struct check *check)
{
    const char *name = check->software_filter;
    return name && strcmp(name, "builtin") != 0 && strcmp(name, "none") != 0;
}

static int32_t build_all(struct check *check)
{
    if (has_filter_file(check)) {
        struct branch_filter filter;
        if (branch_filter_load(&filter, check->software_filter))
            return -1;
        branch_filter_unload(&filter);
    }
    for (const struct check_job *job = check->jobs; job < check->jobs + check->job_count; job++)
        if (job->cpu && build_driver(check, job->driver))
            return -1;
    return 0;
}

static _Noreturn void work(const struct check *check, const struct worker *worker)
{
    struct check_job *job = worker->job;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (has_filter_file(check) && (!job->cpu || strstr(job->scenario->options, "-j ")))
        setrlimit(RLIMIT_CPU, &(struct rlimit){FILTER_CPU_SECONDS, FILTER_CPU_SECONDS + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(WALL_SECONDS);
    dup2(worker->messages, STDOUT_FILENO);
    dup2(worker->messages, STDERR_FILENO);
    if (job->scenario->kind == SCENARIO_FILTER_WORDS) {
        try_filter_words(check->software_filter ? check->software_filter : "builtin", worker->verdict);
    } else {
        struct trial trial = {job->scenario, check->required, .verdict = worker->verdict};
        struct recipe recipe = DEFAULT_RECIPE;
        int32_t count = 0;
        while (job->words[count])
            count++;
        if (check->parse(count, job->words, &recipe))
            verdict_add(worker->verdict, "set-up", "the scenario's options are valid", failure());
        else
            trial_run(&trial, &recipe);
    }
    worker->verdict->complete = true;
    _exit(0);
}

static int32_t start(const struct check *check, struct worker *worker, struct check_job *job)
{
    *worker->verdict = (struct verdict){0};
    worker->job = job;
    worker->messages = memfd_create("messages", MFD_CLOEXEC);
    fflush(NULL);
    pid_t process = worker->messages < 0 ? -1 : fork();
    if (process == 0)
        work(check, worker);
    if (process < 0)
        return fail("cannot start a process for the scenario %s: %m", job->scenario->name);
    worker->process = process;
    return 0;
}

static void finish(struct worker *worker, int32_t status)
{
    struct verdict *verdict = &worker->job->verdict;
    char messages[FINDING_TEXT_SIZE] = "";
    ssize_t length = pread(worker->messages, messages, sizeof messages - 1, 0);
    if (length > 0 && messages[length - 1] == '\n')
        messages[length - 1] = '\0';
    close(worker->messages);
    worker->process = 0;
    if (worker->verdict->complete && status == 0) {
        *verdict = *worker->verdict;
        return;
    }
    int32_t signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGXCPU || signal == SIGALRM)
        verdict_add(verdict, "hang", "the run ends",
                    signal == SIGXCPU ? TEXT("it was stopped after %d s of CPU time", FILTER_CPU_SECONDS)
                                      : TEXT("it was stopped after %d s", WALL_SECONDS));
    else
        verdict_add(verdict, "crash", "the run ends normally",
                    TEXT("%s%s%s",
                         signal ? strsignal(signal) : TEXT("it exited with status %d", WEXITSTATUS(status)),
                         messages[0] ? ": " : "", messages));
}

static int32_t run_jobs(struct check *check, struct worker *workers, size_t worker_count)
{
    size_t next = 0;
    size_t busy = 0;
    int32_t failed = 0;
    while (busy || (next < check->job_count && !failed)) {
        struct worker *worker = workers;
        if (busy < worker_count && next < check->job_count && !failed) {
            while (worker->process)
                worker++;
            failed = start(check, worker, &check->jobs[next++]);
            busy += !failed;
            continue;
        }
        int32_t status = 0;
        pid_t process = TEMP_FAILURE_RETRY(wait(&status));
        if (process < 0)
            return fail("cannot wait for a scenario: %m");
        for (; worker < workers + worker_count; worker++) {
            if (worker->process == process) {
                finish(worker, status);
                busy--;
                progress_show("%zu of %zu scenarios", next - busy, check->job_count);
            }
        }
    }
    return failed;
}

static int32_t run_on_every_core(struct check *check)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores);
    struct verdict *shared =
        mmap(NULL, count * sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail("cannot share memory with the scenarios: %m");
    struct worker *workers = allocate(count, sizeof *workers);
    for (size_t index = 0; index < count; index++)
        workers[index].verdict = &shared[index];
    int32_t failed = run_jobs(check, workers, count);
    free(workers);
    munmap(shared, count * sizeof *shared);
    return failed;
}

int32_t check_run(struct check *check)
{
    int32_t failed = build_all(check) ? -1 : run_on_every_core(check);
    progress_clear();
    driver_unpin_builds();
    return failed;
}

size_t check_count(const struct check *check, enum outcome outcome)
{
    size_t count = 0;
    for (size_t index = 0; index < check->job_count; index++)
        count += verdict_outcome(&check->jobs[index].verdict) == outcome;
    return count;
}
