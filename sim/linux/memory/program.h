// Replaces a process's program, as execve does.
#pragma once

#include "sim/linux/memory/image.h"

enum {
    MAX_COMMAND_BYTES = STACK_BYTES / 4 // of arguments and environment, with their pointers
};

struct strings {
    char **items;
    size_t count;
    size_t bytes;
};

struct command {
    struct strings arguments;
    struct strings environment;
    const char *shown_name; // for messages
};

void strings_insert(struct strings *strings, size_t index, const char *text);
void strings_remove(struct strings *strings, size_t index);
void command_free(struct command *command);

// On failure, tells fail() why and leaves the process as it was.
int32_t program_execute(struct task *task, const char *path, struct command *command);

// Maps the stack of the task's new address space, fills it, and sets the stack pointer.
int32_t stack_build(struct task *task, const char *path, const struct command *command,
                    const struct image *program, uint64_t interpreter_base);
