#include "sim/linux/files/virtual.h"

#include "sim/linux/tasks/tasks.h"

#include <fcntl.h>
#include <unistd.h>

struct virtual_file {
    struct virtual_file *next;
    char *path;
    mode_t type;
    char *text;
    void (*print)(const struct task *task, FILE *stream);
};

static struct virtual_file *add(struct linux_system *system, const char *path, mode_t type)
{
    struct virtual_file *file = allocate(1, sizeof *file);
    *file = (struct virtual_file){.next = system->virtual_files, .path = copy_text(path), .type = type};
    return system->virtual_files = file; // the newest is found first
}

void linux_add_file(struct linux_system *system, const char *path, const char *text)
{
    add(system, path, S_IFREG)->text = copy_text(text);
}

void linux_add_link(struct linux_system *system, const char *path, const char *target)
{
    add(system, path, S_IFLNK)->text = copy_text(target);
}

void virtual_add_printed(struct linux_system *system, const char *path,
                         void (*print)(const struct task *task, FILE *stream))
{
    add(system, path, S_IFREG)->print = print;
}

void virtual_stop(struct linux_system *system)
{
    while (system->virtual_files) {
        struct virtual_file *file = system->virtual_files;
        system->virtual_files = file->next;
        free(file->path);
        free(file->text);
        free(file);
    }
}

static void visit_all(struct task *task, const char *wanted, virtual_visitor *visit, void *context)
{
    char pid[NAME_BYTES];
    char thread[2 * NAME_BYTES];
    snprintf(thread, sizeof thread, "%d/task/%d", task->process->pid, task->tid);
    visit(&(struct virtual_node){.path = "/proc/thread-self", .type = S_IFLNK, .text = thread}, context);
    snprintf(pid, sizeof pid, "%d", task->process->pid);
    visit(&(struct virtual_node){.path = "/proc/self", .type = S_IFLNK, .text = pid}, context);
    for (const struct virtual_file *file = task->system->virtual_files; file; file = file->next)
        visit(&(struct virtual_node){.path = file->path,
                                     .type = file->type,
                                     .text = file->text,
                                     .print = file->print,
                                     .task = task},
              context);
    FOR_EACH_TASK (other, task->system)
        if (other == process_task(task->system, other->process))
            virtual_visit_process(other, wanted, visit, context);
}

struct search {
    const char *path;
    struct virtual_node found; // type 0 if there is none
    char *text;
};

// A folder exists because something is in it.
static void match(const struct virtual_node *node, void *context)
{
    struct search *search = context;
    size_t length = strlen(search->path);
    if (search->found.type || strncmp(node->path, search->path, length) != 0)
        return;
    if (node->path[length] == '/') {
        search->found.type = S_IFDIR;
    } else if (!node->path[length]) {
        search->found = *node;
        search->text = node->text ? copy_text(node->text) : NULL;
    }
}

// The caller frees `text`.
static struct search find(struct task *task, const char *path)
{
    struct search search = {.path = path};
    visit_all(task, path, match, &search);
    return search;
}

struct listing {
    const char *folder;
    virtual_visitor *visit;
    void *context;
};

static void list_child(const struct virtual_node *node, void *context)
{
    const struct listing *listing = context;
    size_t length = strlen(listing->folder);
    if (strncmp(node->path, listing->folder, length) != 0 || node->path[length] != '/')
        return;
    const char *name = node->path + length + 1;
    char *child = format_text("%.*s", (int32_t)strcspn(name, "/"), name);
    listing->visit(&(struct virtual_node){.path = child, .type = strchr(name, '/') ? S_IFDIR : node->type},
                   listing->context);
    free(child);
}

void virtual_list(struct task *task, const char *folder, virtual_visitor *visit, void *context)
{
    visit_all(task, folder, list_child, &(struct listing){folder, visit, context});
}

int32_t virtual_status(struct task *task, const char *path, struct stat *status)
{
    struct search search = find(task, path);
    free(search.text);
    *status = simulated_status(search.found.type, path_number(path));
    return search.found.type ? 0 : -ENOENT;
}

int32_t virtual_read_link(struct task *task, const char *path, char target[PATH_MAX])
{
    struct search search = find(task, path);
    int32_t result = search.found.type ? -EINVAL : -ENOENT;
    if (S_ISLNK(search.found.type))
        result = snprintf(target, PATH_MAX, "%s", search.text);
    free(search.text);
    return result;
}

struct open_file *virtual_descriptor(struct task *task, const char *path)
{
    if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return NULL;
    struct search search = find(task, path);
    free(search.text);
    return search.found.file;
}

// The contents are fixed when the file is opened.
static int32_t open_text(struct task *task, const struct search *search, struct open_file **file)
{
    int32_t result = memory_file_create(task->system, 0, file);
    if (result < 0)
        return result;
    FILE *stream = fdopen(dup((*file)->host), "w");
    if (!stream) {
        file_release(*file);
        *file = NULL;
        return -EMFILE;
    }
    if (search->text)
        fputs(search->text, stream);
    else if (search->found.print)
        search->found.print(search->found.task, stream);
    fclose(stream);
    lseek((*file)->host, 0, SEEK_SET);
    (*file)->flags = O_RDONLY;
    return 0;
}

// A task's comm, which is opened to be written. The file's state is the task's id.
static int64_t name_write(struct open_file *file, struct task *task, const void *bytes, size_t size)
{
    struct task *named = task_find(task->system, *(int32_t *)file->state);
    if (!named || named->process != task->process)
        return named ? -EINVAL : -ESRCH;
    task_rename(named, bytes, size);
    return (int64_t)size;
}

static const struct file_operations name_operations = {
    .read = file_read_host, .write = name_write, .close = file_free_state};

static int32_t open_name(struct task *task, const struct search *search, int32_t flags,
                         struct open_file **file)
{
    int32_t result = open_text(task, search, file);
    if (result < 0)
        return result;
    (*file)->operations = &name_operations;
    (*file)->flags = flags & O_ACCMODE;
    (*file)->state = allocate(1, sizeof(int32_t));
    *(int32_t *)(*file)->state = search->found.task->tid;
    return 0;
}

int32_t virtual_open(struct task *task, const char *path, int32_t flags, struct open_file **file)
{
    struct search search = find(task, path);
    int32_t result = 0;
    if (!search.found.type)
        result = -ENOENT;
    else if (S_ISLNK(search.found.type))
        result = -ELOOP;
    else if ((flags & O_ACCMODE) != O_RDONLY)
        result = search.found.names_task ? open_name(task, &search, flags, file) : -EACCES;
    else if (S_ISDIR(search.found.type))
        *file = folder_open(task->system, flags);
    else
        result = flags & O_DIRECTORY ? -ENOTDIR : open_text(task, &search, file);
    free(search.text);
    return result;
}
