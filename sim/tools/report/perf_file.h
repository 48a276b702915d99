// Writes a session's records as perf.data.
#pragma once

#include "sim/machine/session.h"
#include "traces/perf_data.h"

struct perf_file;

// Starts the file, and takes every record of the run to come.
struct perf_file *perf_file_attach(struct session *session, FILE *stream, bool pipe_layout);

// Completes the file and frees `file`. Returns 0 or a negative errno.
int32_t perf_file_finish(struct perf_file *file);
