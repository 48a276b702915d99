// The simulated /proc and /sys. Paths are canonical.
#pragma once

#include "sim/linux/files/files.h"

#include <stdio.h>

// Simulated too, so that looking up a user does not depend on the host's accounts.
#define NAME_SERVICE_FILE "/etc/nsswitch.conf"

// Adds the files that describe the machine and the kernel.
void virtual_start(struct linux_system *system);
void virtual_stop(struct linux_system *system);

int32_t virtual_status(struct task *task, const char *path, struct stat *status);
int32_t virtual_open(struct task *task, const char *path, int32_t flags, struct open_file **file);
int32_t virtual_read_link(struct task *task, const char *path, char target[PATH_MAX]);

// The file behind /proc/PID/fd/N, or NULL for any other path.
struct open_file *virtual_descriptor(struct task *task, const char *path);

// Adds a file whose contents are made when it is opened.
void virtual_add_printed(struct linux_system *system, const char *path,
                         void (*print)(const struct task *task, FILE *stream));

// One entry. Whoever lists a folder gets each of its children, perhaps more than once.
struct virtual_node {
    const char *path;
    mode_t type;
    const char *text;                                     // the contents, or a link's target
    void (*print)(const struct task *task, FILE *stream); // or else what makes them
    const struct task *task;
    struct open_file *file;
    bool names_task; // a write to it renames the task
};
typedef void virtual_visitor(const struct virtual_node *node, void *context);

void virtual_list(struct task *task, const char *folder, virtual_visitor *visit, void *context);

// Adds /proc/stat and the like, and the links that lead into /proc/self.
void virtual_add_process_files(struct linux_system *system);

// Visits what is under /proc/PID. It may leave out what is neither in `wanted` nor needed to list that.
void virtual_visit_process(const struct task *task, const char *wanted, virtual_visitor *visit,
                           void *context);
