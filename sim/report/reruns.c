#include "sim/report/reruns.h"

#include "sim/error.h"
#include "sim/report/json.h"
#include "sim/session/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Timing can change what a program does a little, as when it prints the time or waits for a thread.
enum {
    SAME_WORK_PARTS = 20
};

struct worker {
    pid_t pid; // 0 unless it is running
    int32_t result;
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

static _Noreturn void work(const struct session *first, struct rerun *rerun, int32_t file)
{
    rerun->recipe.trace_driver = NULL;
    rerun->recipe.output_count = 0;
    struct session *session = redirect() ? NULL : session_open(&rerun->recipe, rerun->kind);
    json_t *result = session ? rerun->measure(session, rerun->context) : NULL;
    if (!result || check_same_work(first, session))
        result = json_pack("{s:o}", "error", json_text(failure()));
    _exit(json_dumpfd(result, file, JSON_COMPACT) ? STATUS_REFUSED : 0);
}

static int32_t start(const struct session *first, struct rerun *rerun, struct worker *worker)
{
    pid_t parent = getpid();
    worker->result = memfd_create("result", MFD_CLOEXEC);
    fflush(NULL);
    pid_t pid = worker->result < 0 ? -1 : fork();
    if (pid < 0) {
        fail("cannot start a process: %m; try fewer --jobs");
        close(worker->result);
        return -1;
    }
    worker->pid = pid;
    if (pid)
        return 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(STATUS_REFUSED);
    work(first, rerun, worker->result);
}

static void collect(struct rerun *rerun, struct worker *worker)
{
    FILE *stream = fdopen(worker->result, "r");
    fseek(stream, 0, SEEK_SET);
    rerun->result = json_loadf(stream, 0, NULL);
    fclose(stream);
    if (!rerun->result)
        rerun->result = json_pack("{s:s}", "error", "pmusim was killed, or could not keep the result");
    worker->pid = 0;
}

// Returns how many have ended.
static size_t await(struct rerun *reruns, struct worker *workers, size_t count)
{
    for (size_t index = 0; machine_stop_requested && index < count; index++)
        if (workers[index].pid)
            kill(workers[index].pid, SIGKILL);
    pid_t pid = wait(NULL);
    bool none_left = pid < 0 && errno == ECHILD;
    size_t ended = 0;
    for (size_t index = 0; index < count; index++) {
        if (workers[index].pid && (workers[index].pid == pid || none_left)) {
            collect(&reruns[index], &workers[index]);
            ended++;
        }
    }
    return ended;
}

int32_t reruns_run(const struct session *first, struct rerun *reruns, size_t count, uint64_t jobs)
{
    signal(SIGCHLD, SIG_DFL); // if our starter ignores it, no worker could be waited for
    struct worker *workers = allocate(count + 1, sizeof *workers);
    int32_t status = 0;
    for (size_t started = 0, ended = 0;;) {
        if (started < count && started - ended < jobs && !status && !machine_stop_requested) {
            status = start(first, &reruns[started], &workers[started]);
            started += !status;
        } else if (ended < started) {
            progress_show("repeating the run, %zu of %zu", ended + 1, count);
            ended += await(reruns, workers, count);
        } else {
            break;
        }
    }
    progress_clear();
    free(workers);
    return machine_stop_requested ? fail("interrupted") : status;
}
