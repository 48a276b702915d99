// Linux source trees, and the scripts that work on them.
#pragma once

#include <stdint.h>

// Runs a script of the build rules, whose arguments end with NULL. Returns its output without the final
// newline, which the caller frees; or NULL, with its complaint as the failure.
char *run_driver_script(const char *name, const char *const *arguments);

// Fails unless the path could be a tree or a tarball.
int32_t tree_check_path(const char *kernel);

// Gives the folder that holds a tree or an unpacked tarball; `kernel` is NULL for the built-in one. If there
// are patches, `patched` is a copy that has them applied, and otherwise NULL. The caller frees both.
int32_t tree_prepare(const char *kernel, const char *const *patches, char **folder, char **patched);
