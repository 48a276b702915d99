// The calls that open, make, change and remove files by name.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/memory/space.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

SYSTEM_CALL_HANDLER(sys_openat)
{
    int32_t flags = open_flags_from_guest(task, arguments[2]);
    struct open_file **file = &task->call.held;
    if (!*file) {
        char name[PATH_MAX];
        int32_t result = read_string(task, arguments[1], name, sizeof name);
        if (result >= 0)
            result = file_open(task, (int32_t)arguments[0], name, flags, (mode_t)arguments[3], file);
        if (result < 0)
            return result;
    }
    if (!fifo_has_peer(*file)) {
        if (!(flags & O_NONBLOCK))
            return WAIT_RESTARTABLE;
        if ((flags & O_ACCMODE) == O_WRONLY)
            return -ENXIO;
    }
    file_retain(*file);
    return descriptor_install(task, *file, 0, flags & O_CLOEXEC);
}

SYSTEM_CALL_HANDLER(sys_memfd_create)
{
    struct open_file *file;
    int32_t result = memory_file_create(task->system, 0, &file);
    return result < 0 ? result : descriptor_install(task, file, 0, arguments[1] & MFD_CLOEXEC);
}

SYSTEM_CALL_HANDLER(sys_readlinkat)
{
    struct path path;
    char target[PATH_MAX];
    if ((int32_t)arguments[3] <= 0)
        return -EINVAL;
    int32_t result = path_resolve_argument(task, arguments[0], arguments[1], AT_SYMLINK_NOFOLLOW, &path);
    if (result == 0)
        result = path_read_link(task, &path, target);
    if (result < 0)
        return result;
    size_t length = smaller((size_t)result, (uint32_t)arguments[3]);
    return write_bytes(task, arguments[2], target, length) < 0 ? -EFAULT : (int64_t)length;
}

// Resolves a name that is to be changed. An address of 0 names the descriptor's own file.
static int32_t changeable(struct task *task, uint64_t folder, uint64_t address, uint64_t flags,
                          struct path *path)
{
    if (refuses_change(task->system))
        return -EROFS;
    int32_t result = -EFAULT;
    if (address)
        result = path_resolve_argument(task, folder, address, flags, path);
    else if ((int32_t)folder != AT_FDCWD)
        result = path_resolve(task, (int32_t)folder, "", AT_EMPTY_PATH, path);
    return result == 0 && !*path->host ? -EPERM : result;
}

// Also refuses a name that ends in "." or "..", which resolving would turn into another.
static int32_t removable(struct task *task, uint64_t folder, uint64_t address, struct path *path)
{
    if (refuses_change(task->system))
        return -EROFS;
    char name[PATH_MAX];
    int32_t length = read_string(task, address, name, sizeof name);
    if (length < 0)
        return length;
    while (length > 1 && name[length - 1] == '/')
        name[--length] = 0;
    if (strcmp(basename(name), ".") == 0 || strcmp(basename(name), "..") == 0)
        return -EINVAL;
    int32_t result = path_resolve(task, (int32_t)folder, name, AT_SYMLINK_NOFOLLOW, path);
    return result == 0 && !*path->host ? -EPERM : result;
}

static int64_t finish_creating(struct task *task, int32_t host_outcome, const struct path *path,
                               uint64_t mode)
{
    if (host_outcome < 0)
        return -errno;
    fchmodat(AT_FDCWD, path->host, mode & ALLPERMS & ~task->process->umask, AT_SYMLINK_NOFOLLOW);
    inode_created(task->system, AT_FDCWD, path->host);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_mkdirat)
{
    struct path path;
    int32_t result = changeable(task, arguments[0], arguments[1], AT_SYMLINK_NOFOLLOW, &path);
    return result < 0 ? result : finish_creating(task, mkdir(path.host, S_IRWXU), &path, arguments[2]);
}

