#include "sim/base/spawn.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t spawn(const char *const *arguments, int32_t output, int32_t errors)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (errors >= 0)
        posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child = 0;
    int32_t error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? -1 : child;
}

int32_t spawn_and_wait(const char *const *arguments, int32_t output, int32_t errors)
{
    pid_t child = spawn(arguments, output, errors);
    int32_t status = 0;
    return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? -1 : status;
}
