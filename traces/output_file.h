// A file that appears under its final name whole or not at all.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct output_file {
    FILE *stream; // NULL when closed; write to it freely, and let output_file_commit() find any error
    bool direct;  // standard output, a device or a FIFO: written in place, and perhaps not seekable
    char *path, *temporary; // private
};

// One that the user has named. Zero it first.
struct output {
    const char *path; // NULL for none
    struct output_file file;
};

// "-" is standard output. A symbolic link is followed, and an earlier file keeps its permissions.
// Returns 0 or a negative errno; a folder or an unwritable place is refused here, before any work is lost.
int32_t output_file_open(struct output_file *file, const char *path);

// Such a name, as /dev/stdout, stands for a descriptor that others write to as well, and so is `direct`.
bool output_file_names_a_descriptor(const char *path);

// 0, or the negative errno that a write has met or is sure to meet, as when a pipe's reader has gone.
int32_t output_file_error(const struct output_file *file);

// Closes the file and gives it its name. On any error since it was opened, discards it and returns a
// negative errno. Does nothing to a closed or zeroed struct.
int32_t output_file_commit(struct output_file *file);

// Closes the file and leaves what was under its name untouched. Does nothing to a closed or zeroed struct.
void output_file_discard(struct output_file *file);
