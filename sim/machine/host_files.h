// Stops a run that the host's files would spoil: an output cannot be written, or would replace a file that
// the program uses, or someone overwrites the program's code.
#pragma once

#include <stdint.h>

struct host_files;
struct session;

struct host_files *host_files_watch(struct session *session);
void host_files_free(struct host_files *files); // accepts NULL

// Fails the machine, and returns -1, if any of that has happened.
int32_t host_files_check(struct host_files *files);
