// Runs each job in a process of its own, so that a driver or filter that crashes or hangs fails only that
// job.
#include "sim/base/error.h"
#include "sim/base/workers.h"
#include "sim/machine/progress.h"
#include "sim/tools/check/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// A scenario takes a small part of a second. The driver's own loops are caught by counting its steps, so
// the tight limit is for those that call a user's filter.
enum {
    FILTER_CPU_SECONDS = 5,
    WALL_SECONDS = 300,
};

// One for each slot of the pool, shared with its process.
struct worker {
    int32_t messages; // its standard output and error
    struct verdict verdict;
};

struct run {
    struct check *check;
    struct worker *workers;
    size_t started, done;
    bool stopped;
};

static size_t kind_of(const struct check_job *job)
{
    size_t index = 0;
    while (driver_kind_at(index) != job->pmu->driver)
        index++;
    return index;
}

static void *share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    fail("cannot share memory with the scenarios: %m");
    return NULL;
}

static int32_t build_driver(struct check *check, const struct check_job *job)
{
    struct check_driver *driver = &check->drivers[kind_of(job)];
    if (driver->loaded)
        return 0;
    if (driver_pin_build(job->pmu->driver, check->kernel, check->shim_include))
        return -1;
    driver->loaded = driver_load(job->pmu->driver, check->kernel, check->shim_include);
    if (!driver->loaded)
        return -1;
    driver->warnings = driver_build_record(driver->loaded, "warnings.txt");
    driver_probes(driver->loaded, &driver->probe_count);
    driver->hits = share(driver->probe_count);
    return driver->hits ? 0 : -1;
}

static int32_t build_all(struct check *check)
{
    if (branch_filter_is_file(check->software_filter)) {
        struct branch_filter filter;
        if (branch_filter_load(&filter, check->software_filter))
            return -1;
        branch_filter_unload(&filter);
    }
    FOR_EACH_JOB (job, check)
        if (job->cpu && build_driver(check, job))
            return -1;
    return 0;
}

// A CPU that the user has named is never passed over.
static bool predates_chip(const struct check *check, const struct check_job *job)
{
    return !check->cpus.count && driver_release(check->drivers[kind_of(job)].loaded) < job->first_linux;
}

// A driver that does not start is left for the scenario to find.
static bool lacks_format(const struct check *check, const struct check_job *job)
{
    struct recipe recipe = DEFAULT_RECIPE;
    recipe.cpu = job->cpu;
    recipe.kernel = check->kernel;
    recipe.shim_include = check->shim_include;
    struct session *session = job->scenario->needs_format ? session_open(&recipe, SESSION_RUN) : NULL;
    bool lacks = session && !driver_has_format(session->machine.driver, job->scenario->needs_format);
    session_close(session);
    return lacks;
}

static void run_sequences(const struct check *check, const struct check_job *job, struct verdict *verdict)
{
    struct sequence_setup setup = {job->cpu, check->kernel, check->shim_include, job->pmu->check->sequences,
                                   check->seed};
    if (job->scenario->kind == SCENARIO_RANDOM)
        sequence_run_random(&setup, verdict);
    if (check->sequence && sequence_run(&setup, check->sequence, NULL, verdict))
        finding_text(verdict->error, "%s", failure());
    for (const struct sequence_case *each = job->scenario->cases; each && each->steps; each++) {
        if ((each->cpus & job->chip) && sequence_run(&setup, each->steps, each->purpose, verdict))
            verdict_add(verdict, "set-up", each->purpose, failure());
        if (verdict->finding_count && !verdict->keep_going)
            return;
    }
}

static void run_program(const struct check *check, const struct check_job *job, struct verdict *verdict)
{
    struct trial trial = {job->scenario,          job->pmu->check, job->chip,
                          check->program != NULL, check->required, .verdict = verdict};
    struct recipe recipe = DEFAULT_RECIPE;
    int32_t count = 0;
    while (job->words[count])
        count++;
    if (check->parse(count, job->words, &recipe))
        finding_text(verdict->error, "%s", failure());
    else
        trial_run(&trial, &recipe);
}

