// Hands the unfinished points to Slurm as one job array, and waits for their results.
#include "sim/base/error.h"
#include "sim/tools/sweep/sweep.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 250000,
    MAX_COMPLAINT = 1000,
};

// No user's text is in the script: sbatch passes on its arguments as they are. The first names the log,
// because Slurm would expand a % in the name given to --output.
static const char script[] = "#!/bin/sh\n"
                             "log=$1\n"
                             "shift\n"
                             "exec \"$@\" >>\"$log\" 2>&1\n";

// As in --array=0-3,7.
static char *array_option(const struct sweep *sweep)
{
    bool needed[SLURM_TASKS + 1] = {false};
    for (size_t index = 0; index < sweep->count; index++)
        needed[index % SLURM_TASKS] |= !sweep->finished[index];
    char *option = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&option, &size);
    const char *separator = "--array=";
    for (size_t task = 0; task < SLURM_TASKS; task++) {
        if (needed[task] && (task == 0 || !needed[task - 1])) {
            fprintf(stream, "%s%zu", separator, task);
            separator = ",";
        } else if (needed[task] && !needed[task + 1]) {
            fprintf(stream, "-%zu", task);
        }
    }
    fclose(stream);
    return option;
}

static _Noreturn void become_sbatch(const struct sweep *sweep, int32_t messages)
{
    int32_t input = memfd_create("script", MFD_CLOEXEC);
    dprintf(input, "%s", script);
    lseek(input, 0, SEEK_SET);
    dup2(input, STDIN_FILENO);
    dup2(messages, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    const char *const *own = sweep->options->task_arguments;
    size_t own_count = 0;
    while (own[own_count])
        own_count++;
    const char *fixed[] = {"sbatch",
                           "--wait",
                           "--quiet",
                           "--job-name=pmusim-sweep",
                           "--output=/dev/null",
                           array_option(sweep),
                           "/dev/stdin",
                           sweep_path(sweep, "slurm.log"),
                           realpath("/proc/self/exe", NULL)};
    const char **arguments = allocate(sizeof fixed / sizeof *fixed + own_count + 1, sizeof *arguments);
    memcpy(mempcpy(arguments, fixed, sizeof fixed), own, own_count * sizeof *own);
    // The jobs outlive a sweep that is killed, and a later one collects them.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(arguments[0], (char *const *)arguments);
    dprintf(messages, "cannot run sbatch: %m; start the sweep on a host that has Slurm, or use --jobs");
    _exit(STATUS_REFUSED);
}

// sbatch looks at its job ever more rarely, so the results are watched too. Says whether sbatch failed and
// left nothing to collect.
static bool await_results(struct sweep *sweep, pid_t sbatch)
{
    size_t earlier = sweep->finished_count;
    int32_t status = 0;
    for (bool ended = false; !ended;) {
        usleep(POLL_MICROSECONDS);
        ended = waitpid(sbatch, &status, WNOHANG) != 0;
        sweep_notice_results(sweep);
        if (!ended && sweep->finished_count == sweep->count) {
            kill(sbatch, SIGKILL);
            ended = waitpid(sbatch, NULL, 0) != 0;
        }
    }
    return status != 0 && sweep->finished_count == earlier;
}

int32_t sweep_run_on_slurm(struct sweep *sweep)
{
    int32_t messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t sbatch = messages < 0 ? -1 : fork();
    if (sbatch == 0)
        become_sbatch(sweep, messages);
    int32_t status = sbatch < 0 ? fail("cannot start sbatch: %m") : 0;
    char complaint[MAX_COMPLAINT + 1] = "";
    // sbatch also fails, but silently, when a job does. That is for the table to tell.
    if (sbatch > 0 && await_results(sweep, sbatch) && pread(messages, complaint, MAX_COMPLAINT, 0) > 0) {
        for (char *newline = complaint; (newline = strchr(newline, '\n'));)
            *newline = newline[1] ? ' ' : '\0';
        status = fail("--slurm: %s", complaint);
    }
    if (messages >= 0)
        close(messages);
    return status;
}
