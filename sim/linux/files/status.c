// What stat and its kin say about a file.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/files/virtual.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <search.h>
#include <unistd.h>

enum {
    HOST_DEVICE = 1,
    SIMULATED_DEVICE = 2,
    SECTOR_BYTES = 512
};

static int compare_inodes(const void *left_pointer, const void *right_pointer)
{
    const struct inode *left = left_pointer;
    const struct inode *right = right_pointer;
    if (left->host_device != right->host_device)
        return left->host_device < right->host_device ? -1 : 1;
    return (left->host_number > right->host_number) - (left->host_number < right->host_number);
}

struct inode *inode_of(struct linux_system *system, const struct stat *host_status)
{
    struct inode key = {.host_device = host_status->st_dev, .host_number = host_status->st_ino};
    struct inode **found = tfind(&key, &system->inodes, compare_inodes);
    if (found)
        return *found;
    struct inode *inode = allocate(1, sizeof *inode);
    *inode = key;
    inode->number = ++system->inode_count;
    tsearch(inode, &system->inodes, compare_inodes);
    return inode;
}

void inode_written(struct linux_system *system, struct inode *inode)
{
    if (inode)
        inode->written_ns = BOOT_DATE_NS + system_now(system);
}

void inode_created(struct linux_system *system, int32_t host_folder, const char *host_path)
{
    struct stat status;
    uint64_t number = system->inode_count + 1;
    if (fstatat(host_folder, host_path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return;
    struct inode *inode = inode_of(system, &status);
    inode->number = system->inode_count = number;
    inode_written(system, inode);
}

void inodes_free(struct linux_system *system)
{
    tdestroy(system->inodes, free);
}

// FNV-1a.
uint64_t path_number(const char *path)
{
    uint32_t hash = UINT32_C(2166136261);
    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * UINT32_C(16777619);
    return hash;
}

static void set_dates(struct stat *status, struct timespec date)
{
    status->st_atim = status->st_mtim = status->st_ctim = date;
}

struct stat simulated_status(mode_t mode, uint64_t number)
{
    struct stat status = {.st_dev = SIMULATED_DEVICE,
                          .st_ino = number,
                          .st_nlink = 1,
                          .st_mode = mode | S_IRUSR | S_IWUSR | (S_ISDIR(mode) ? S_IXUSR : 0),
                          .st_uid = GUEST_USER,
                          .st_gid = GUEST_USER,
                          .st_blksize = PAGE_BYTES};
    set_dates(&status, (struct timespec){.tv_sec = BOOT_DATE_NS / SECOND_NS});
    return status;
}

// What a guest may know of a file: nothing in it comes from the host but type, permissions, size, links, and
// the date of a file that no guest has written.
static void hide_host(struct linux_system *system, struct stat *status)
{
    const struct stat host = *status;
    const struct inode *inode = inode_of(system, &host);
    *status = simulated_status(0, inode->number);
    status->st_dev = HOST_DEVICE;
    status->st_mode = host.st_mode;
    status->st_rdev = host.st_rdev;
    status->st_size = S_ISDIR(host.st_mode) ? PAGE_BYTES : host.st_size;
    status->st_blocks = (status->st_size + PAGE_BYTES - 1) / PAGE_BYTES * (PAGE_BYTES / SECTOR_BYTES);
    if (!S_ISDIR(host.st_mode))
        status->st_nlink = host.st_nlink;
    if (inode->written_ns)
        set_dates(status, (struct timespec){(time_t)(inode->written_ns / SECOND_NS),
                                            (int64_t)(inode->written_ns % SECOND_NS)});
    else if (S_ISREG(host.st_mode))
        set_dates(status, host.st_mtim);
}

static int32_t file_status(const struct open_file *file, struct stat *status)
{
    if (file->inode && file->host >= 0) {
        if (fstat(file->host, status) < 0)
            return -errno;
        hide_host(file->system, status);
    } else {
        *status = simulated_status(file->type, file->path ? path_number(file->path) : file->serial);
    }
    return 0;
}

static int32_t host_path_status(struct linux_system *system, const char *host_path, struct stat *status)
{
    if (lstat(host_path, status) < 0)
        return -errno;
    hide_host(system, status);
    return 0;
}

int32_t path_status(struct task *task, const struct path *path, struct stat *status)
{
    if (path->file)
        return file_status(path->file, status);
    return *path->host ? host_path_status(task->system, path->host, status)
                       : virtual_status(task, path->guest, status);
}

static int32_t status_at(struct task *task, uint64_t folder, uint64_t name, uint64_t flags,
                         struct stat *status)
{
    struct path path;
    int32_t result = path_resolve_argument(task, folder, name, flags, &path);
    return result < 0 ? result : path_status(task, &path, status);
}

SYSTEM_CALL_HANDLER(sys_newfstatat)
{
    struct stat status;
    int32_t result = status_at(task, arguments[0], arguments[1], arguments[3], &status);
    return result < 0 ? result : write_stat(task, arguments[2], &status);
}

SYSTEM_CALL_HANDLER(sys_statx)
{
    struct stat status;
    int32_t result = status_at(task, arguments[0], arguments[1], arguments[2], &status);
    return result < 0 ? result : write_statx(task, arguments[4], &status);
}

CALL_AS(sys_stat, sys_newfstatat, CURRENT_FOLDER, arguments[0], arguments[1], 0)
CALL_AS(sys_lstat, sys_newfstatat, CURRENT_FOLDER, arguments[0], arguments[1], AT_SYMLINK_NOFOLLOW)

SYSTEM_CALL_HANDLER(sys_fstat)
{
    struct stat status;
    const struct open_file *file = descriptor_file(task, arguments[0]);
    int32_t result = file ? file_status(file, &status) : -EBADF;
    return result < 0 ? result : write_stat(task, arguments[1], &status);
}

SYSTEM_CALL_HANDLER(sys_faccessat2)
{
    struct path path;
    struct stat status;
    int32_t result = path_resolve_argument(task, arguments[0], arguments[1], arguments[3], &path);
    if (result < 0)
        return result;
    if (*path.host)
        return host_result(faccessat(AT_FDCWD, path.host, (int32_t)arguments[2], AT_SYMLINK_NOFOLLOW));
    return path_status(task, &path, &status);
}

CALL_AS(sys_faccessat, sys_faccessat2, arguments[0], arguments[1], arguments[2], 0)
CALL_AS(sys_access, sys_faccessat2, CURRENT_FOLDER, arguments[0], arguments[1], 0)

static uint64_t file_system_type(const char *guest_path, mode_t type)
{
    if (!*guest_path && S_ISFIFO(type))
        return PIPEFS_MAGIC;
    if (!*guest_path && S_ISSOCK(type))
        return SOCKFS_MAGIC;
    if (!*guest_path)
        return S_ISREG(type) ? TMPFS_MAGIC : ANON_INODE_FS_MAGIC;
    if (fnmatch("/proc", guest_path, FNM_LEADING_DIR) == 0)
        return PROC_SUPER_MAGIC;
    return fnmatch("/sys", guest_path, FNM_LEADING_DIR) == 0 ? SYSFS_MAGIC : EXT4_SUPER_MAGIC;
}

// The host's files are always on a half-empty disk of 1 TiB.
static int64_t write_statfs(struct task *task, const struct path *path, uint64_t address)
{
    enum {
        FLAGS_ARE_VALID = 0x20
    };
    struct stat status;
    int32_t result = path_status(task, path, &status);
    if (result < 0)
        return result;
    uint64_t type = file_system_type(path->guest, status.st_mode);
    uint64_t blocks = type == EXT4_SUPER_MAGIC ? (UINT64_C(1) << 40) / PAGE_BYTES : 0;
    const uint64_t words[15] = {type,       PAGE_BYTES, blocks,   blocks / 2, blocks / 2,     blocks,
                                blocks / 2, 0,          NAME_MAX, PAGE_BYTES, FLAGS_ARE_VALID};
    return write_words(task, address, words, LENGTH_OF(words));
}

SYSTEM_CALL_HANDLER(sys_statfs)
{
    struct path path;
    int32_t result = path_resolve_argument(task, CURRENT_FOLDER, arguments[0], 0, &path);
    return result < 0 ? result : write_statfs(task, &path, arguments[1]);
}

SYSTEM_CALL_HANDLER(sys_fstatfs)
{
    struct path path;
    if (!descriptor_file(task, arguments[0]))
        return -EBADF;
    int32_t result = path_resolve(task, (int32_t)arguments[0], "", AT_EMPTY_PATH, &path);
    return result < 0 ? result : write_statfs(task, &path, arguments[1]);
}

// POWER's C library uses these two, which pass the structure's size first.
CALL_AS(sys_statfs64, sys_statfs, arguments[0], arguments[2])
CALL_AS(sys_fstatfs64, sys_fstatfs, arguments[0], arguments[2])

SYSTEM_CALL_HANDLER(no_attributes)
{
    return -EOPNOTSUPP;
}

const struct call_entry status_calls[] = {
    {"newfstatat", sys_newfstatat},
    {"statx", sys_statx},
    {"stat", sys_stat},
    {"lstat", sys_lstat},
    {"fstat", sys_fstat},
    {"faccessat2", sys_faccessat2},
    {"faccessat", sys_faccessat},
    {"access", sys_access},
    {"statfs", sys_statfs},
    {"fstatfs", sys_fstatfs},
    {"statfs64", sys_statfs64},
    {"fstatfs64", sys_fstatfs64},
    {"getxattr", no_attributes},
    {"lgetxattr", no_attributes},
    {"fgetxattr", no_attributes},
    {"setxattr", no_attributes},
    {"lsetxattr", no_attributes},
    {"fsetxattr", no_attributes},
    {"listxattr", no_attributes},
    {"llistxattr", no_attributes},
    {"flistxattr", no_attributes},
    {0},
};
