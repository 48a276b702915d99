// Lists folders, in the order of their names' bytes whatever the host's, and changes the current one.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/files/virtual.h"

#include <dirent.h>
#include <unistd.h>

struct entry {
    char *name;
    mode_t type; // or 0 to ask the host
};

struct folder {
    struct entry *entries; // as they were when position 0 was read
    size_t count;
    size_t position;
};

static void forget_entries(struct folder *folder)
{
    while (folder->count)
        free(folder->entries[--folder->count].name);
}

static int64_t folder_seek(struct open_file *file, int64_t offset, int32_t whence)
{
    struct folder *folder = file->state;
    if (whence == SEEK_SET && offset >= 0)
        folder->position = (size_t)offset;
    else if (whence != SEEK_CUR || offset)
        return -EINVAL;
    return (int64_t)folder->position;
}

static void folder_close(struct open_file *file)
{
    struct folder *folder = file->state;
    forget_entries(folder);
    free(folder->entries);
    free(folder);
}

static const struct file_operations folder_operations = {.seek = folder_seek, .close = folder_close};

struct open_file *folder_open(struct linux_system *system, int32_t flags)
{
    struct open_file *file =
        file_create(system, &folder_operations, flags, allocate(1, sizeof(struct folder)));
    file->type = S_IFDIR;
    return file;
}

static void add_entry(struct folder *folder, const char *name, mode_t type)
{
    if (__builtin_popcountll(folder->count) <= 1)
        folder->entries = reallocate(folder->entries, 2 * folder->count + 1, sizeof *folder->entries);
    folder->entries[folder->count++] = (struct entry){copy_text(name), type};
}

static void add_virtual_entry(const struct virtual_node *node, void *context)
{
    struct folder *folder = context;
    for (size_t i = 0; i < folder->count; i++)
        if (strcmp(folder->entries[i].name, node->path) == 0)
            return;
    add_entry(folder, node->path, node->type);
}

static int32_t add_host_entries(struct folder *folder, int32_t host)
{
    struct dirent **list;
    int32_t count = scandirat(host, ".", &list, NULL, NULL);
    if (count < 0)
        return -errno;
    for (int32_t i = 0; i < count; i++) {
        add_entry(folder, list[i]->d_name, 0);
        free(list[i]);
    }
    free(list);
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static int32_t list_entries(struct task *task, struct open_file *file)
{
    struct folder *folder = file->state;
    int32_t result = 0;
    forget_entries(folder);
    if (file->host >= 0) {
        result = add_host_entries(folder, file->host);
    } else {
        add_entry(folder, ".", S_IFDIR);
        add_entry(folder, "..", S_IFDIR);
        virtual_list(task, file->path, add_virtual_entry, folder);
    }
    if (folder->count)
        qsort(folder->entries, folder->count, sizeof *folder->entries, compare_entries);
    return result;
}

// Returns the record's size, or 0 if the file has gone.
static size_t describe_entry(struct task *task, const struct open_file *file, struct dirent64 *record)
{
    const struct folder *folder = file->state;
    const struct entry *entry = &folder->entries[folder->position];
    struct stat status = {.st_mode = entry->type};
    if (!entry->type && fstatat(file->host, entry->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    size_t size = (offsetof(struct dirent64, d_name) + strlen(entry->name) + sizeof(uint64_t)) /
                  sizeof(uint64_t) * sizeof(uint64_t);
    memset(record, 0, sizeof *record);
    record->d_ino = entry->type ? path_number(entry->name) : inode_of(task->system, &status)->number;
    record->d_off = (off_t)folder->position + 1;
    record->d_reclen = (uint16_t)size;
    record->d_type = IFTODT(status.st_mode);
    snprintf(record->d_name, sizeof record->d_name, "%s", entry->name);
    convert_fields(task, record, DIRENT_WIDTHS);
    return size;
}

SYSTEM_CALL_HANDLER(sys_getdents64)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file || file->operations != &folder_operations)
        return file ? -ENOTDIR : -EBADF;
    struct folder *folder = file->state;
    int64_t used = folder->position == 0 || !folder->count ? list_entries(task, file) : 0;
    for (; used >= 0 && folder->position < folder->count; folder->position++) {
        struct dirent64 record;
        size_t size = describe_entry(task, file, &record);
        if ((size_t)used + size > (uint32_t)arguments[2])
            return used ? used : -EINVAL;
        if (write_bytes(task, arguments[1] + (uint64_t)used, &record, size) < 0)
            return -EFAULT;
        used += (int64_t)size;
    }
    return used;
}

static int64_t change_folder(struct task *task, const struct path *path)
{
    struct stat status;
    int32_t result = path_status(task, path, &status);
    if (result < 0 || !S_ISDIR(status.st_mode))
        return result < 0 ? result : -ENOTDIR;
    free(task->process->folder);
    task->process->folder = copy_text(path->guest);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_chdir)
{
    struct path path;
    int32_t result = path_resolve_argument(task, CURRENT_FOLDER, arguments[0], 0, &path);
    return result < 0 ? result : change_folder(task, &path);
}

SYSTEM_CALL_HANDLER(sys_fchdir)
{
    struct path path;
    int32_t result = path_resolve(task, (int32_t)arguments[0], "", AT_EMPTY_PATH, &path);
    return result < 0 ? result : change_folder(task, &path);
}

SYSTEM_CALL_HANDLER(sys_getcwd)
{
    size_t size = strlen(task->process->folder) + 1;
    if (size > arguments[1])
        return -ERANGE;
    return write_bytes(task, arguments[0], task->process->folder, size) < 0 ? -EFAULT : (int64_t)size;
}

const struct call_entry folder_calls[] = {
    {"getdents64", sys_getdents64}, {"chdir", sys_chdir}, {"fchdir", sys_fchdir}, {"getcwd", sys_getcwd}, {0},
};
