// Runs a program again, each time in a process of its own, with its output discarded.
#pragma once

#include "sim/machine/session.h"

#include <jansson.h>

struct rerun {
    struct recipe recipe;
    enum session_kind kind;
    // Runs the session, and gives an object; or fails with NULL.
    json_t *(*measure)(struct session *session, const void *context);
    const void *context;
    // The caller's to free. It has only an "error" if the run failed, or the program did not do as at first.
    json_t *result;
};

// Before the first run: fails if the program's input could not be given to it again.
int32_t reruns_check(const struct recipe *recipe);

// `first` has run. Fails if it is interrupted, or cannot start a process.
int32_t reruns_run(const struct session *first, struct rerun *reruns, size_t count, uint64_t jobs);
