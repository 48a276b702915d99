#include "sim/linux/memory/program.h"

#include "sim/linux/abi/abi.h"
#include "sim/linux/files/files.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/linux/vdso/vdso.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_SCRIPT_DEPTH = 4,
    SCRIPT_LINE_BYTES = 256
};

struct program {
    struct open_file *file;
    struct open_file *interpreter_file;
    struct image image;
    struct image interpreter;
};

struct script {
    char line[SCRIPT_LINE_BYTES];
    const char *interpreter;
    const char *argument; // or empty
};

void strings_insert(struct strings *strings, size_t index, const char *text)
{
    if (__builtin_popcountll(strings->count) <= 1)
        strings->items = reallocate(strings->items, 2 * strings->count + 1, sizeof(char *));
    memmove(&strings->items[index + 1], &strings->items[index], (strings->count++ - index) * sizeof(char *));
    strings->items[index] = copy_text(text);
    strings->bytes += strlen(text) + 1 + sizeof(uint64_t);
}

void strings_remove(struct strings *strings, size_t index)
{
    strings->bytes -= strlen(strings->items[index]) + 1 + sizeof(uint64_t);
    free(strings->items[index]);
    memmove(&strings->items[index], &strings->items[index + 1], (--strings->count - index) * sizeof(char *));
}

static void strings_free(struct strings *strings)
{
    while (strings->count)
        strings_remove(strings, strings->count - 1);
    free(strings->items);
}

void command_free(struct command *command)
{
    strings_free(&command->arguments);
    strings_free(&command->environment);
}

static bool read_script(int32_t host_descriptor, struct script *script)
{
    char line[SCRIPT_LINE_BYTES] = {0};
    if (pread(host_descriptor, line, sizeof line - 1, 0) < 2 || memcmp(line, "#!", 2) != 0)
        return false;
    memcpy(script->line, line, sizeof line);
    size_t length = strcspn(script->line, "\n");
    while (strchr(" \t\r", script->line[length - 1]))
        length--;
    script->line[length] = 0;
    char *name = script->line + 2 + strspn(script->line + 2, " \t");
    char *name_end = name + strcspn(name, " \t");
    script->interpreter = name;
    script->argument = name_end + strspn(name_end, " \t");
    *name_end = 0;
    return *name;
}