SYSTEM_CALL_HANDLER(sys_mknodat)
{
    struct path path;
    mode_t type = arguments[2] & S_IFMT;
    if (type && !S_ISREG(type) && !S_ISFIFO(type))
        return -EPERM;
    int32_t result = changeable(task, arguments[0], arguments[1], AT_SYMLINK_NOFOLLOW, &path);
    return result < 0 ? result : finish_creating(task, mknod(path.host, type, 0), &path, arguments[2]);
}

SYSTEM_CALL_HANDLER(sys_symlinkat)
{
    struct path path;
    char target[PATH_MAX];
    int32_t result = read_string(task, arguments[0], target, sizeof target);
    if (result >= 0)
        result = changeable(task, arguments[1], arguments[2], AT_SYMLINK_NOFOLLOW, &path);
    return result < 0 ? result : finish_creating(task, symlink(target, path.host), &path, 0);
}

SYSTEM_CALL_HANDLER(sys_unlinkat)
{
    struct path path;
    int32_t result = removable(task, arguments[0], arguments[1], &path);
    return result < 0 ? result : host_result(unlinkat(AT_FDCWD, path.host, (int32_t)arguments[2]));
}

SYSTEM_CALL_HANDLER(sys_renameat2)
{
    struct path from;
    struct path to;
    int32_t result = removable(task, arguments[0], arguments[1], &from);
    if (result == 0)
        result = removable(task, arguments[2], arguments[3], &to);
    if (result == 0)
        result =
            (int32_t)host_result(renameat2(AT_FDCWD, from.host, AT_FDCWD, to.host, (uint32_t)arguments[4]));
    if (result == 0)
        paths_follow_rename(task->system, &from, &to, arguments[4] & RENAME_EXCHANGE);
    return result;
}

SYSTEM_CALL_HANDLER(sys_linkat)
{
    struct path from;
    struct path to;
    int32_t result = changeable(task, arguments[0], arguments[1],
                                arguments[4] & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW, &from);
    if (result == 0)
        result = changeable(task, arguments[2], arguments[3], AT_SYMLINK_NOFOLLOW, &to);
    return result < 0 ? result : host_result(link(from.host, to.host));
}

SYSTEM_CALL_HANDLER(sys_fchmodat)
{
    struct path path;
    mode_t mode = arguments[2] & ALLPERMS;
    int32_t result = changeable(task, arguments[0], arguments[1], 0, &path);
    if (result < 0)
        return result;
    return host_result(path.file && path.file->host >= 0 ? fchmod(path.file->host, mode)
                                                         : chmod(path.host, mode));
}

static bool is_own_id(uint64_t id)
{
    return (int32_t)id == -1 || (int32_t)id == GUEST_USER;
}

SYSTEM_CALL_HANDLER(sys_fchownat)
{
    struct path path;
    struct stat status;
    int32_t result = changeable(task, arguments[0], arguments[1], arguments[4], &path);
    if (result == 0)
        result = path_status(task, &path, &status);
    return result < 0 || (is_own_id(arguments[2]) && is_own_id(arguments[3])) ? result : -EPERM;
}

