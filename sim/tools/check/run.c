// Runs each job in a process of its own, so that a driver or filter that crashes or hangs fails only that
// job.
#include "sim/base/error.h"
#include "sim/machine/progress.h"
#include "sim/tools/check/check.h"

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
    FOR_EACH_JOB (job, check)
        if (job->cpu && build_driver(check, job))
            return -1;
    return 0;
}

// A CPU that the user has named is never passed over.
static bool predates_chip(const struct check *check, const struct check_job *job)
{
    char *rest = NULL;
    uint64_t major = strtoul(driver_version(check->drivers[kind_of(job)].loaded), &rest, 10);
    return !check->cpus.count && *rest && major * 100 + strtoul(rest + 1, NULL, 10) < job->first_linux;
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

static _Noreturn void work(const struct check *check, const struct worker *worker)
{
    const struct check_job *job = worker->job;
    const struct scenario *scenario = job->scenario;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (has_filter_file(check) && (!job->cpu || (scenario->options && strstr(scenario->options, "-j "))))
        setrlimit(RLIMIT_CPU, &(struct rlimit){FILTER_CPU_SECONDS, FILTER_CPU_SECONDS + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(check->program ? 0 : WALL_SECONDS);
    dup2(worker->messages, STDOUT_FILENO);
    dup2(worker->messages, STDERR_FILENO);
    driver_gather_hits(check->drivers[kind_of(job)].hits);
    if (scenario->kind == SCENARIO_FILTER_WORDS)
        scenario->try_filter(check->software_filter ? check->software_filter : "builtin", worker->verdict);
    else if (predates_chip(check, job) || lacks_format(check, job))
        worker->verdict->refused = true;
    else if (scenario->kind == SCENARIO_CASES || scenario->kind == SCENARIO_RANDOM)
        run_sequences(check, job, worker->verdict);
    else
        run_program(check, job, worker->verdict);
    worker->verdict->complete = true;
    _exit(0);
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

static int32_t start(const struct check *check, struct worker *worker, struct check_job *job)
{
    memset(worker->verdict, 0, offsetof(struct verdict, findings));
    worker->verdict->keep_going = check->baseline || check->is_baseline;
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
    struct verdict *verdict = worker->job->verdict;
    char messages[FINDING_TEXT_SIZE] = "";
    ssize_t length = pread(worker->messages, messages, sizeof messages - 1, 0);
    if (length > 0 && messages[length - 1] == '\n')
        messages[length - 1] = '\0';
    close(worker->messages);
    worker->process = 0;
    if (worker->verdict->complete && status == 0) {
        copy_verdict(verdict, worker->verdict);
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

static void drop_jobs_from(struct check *check, size_t first)
{
    while (check->job_count > first)
        check_free_job(&check->jobs[--check->job_count]);
}

static int32_t run_jobs(struct check *check, struct worker *workers, size_t worker_count)
{
    size_t next = 0;
    size_t busy = 0;
    int32_t failed = 0;
    while (busy || (next < check->job_count && !failed)) {
        struct worker *worker = workers;
        if (busy < worker_count && next < check->job_count && !failed) {
            struct check_job *job = &check->jobs[next++];
            if (take_from_baseline(check, job))
                continue;
            while (worker->process)
                worker++;
            failed = start(check, worker, job);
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
                if (check->fail_fast && worker->job->verdict->finding_count)
                    drop_jobs_from(check, next);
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
    struct verdict *shared = share(count * sizeof *shared);
    if (!shared)
        return -1;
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