static int32_t identify(const char *path, enum isa *isa, uint32_t depth)
{
    struct stat status;
    struct script script;
    struct image image;
    if (stat(path, &status) < 0)
        return fail("%s: %s; give the path of a program", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail("%s: it is %s; give the path of a program", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    int32_t file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail("%s: %s; make it readable", path, strerror(errno));
    bool is_script = depth < MAX_SCRIPT_DEPTH && read_script(file, &script);
    int32_t result = is_script ? identify(script.interpreter, isa, depth + 1) : image_read(file, &image);
    close(file);
    if (result < 0)
        return fail("%s: %s%s", path, is_script ? "its interpreter " : "", failure());
    if (!is_script)
        *isa = image.isa;
    return 0;
}

int32_t linux_identify_program(const char *path, enum isa *isa)
{
    return identify(path, isa, 0) < 0 ? fail("cannot run %s", failure()) : 0;
}

// The first program needs no permission to execute: it may have lost that on its way from another machine.
static int32_t open_executable(struct task *task, const char *path, struct open_file **file)
{
    struct stat status;
    int32_t result = file_open(task, AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0, file);
    if (result == 0 &&
        (!(*file)->host_path || fstat((*file)->host, &status) < 0 || !S_ISREG(status.st_mode) ||
         (task->process->space && !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))))
        result = -EACCES;
    if (result < 0)
        fail("%s", strerror(-result));
    return result;
}

static int32_t read_image(struct task *task, const struct open_file *file, struct image *image)
{
    int32_t result = image_read(file->host, image);
    if (result < 0 || image->isa == task->system->abi->isa)
        return result;
    fail("it is for %s, not %s", abi_of(image->isa)->description, task->system->abi->description);
    if (task->process->space)
        warn_once(task->system, "the program cannot execute %s: %s", file->path, failure());
    return -ENOEXEC;
}

static int32_t open_program(struct task *task, const char *path, struct strings *arguments,
                            struct program *program, uint32_t depth)
{
    struct script script;
    int32_t result = open_executable(task, path, &program->file);
    if (result < 0)
        return result;
    if (depth == MAX_SCRIPT_DEPTH || !read_script(program->file->host, &script))
        return read_image(task, program->file, &program->image);
    file_release(program->file);
    program->file = NULL;
    strings_remove(arguments, 0);
    strings_insert(arguments, 0, path);
    if (*script.argument)
        strings_insert(arguments, 0, script.argument);
    strings_insert(arguments, 0, script.interpreter);
    return open_program(task, script.interpreter, arguments, program, depth + 1);
}

static int32_t open_interpreter(struct task *task, struct program *program)
{
    const char *path = program->image.interpreter;
    int32_t result = open_executable(task, path, &program->interpreter_file);
    if (result == 0)
        result = read_image(task, program->interpreter_file, &program->interpreter);
    if (result < 0)
        fail("its dynamic loader %s in the sysroot %s: %s; name the folder that holds its libraries with "
             "--sysroot, or link it with -static",
             path, paths_sysroot(task->system), failure());
    return result;
}

static int32_t fill_space(struct task *task, const char *path, const struct command *command,
                          struct program *program)
{
    struct address_space *space = task->process->space;
    const struct image *first = program->interpreter_file ? &program->interpreter : &program->image;
    int32_t result = image_map(&program->image, space, program->file, task->system->abi->pie_base);
    if (result == 0 && program->interpreter_file)
        result = image_map(&program->interpreter, space, program->interpreter_file, 0);
    if (result < 0)
        return result;
    space->has_function_descriptors = program->image.has_function_descriptors;
    space->heap_start = space->heap_end = program->image.end + program->image.bias;
    result = stack_build(task, path, command, &program->image, program->interpreter.bias);
    if (result == 0)
        result = vdso_map(space);
    if (result == 0)
        result = abi_enter_function(task, first->entry + first->bias, first->bias);
    if (result < 0)
        fail("its stack and entry point cannot be set up: %s", strerror(-result));
    return result;
}

static void forget_old_program(struct task *task)
{
    struct process *process = task->process;
    for (uint32_t i = 0; i < MAX_DESCRIPTORS; i++)
        if (process->descriptors[i].close_on_exec)
            descriptor_close(process, i);
    for (size_t i = 1; i <= MAX_SIGNAL; i++)
        process->actions[i] =
            (struct signal_action){.handler = process->actions[i].handler == HANDLER_IGNORE};
    for (size_t i = INTERVAL_TIMERS; i < MAX_TIMERS; i++)
        process->timers[i] = (struct timer){0};
    task->signal_stack_size = 0;
    process->holds_parent = false;
}

static void switch_program(struct task *task, struct address_space *space, const char *path,
                           const struct program *program)
{
    struct process *process = task->process;
    futex_release_task(task);
    task_take_over_process(task);
    account_memory(process);
    space_release(process->space);
    process->space = space;
    forget_old_program(task);
    free(process->program);
    process->program = copy_text(program->file->path);
    snprintf(task->name, sizeof task->name, "%s", basename(path));
    if (!task->context)
        task->context = executor_context_create(space->executor);
    executor_context_save(space->executor, task->context);
    NOTIFY(task->system, executed, task_id(task), task->name);
    space_announce(task, 0, NEVER);
}

static int32_t load(struct task *task, const char *path, const struct command *command,
                    struct program *program)
{
    struct address_space *old = task->process->space;
    // A program that was linked for smaller pages gets them, as if from another kernel.
    uint64_t page_size = smaller(task->system->cpus.page_size, program->image.page_size);
    if (program->interpreter_file)
        page_size = smaller(page_size, program->interpreter.page_size);
    struct address_space *space = space_create(task->system, page_size);
    if (!space) {
        fail("Unicorn could not be started; check that enough memory is free");
        return -ENOMEM;
    }
    task->process->space = space;
    int32_t result = fill_space(task, path, command, program);
    task->process->space = old;
    if (result < 0)
        space_release(space);
    else
        switch_program(task, space, path, program);
    return result;
}

int32_t program_execute(struct task *task, const char *path, struct command *command)
{
    struct program program = {0};
    int32_t result = open_program(task, path, &command->arguments, &program, 0);
    if (result == 0 && *program.image.interpreter)
        result = open_interpreter(task, &program);
    if (result == 0)
        result = load(task, path, command, &program);
    file_release(program.file);
    file_release(program.interpreter_file);
    if (result < 0)
        fail("cannot run %s: %s", command->shown_name, failure());
    return result;
}
