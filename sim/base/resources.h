// Finds the files that pmusim reads at run time, in the build folder or in a prefix that may have moved.
#pragma once

// `name` is relative to the build folder, as in "configs/power8.ini". The caller frees the result.
char *resource_path(const char *name);

// The shared library or program that holds this code. The caller frees the result.
char *own_file(void);

// A name without a slash is looked for in PATH. Gives `name` itself if that fails. The result is never freed.
const char *find_program(const char *name);
