// The commands. Each takes its name and arguments, and returns the exit status or -1 with failure() set.
#pragma once

#include "sim/machine/session.h"
#include "sim/tools/cli/options.h"

int32_t command_run(int32_t argc, char **argv);
int32_t command_stat(int32_t argc, char **argv);
int32_t command_record(int32_t argc, char **argv);
int32_t command_skew(int32_t argc, char **argv);
int32_t command_check(int32_t argc, char **argv);
int32_t command_fixture(int32_t argc, char **argv);
int32_t command_sweep(int32_t argc, char **argv);
int32_t command_calibrate(int32_t argc, char **argv);
int32_t command_list(int32_t argc, char **argv);

// ---- For commands that run a program

// Also refuses a missing program.
struct session *open_program(const struct recipe *recipe, enum session_kind kind);

// Makes Ctrl-C and its like set machine_stop_requested.
void catch_stop_signals(void);

// Runs with a clean stop on Ctrl-C, and reports a crash. Returns the status or -1.
int32_t run_program(struct session *session);

// Opens those that have a path, having checked that none would overwrite another or an input. Where one is
// "-", the program's standard output is sent to standard error.
int32_t open_outputs(struct output *outputs, size_t count, struct recipe *recipe);

// Fails if the path, which may be NULL, is one of the recipe's inputs.
int32_t check_not_input(const char *path, const struct recipe *recipe);

// Keeps them all if `status` is not -1, and otherwise none. Returns `status`, or -1.
int32_t close_outputs(struct output *outputs, size_t count, int32_t status);

// Standard error if there is no file.
FILE *report_stream(const struct output *output);
