// Runs a program of the host's. A name without a slash is looked for in PATH.
#pragma once

#include <stdint.h>
#include <sys/types.h>

// `output` and `errors` become its standard output and error; with -1 for `errors` it shares ours. Returns -1
// with errno set if it cannot be run.
pid_t spawn(const char *const *arguments, int32_t output, int32_t errors);

// The same, but returns its wait status.
int32_t spawn_and_wait(const char *const *arguments, int32_t output, int32_t errors);
