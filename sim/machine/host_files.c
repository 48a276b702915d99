#include "sim/machine/host_files.h"

#include "sim/base/error.h"
#include "sim/machine/session.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct code_file {
    char *path;
    struct stat status; // when it was first mapped
    struct code_file *next;
};

struct host_files {
    struct session *session;
    struct task_watcher watcher;
    struct code_file *code;
    void *written;   // a tsearch tree of the files that the program itself has opened for writing
    char *complaint; // the first
};

static int compare_inodes(const void *first, const void *second)
{
    const struct stat *one = first;
    const struct stat *other = second;
    if (one->st_dev != other->st_dev)
        return one->st_dev < other->st_dev ? -1 : 1;
    return (one->st_ino > other->st_ino) - (one->st_ino < other->st_ino);
}

static void complain(struct host_files *files, char *complaint)
{
    if (files->complaint)
        free(complaint);
    else
        files->complaint = complaint;
    files->session->machine.state = MACHINE_FAILED;
}

static void note_code(void *context, struct linux_task_id task, const struct linux_mapping *mapping)
{
    (void)task;
    struct host_files *files = context;
    struct stat status;
    if (!mapping->is_file || !(mapping->protection & MEMORY_EXECUTE) || stat(mapping->name, &status))
        return;
    for (const struct code_file *known = files->code; known; known = known->next)
        if (compare_inodes(&known->status, &status) == 0)
            return;
    struct code_file *file = allocate(1, sizeof *file);
    *file = (struct code_file){format_text("%s", mapping->name), status, files->code};
    files->code = file;
}

static void check_not_replaced(struct host_files *files, const struct stat *used, const char *name,
                               const struct output_file *output)
{
    struct stat status;
    if (output->path && stat(output->path, &status) == 0 && compare_inodes(used, &status) == 0)
        complain(files, format_text("the program uses %s, which an output would replace; choose another name",
                                    name));
}

static void note_use(void *context, const char *path, enum linux_file_use use)
{
    struct host_files *files = context;
    const struct recipe *recipe = &files->session->recipe;
    struct stat status;
    if (use == LINUX_FILE_LOOKED_UP || stat(path, &status) || !S_ISREG(status.st_mode))
        return;
    for (size_t index = 0; index < recipe->output_count; index++)
        check_not_replaced(files, &status, recipe->outputs[index].path, &recipe->outputs[index].file);
    check_not_replaced(files, &status, recipe->trace_driver, &files->session->driver_trace);
    if (use == LINUX_FILE_WRITTEN && !tfind(&status, &files->written, compare_inodes))
        tsearch(memcpy(allocate(1, sizeof status), &status, sizeof status), &files->written, compare_inodes);
}

struct host_files *host_files_watch(struct session *session)
{
    struct host_files *files = allocate(1, sizeof *files);
    files->session = session;
    files->watcher.hooks = (struct linux_hooks){.context = files, .mapped = note_code, .used_file = note_use};
    machine_watch_tasks(&session->machine, &files->watcher);
    return files;
}

void host_files_free(struct host_files *files)
{
    if (!files)
        return;
    while (files->code) {
        struct code_file *file = files->code;
        files->code = file->next;
        free(file->path);
        free(file);
    }
    tdestroy(files->written, free);
    free(files->complaint);
    free(files);
}

// Linux would have refused the write with ETXTBSY. A new file under the old name does no harm.
static bool was_overwritten(const struct host_files *files, const struct code_file *file)
{
    struct stat now;
    const struct stat *then = &file->status;
    return stat(file->path, &now) == 0 && compare_inodes(&now, then) == 0 &&
           (now.st_size != then->st_size || memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0) &&
           !tfind(&now, &files->written, compare_inodes);
}

static void check_output(struct host_files *files, const char *name, const struct output_file *output)
{
    int32_t error = files->complaint ? 0 : output_file_error(output);
    if (error)
        complain(files, format_text("cannot write %s: %s", name, strerror(-error)));
}

int32_t host_files_check(struct host_files *files)
{
    const struct recipe *recipe = &files->session->recipe;
    for (const struct code_file *file = files->code; file && !files->complaint; file = file->next)
        if (was_overwritten(files, file))
            complain(files,
                     format_text("%s was changed while the program ran, so the run is void; run it again",
                                 file->path));
    for (size_t index = 0; index < recipe->output_count; index++)
        check_output(files, recipe->outputs[index].path, &recipe->outputs[index].file);
    check_output(files, recipe->trace_driver, &files->session->driver_trace);
    return files->complaint ? fail("%s", files->complaint) : 0;
}