static int32_t work(void *context, size_t index, size_t slot)
{
    const struct run *run = context;
    const struct check *check = run->check;
    struct worker *worker = &run->workers[slot];
    const struct check_job *job = &check->jobs[index];
    const struct scenario *scenario = job->scenario;
    if (branch_filter_is_file(check->software_filter) &&
        (!job->cpu || (scenario->options && strstr(scenario->options, "-j "))))
        setrlimit(RLIMIT_CPU, &(struct rlimit){FILTER_CPU_SECONDS, FILTER_CPU_SECONDS + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(check->program ? 0 : WALL_SECONDS);
    dup2(worker->messages, STDOUT_FILENO);
    dup2(worker->messages, STDERR_FILENO);
    driver_gather_hits(check->drivers[kind_of(job)].hits);
    if (scenario->kind == SCENARIO_FILTER_WORDS)
        scenario->try_filter(check->software_filter ? check->software_filter : "builtin", &worker->verdict);
    else if (predates_chip(check, job) || lacks_format(check, job))
        worker->verdict.refused = true;
    else if (scenario->kind == SCENARIO_CASES || scenario->kind == SCENARIO_RANDOM)
        run_sequences(check, job, &worker->verdict);
    else
        run_program(check, job, &worker->verdict);
    worker->verdict.complete = true;
    return 0;
}

// Most of a verdict is unused, and need not be touched.
static void copy_verdict(struct verdict *to, const struct verdict *from)
{
    memcpy(to, from, offsetof(struct verdict, findings) + from->finding_count * sizeof from->findings[0]);
}

// A driver that the change left alone would only do the same again.
static bool take_from_baseline(const struct check *check, struct check_job *job)
{
    if (!check->baseline || !job->cpu)
        return false;
    const struct check_driver *now = &check->drivers[kind_of(job)];
    const struct check_driver *before = &check->baseline->drivers[kind_of(job)];
    if (strcmp(driver_build_folder(now->loaded), driver_build_folder(before->loaded)) != 0)
        return false;
    memcpy(now->hits, before->hits, now->probe_count);
    copy_verdict(job->verdict, check->baseline->jobs[job - check->jobs].verdict);
    return true;
}

static int32_t prepare(void *context, size_t index, size_t slot)
{
    struct run *run = context;
    struct worker *worker = &run->workers[slot];
    if (run->stopped)
        return 1;
    run->started++;
    if (take_from_baseline(run->check, &run->check->jobs[index])) {
        run->done++;
        return 1;
    }
    memset(&worker->verdict, 0, offsetof(struct verdict, findings));
    worker->verdict.keep_going = run->check->baseline || run->check->is_baseline;
    worker->messages = memfd_create("messages", MFD_CLOEXEC);
    return worker->messages < 0 ? fail("cannot keep the messages of a scenario: %m") : 0;
}

static void collect(const struct worker *worker, struct verdict *verdict, int32_t status)
{
    char messages[FINDING_TEXT_SIZE] = "";
    ssize_t length = pread(worker->messages, messages, sizeof messages - 1, 0);
    if (length > 0 && messages[length - 1] == '\n')
        messages[length - 1] = '\0';
    close(worker->messages);
    if (worker->verdict.complete && status == 0) {
        copy_verdict(verdict, &worker->verdict);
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

static void finished(void *context, size_t index, size_t slot, int32_t status)
{
    struct run *run = context;
    struct verdict *verdict = run->check->jobs[index].verdict;
    collect(&run->workers[slot], verdict, status);
    run->stopped |= run->check->fail_fast && verdict->finding_count;
    progress_show("%zu of %zu scenarios", ++run->done, run->check->job_count);
}

static int32_t run_on_every_core(struct check *check)
{
    size_t count = host_cpu_count();
    struct run run = {check, .workers = share(count * sizeof *run.workers)};
    if (!run.workers)
        return -1;
    int32_t failed = workers_run(
        &(struct worker_pool){check->job_count, count, &run, prepare, work, .finished = finished});
    munmap(run.workers, count * sizeof *run.workers);
    while (check->job_count > run.started)
        check_free_job(&check->jobs[--check->job_count]);
    return failed;
}

int32_t check_run(struct check *check)
{
    int32_t failed = build_all(check) ? -1 : run_on_every_core(check);
    progress_clear();
    driver_unpin_builds();
    if (failed)
        return -1;
    for (const struct check_driver *driver = check->drivers; driver < check->drivers + MAX_DRIVER_KINDS;
         driver++)
        if (driver->loaded)
            coverage_add(&check->coverage, driver->loaded, driver->hits);
    FOR_EACH_JOB (job, check) {
        // That one tree refuses what the other takes is a result.
        const struct check_job *before = check->baseline ? &check->baseline->jobs[job - check->jobs] : NULL;
        bool differs = job->verdict->refused && before && !before->verdict->refused;
        if (job->verdict->error[0] && !check->is_baseline && !differs)
            return fail("%s", job->verdict->error);
    }
    return 0;
}

size_t check_count(const struct check *check, enum outcome outcome)
{
    size_t count = 0;
    for (size_t index = 0; index < check->job_count; index++)
        count += verdict_outcome(check->jobs[index].verdict) == outcome;
    return count;
}

bool check_saw(const struct check *check, enum known_fault fault)
{
    FOR_EACH_JOB (job, check)
        if (job->verdict->known[fault])
            return true;
    return false;
}

enum check_status check_status(const struct check *check)
{
    if (check_count(check, OUTCOME_FAILED))
        return CHECK_FAIL;
    return check->changes.unjudged ? CHECK_INCOMPLETE : CHECK_PASS;
}
