// pmusim check: runs the scenarios through a driver and a filter, and reports what their judges find.
#pragma once

#include "sim/check/scenarios.h"
#include "sim/check/verdict.h"
#include "sim/driver/driver.h"
#include "sim/recipe.h"

#include <stdio.h>

// One scenario on one CPU.
struct check_job {
    const struct scenario *scenario;
    const char *cpu; // NULL if it needs none
    const struct driver_kind *driver;
    char **words; // its command, without "pmusim"; ends with NULL
    struct verdict verdict;
};

struct check {
    // Set by the caller. Empty lists mean all.
    struct string_list cpus, only;
    const char *kernel, *shim_include, *software_filter;
    uint64_t required; // PERF_SAMPLE_BRANCH_* bits
    // The command line's own parser, so that the command shown with a failure is the one that ran.
    int32_t (*parse)(int32_t count, char **words, struct recipe *recipe);

    struct check_job *jobs;
    size_t job_count;
    struct {
        char *version, *hash;    // NULL if no job needs it
    } drivers[MAX_DRIVER_KINDS]; // in the order of driver_kind_at()
};

// Chooses the jobs. Fails if there is none.
int32_t check_plan(struct check *check);
// Fails only if a driver or the filter does not build; all else is in the verdicts.
int32_t check_run(struct check *check);
void check_free(struct check *check);

size_t check_count(const struct check *check, enum outcome outcome);

// A shell command that repeats the job, up to its first failure. The caller frees it.
char *check_command(const struct check_job *job);

void check_print_text(const struct check *check, FILE *stream);
void check_print_json(const struct check *check, FILE *stream);
void check_print_junit(const struct check *check, FILE *stream);
