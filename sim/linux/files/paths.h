// The guest's file names. They are the host's, except that /proc and /sys are simulated, the sysroot lies
// over the root, and the folder that pmusim started in has the same name wherever it is.
#pragma once

#include "sim/linux/system.h"

#include <fcntl.h>
#include <sys/stat.h>

#define CURRENT_FOLDER ((uint64_t)AT_FDCWD) // as a system call argument

// Each "/_" is one real level, so that a program may still go up by editing the text of a path.
#define ALIAS_LEVELS "/_/_/_/_/_/_"
#define START_FOLDER "/.start" ALIAS_LEVELS

struct path {
    char guest[PATH_MAX];   // absolute, without links, "." or ".."
    char host[PATH_MAX];    // empty if the file is simulated
    struct open_file *file; // if the name stands for an open file, as in /proc/self/fd
};

// Tells fail() why, if it fails.
int32_t paths_start(struct linux_system *system, const char *sysroot);
void paths_stop(struct linux_system *system);
const char *paths_sysroot(const struct linux_system *system);

// The first program's name for the guest: as typed, or under an alias if it would show where its folder is on
// the host. The caller frees it.
char *paths_name_program(struct task *task, const char *host_path);

// Follows a name from the folder that a descriptor or AT_FDCWD gives. The last part need not exist. `flags`
// may hold AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
int32_t path_resolve(struct task *task, int32_t folder, const char *name, uint64_t flags, struct path *path);
int32_t path_resolve_argument(struct task *task, uint64_t folder, uint64_t address, uint64_t flags,
                              struct path *path);

// Keeps the names of current folders and open files right after a rename.
void paths_follow_rename(struct linux_system *system, const struct path *from, const struct path *to,
                         bool exchanged);

// Whether the jail's owner has supplied a file that was missing.
bool path_ask_jail_for(struct task *task, int32_t folder, const char *name);
// Where an absolute name would lead if the guest were not in its jail.
int32_t path_find_outside_jail(struct task *task, const char *name, struct path *path);

// Gives -EINVAL for what is not a link.
int32_t path_read_link(struct task *task, const struct path *path, char target[PATH_MAX]);

int32_t path_status(struct task *task, const struct path *path, struct stat *status);
