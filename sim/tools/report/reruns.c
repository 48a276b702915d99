#include "sim/tools/report/reruns.h"

#include "sim/base/error.h"
#include "sim/base/workers.h"
#include "sim/machine/progress.h"
#include "sim/tools/report/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Timing can change what a program does a little, as when it prints the time or waits for a thread.
enum {
    SAME_WORK_PARTS = 20
};

struct rerun_jobs {
    const struct session *first;
    struct rerun *reruns;
    int32_t *files; // for the result of each
    size_t count, ended;
};

int32_t reruns_check(const struct recipe *recipe)
{
    struct stat input;
    const char *path = recipe->standard_input;
    if (path && stat(path, &input) == 0 && !S_ISREG(input.st_mode) && strcmp(path, "/dev/null") != 0)
        return fail("the program runs several times and reads --stdin anew, so %s must be a regular file",
                    path);
    return 0;
}

static int32_t redirect(void)
{
    struct stat status;
    bool rereads = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    int32_t input = open(rereads ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
    int32_t nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (input < 0 || nothing < 0 || dup2(input, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
        dup2(nothing, STDERR_FILENO) < 0)
        return fail("cannot open the standard files: %m");
    return 0;
}

static int32_t check_same_work(const struct session *first, const struct session *again)
{
    uint64_t one = first->machine.instructions;
    uint64_t other = again->machine.instructions;
    uint64_t difference = one > other ? one - other : other - one;
    if (session_status(first) == session_status(again) &&
        (first->recipe.max_samples || difference <= one / SAME_WORK_PARTS))
        return 0;
    return fail("the program did other work: %" PRIu64 " instructions with status %" PRId32
                ", and at first %" PRIu64 " with status %" PRId32 "; if it reads its input, use --stdin FILE",
                other, session_status(again), one, session_status(first));
}

static int32_t work(void *context, size_t job, size_t slot)
{
    (void)slot;
    const struct rerun_jobs *jobs = context;
    struct rerun *rerun = &jobs->reruns[job];
    rerun->recipe.trace_driver = NULL;
    rerun->recipe.output_count = 0;
    struct session *session = redirect() ? NULL : session_open(&rerun->recipe, rerun->kind);
    json_t *result = session ? rerun->measure(session, rerun->context) : NULL;
    if (!result || check_same_work(jobs->first, session))
        result = json_pack("{s:o}", "error", json_text(failure()));
    return json_dumpfd(result, jobs->files[job], JSON_COMPACT) ? STATUS_REFUSED : 0;
}

static void show_progress(const struct rerun_jobs *jobs)
{
    if (jobs->ended < jobs->count)
        progress_show("repeating the run, %zu of %zu", jobs->ended + 1, jobs->count);
}

static int32_t prepare(void *context, size_t job, size_t slot)
{
    (void)slot;
    struct rerun_jobs *jobs = context;
    jobs->files[job] = memfd_create("result", MFD_CLOEXEC);
    return jobs->files[job] < 0 ? fail("cannot start a process: %m; try fewer --jobs") : 0;
}

static void collect(void *context, size_t job, size_t slot, int32_t status)
{
    (void)slot;
    (void)status;
    struct rerun_jobs *jobs = context;
    struct rerun *rerun = &jobs->reruns[job];
    FILE *stream = fdopen(jobs->files[job], "r");
    fseek(stream, 0, SEEK_SET);
    rerun->result = json_loadf(stream, 0, NULL);
    fclose(stream);
    if (!rerun->result)
        rerun->result = json_pack("{s:s}", "error", "pmusim was killed, or could not keep the result");
    jobs->ended++;
    show_progress(jobs);
}

int32_t reruns_run(const struct session *first, struct rerun *reruns, size_t count, uint64_t jobs)
{
    struct rerun_jobs all = {first, reruns, allocate(count + 1, sizeof *all.files), count, 0};
    show_progress(&all);
    int32_t status = workers_run(
        &(struct worker_pool){count, jobs, &all, prepare, work, collect, &machine_stop_requested});
    progress_clear();
    free(all.files);
    return status;
}