SYSTEM_CALL_HANDLER(sys_utimensat)
{
    struct path path;
    struct stat status;
    struct timespec dates[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (arguments[2] && read_fields(task, arguments[2], dates, "8888") < 0)
        return -EFAULT;
    int32_t result = changeable(task, arguments[0], arguments[1], arguments[3], &path);
    if (result < 0)
        return result;
    if (utimensat(AT_FDCWD, path.host, dates, AT_SYMLINK_NOFOLLOW) < 0 || lstat(path.host, &status) < 0)
        return -errno;
    struct inode *inode = inode_of(task->system, &status);
    if (dates[1].tv_nsec == UTIME_NOW)
        inode_written(task->system, inode);
    else if (dates[1].tv_nsec != UTIME_OMIT)
        inode->written_ns = (uint64_t)dates[1].tv_sec * SECOND_NS + (uint64_t)dates[1].tv_nsec;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_truncate)
{
    struct path path;
    struct stat status;
    int32_t result = changeable(task, CURRENT_FOLDER, arguments[0], 0, &path);
    if (result < 0)
        return result;
    if (truncate(path.host, (off_t)arguments[1]) < 0 || stat(path.host, &status) < 0)
        return -errno;
    inode_written(task->system, inode_of(task->system, &status));
    spaces_recheck_files(task->system);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_umask)
{
    uint32_t old = task->process->umask;
    task->process->umask = arguments[0] & ACCESSPERMS;
    return old;
}

CALL_AS(sys_open, sys_openat, CURRENT_FOLDER, arguments[0], arguments[1], arguments[2])
CALL_AS(sys_creat, sys_openat, CURRENT_FOLDER, arguments[0], O_CREAT | O_WRONLY | O_TRUNC, arguments[1])
CALL_AS(sys_readlink, sys_readlinkat, CURRENT_FOLDER, arguments[0], arguments[1], arguments[2])
CALL_AS(sys_mkdir, sys_mkdirat, CURRENT_FOLDER, arguments[0], arguments[1])
CALL_AS(sys_mknod, sys_mknodat, CURRENT_FOLDER, arguments[0], arguments[1])
CALL_AS(sys_symlink, sys_symlinkat, arguments[0], CURRENT_FOLDER, arguments[1])
CALL_AS(sys_unlink, sys_unlinkat, CURRENT_FOLDER, arguments[0])
CALL_AS(sys_rmdir, sys_unlinkat, CURRENT_FOLDER, arguments[0], AT_REMOVEDIR)
CALL_AS(sys_rename, sys_renameat2, CURRENT_FOLDER, arguments[0], CURRENT_FOLDER, arguments[1])
CALL_AS(sys_renameat, sys_renameat2, arguments[0], arguments[1], arguments[2], arguments[3])
CALL_AS(sys_link, sys_linkat, CURRENT_FOLDER, arguments[0], CURRENT_FOLDER, arguments[1])
CALL_AS(sys_chmod, sys_fchmodat, CURRENT_FOLDER, arguments[0], arguments[1])
CALL_AS(sys_fchmod, sys_fchmodat, arguments[0], 0, arguments[1])
CALL_AS(sys_chown, sys_fchownat, CURRENT_FOLDER, arguments[0], arguments[1], arguments[2])
CALL_AS(sys_lchown, sys_fchownat, CURRENT_FOLDER, arguments[0], arguments[1], arguments[2],
        AT_SYMLINK_NOFOLLOW)
CALL_AS(sys_fchown, sys_fchownat, arguments[0], 0, arguments[1], arguments[2])

const struct call_entry path_calls[] = {
    {"openat", sys_openat},
    {"open", sys_open},
    {"creat", sys_creat},
    {"memfd_create", sys_memfd_create},
    {"readlinkat", sys_readlinkat},
    {"readlink", sys_readlink},
    {"mkdirat", sys_mkdirat},
    {"mkdir", sys_mkdir},
    {"mknodat", sys_mknodat},
    {"mknod", sys_mknod},
    {"symlinkat", sys_symlinkat},
    {"symlink", sys_symlink},
    {"unlinkat", sys_unlinkat},
    {"unlink", sys_unlink},
    {"rmdir", sys_rmdir},
    {"renameat2", sys_renameat2},
    {"renameat", sys_renameat},
    {"rename", sys_rename},
    {"linkat", sys_linkat},
    {"link", sys_link},
    {"fchmodat", sys_fchmodat},
    {"chmod", sys_chmod},
    {"fchmod", sys_fchmod},
    {"fchownat", sys_fchownat},
    {"chown", sys_chown},
    {"lchown", sys_lchown},
    {"fchown", sys_fchown},
    {"utimensat", sys_utimensat},
    {"truncate", sys_truncate},
    {"umask", sys_umask},
    {0},
};
