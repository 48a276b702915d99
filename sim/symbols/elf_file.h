// Opens ELF files, and finds their detached debug files.
#pragma once

#include <libelf.h>
#include <stdbool.h>

struct debug_roots {
    const char *sysroot; // searched as if it were /; or NULL
    bool only_sysroot;   // and / itself is not
};

// A copy in memory, which a later change to the file cannot spoil. Fails with NULL.
Elf *elf_file_open(const char *path);

// By build id, and then by .gnu_debuglink, in the places where GDB looks. NULL if there is none that matches.
Elf *elf_file_find_debug(Elf *elf, const char *path, const struct debug_roots *roots);
