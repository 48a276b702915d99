// Opens files, and gives a guest the host's: plain files, devices, and pmusim's own standard streams.
#include "sim/linux/files/paths.h"
#include "sim/linux/files/virtual.h"
#include "sim/linux/memory/space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ZERO_DEVICE makedev(1, 5)
#define RANDOM_DEVICE makedev(1, 8)
#define URANDOM_DEVICE makedev(1, 9)

int64_t file_read_host(struct open_file *file, __attribute__((unused)) struct task *task, void *bytes,
                       size_t size)
{
    return host_result(read(file->host, bytes, size));
}

static int64_t plain_write(struct open_file *file, struct task *task, const void *bytes, size_t size)
{
    inode_written(task->system, file->inode);
    int64_t result = host_result(write(file->host, bytes, size));
    if (file->inode && file->inode->padded)
        spaces_recheck_files(task->system);
    return result;
}

static int64_t plain_seek(struct open_file *file, int64_t offset, int32_t whence)
{
    return whence > SEEK_END ? -EINVAL
                             : host_result(lseek(file->host, offset, whence)); // holes are the host's affair
}

static int32_t plain_map(struct open_file *file, __attribute__((unused)) struct task *task,
                         struct mapping *mapping)
{
    struct stat status;
    if (S_ISREG(file->type))
        return 0;
    if (mapping->shared || fstat(file->host, &status) < 0 || status.st_rdev != ZERO_DEVICE)
        return -ENODEV;
    mapping->file = NULL;
    mapping->offset = 0;
    return 0;
}

static const struct file_operations plain_operations = {
    .name = "file:[0]", .read = file_read_host, .write = plain_write, .seek = plain_seek, .map = plain_map};

static int64_t random_read(__attribute__((unused)) struct open_file *file, struct task *task, void *bytes,
                           size_t size)
{
    random_bytes(task->system, bytes, size);
    return (int64_t)size;
}

static const struct file_operations random_operations = {
    .name = "/dev/urandom", .read = random_read, .seek = plain_seek};

// Unlike read and write, poll is ended by a signal whatever the flags of its handler.
static bool await_host(int32_t host, int16_t events, int32_t timeout)
{
    return poll(&(struct pollfd){.fd = host, .events = events}, 1, timeout) > 0;
}

// Fills the buffer, so that the writer's timing never shows. Simulated time stands still meanwhile.
static int64_t stream_read(struct open_file *file, __attribute__((unused)) struct task *task, void *bytes,
                           size_t size)
{
    size_t done = 0;
    while (done < size) {
        if (!await_host(file->host, POLLIN, -1))
            return done ? (int64_t)done : REPEAT_CALL;
        ssize_t part = read(file->host, (char *)bytes + done, size - done);
        if (part <= 0)
            return done ? (int64_t)done : host_result(part);
        done += (size_t)part;
    }
    return (int64_t)done;
}

static int64_t stream_write(struct open_file *file, __attribute__((unused)) struct task *task,
                            const void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        if (!await_host(file->host, POLLOUT, -1))
            return done ? (int64_t)done : REPEAT_CALL;
        ssize_t part = write(file->host, (const char *)bytes + done, smaller(size - done, PIPE_BUF));
        if (part < 0 && errno != EAGAIN && errno != EINTR)
            return done ? (int64_t)done : -errno;
        done += part > 0 ? (size_t)part : 0;
    }
    return (int64_t)done;
}

static const struct file_operations stream_operations = {
    .name = "pipe:[0]", .read = stream_read, .write = stream_write};

static uint32_t terminal_poll(struct open_file *file, struct task *task)
{
    if (await_host(file->host, POLLIN, 0))
        return POLLIN | POLLOUT;
    task->call.wants_terminal = true;
    task->call.terminal = file->host;
    return POLLOUT;
}

static int64_t terminal_read(struct open_file *file, struct task *task, void *bytes, size_t size)
{
    return terminal_poll(file, task) & POLLIN ? file_read_host(file, task, bytes, size) : -EAGAIN;
}

static const struct file_operations terminal_operations = {.name = "/dev/tty",
                                                           .read = terminal_read,
                                                           .write = stream_write,
                                                           .ioctl = terminal_ioctl,
                                                           .poll = terminal_poll};

static struct open_file *create_for_host(struct linux_system *system, int32_t host, const struct stat *status,
                                         int32_t flags)
{
    const struct file_operations *operations = &plain_operations;
    if (S_ISDIR(status->st_mode))
        return folder_open(system, flags);
    if (S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode))
        operations = &stream_operations;
    else if (S_ISCHR(status->st_mode) &&
             (status->st_rdev == RANDOM_DEVICE || status->st_rdev == URANDOM_DEVICE))
        operations = &random_operations;
    else if (S_ISCHR(status->st_mode) && isatty(host))
        operations = &terminal_operations;
    return file_create(system, operations, flags, NULL);
}

// Takes over the descriptor.
static struct open_file *adopt(struct linux_system *system, int32_t host, int32_t flags)
{
    struct stat status = {0};
    fstat(host, &status);
    struct open_file *file = create_for_host(system, host, &status, flags);
    file->host = host;
    file->type = file->operations == &stream_operations ? S_IFIFO : status.st_mode & S_IFMT;
    file->inode = S_ISFIFO(file->type) ? NULL : inode_of(system, &status);
    return file;
}

int32_t memory_file_create(struct linux_system *system, uint64_t size, struct open_file **file)
{
    int32_t host = memfd_create("guest", MFD_CLOEXEC);
    if (host < 0)
        return -errno;
    *file = adopt(system, host, O_RDWR);
    inode_written(system, (*file)->inode);
    if (ftruncate(host, (off_t)size) == 0)
        return 0;
    file_release(*file);
    *file = NULL;
    return -ENOMEM;
}

// Output looks like a pipe unless it is a terminal: redirecting it must not change what the program executes.
static struct open_file *adopt_output(struct linux_system *system, int32_t host)
{
    if (isatty(host))
        return adopt(system, host, O_WRONLY);
    struct open_file *file = file_create(system, &stream_operations, O_WRONLY, NULL);
    file->host = host;
    file->type = S_IFIFO;
    return file;
}

int32_t open_standard_files(struct task *task, const struct linux_options *options)
{
    int32_t sources[] = {STDIN_FILENO, options->output_to_error ? STDERR_FILENO : STDOUT_FILENO,
                         STDERR_FILENO};
    const char *input = options->standard_input;
    if (options->jail) {
        input = input ? input : "/dev/null";
        sources[STDOUT_FILENO] = options->jail->output;
        sources[STDERR_FILENO] = options->jail->errors;
    }
    for (uint32_t i = 0; i < LENGTH_OF(sources); i++) {
        bool named = i == STDIN_FILENO && input;
        int32_t host = named ? open(input, O_RDONLY | O_CLOEXEC)
                             : fcntl(sources[i], F_DUPFD_CLOEXEC, LENGTH_OF(sources));
        if (host < 0 && named)
            return fail("cannot open %s as standard input: %s; check --stdin", input, strerror(errno));
        if (host < 0)
            continue;
        struct open_file *file =
            i == STDIN_FILENO ? adopt(task->system, host, O_RDONLY) : adopt_output(task->system, host);
        descriptor_install(task, file, i, false);
        if (S_ISDIR(file->type))
            return fail("standard input is a folder; give a file");
    }
    return 0;
}

static bool is_host_kernel_file(int32_t host)
{
    struct statfs status;
    return fstatfs(host, &status) == 0 && (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);
}

static int32_t open_on_host(struct task *task, const char *path, int32_t flags, mode_t mode,
                            struct open_file **file)
{
    struct stat status;
    bool existed = lstat(path, &status) == 0;
    if (existed && S_ISFIFO(status.st_mode) && !(flags & (O_PATH | O_EXCL | O_DIRECTORY))) {
        *file = fifo_open(task->system, inode_of(task->system, &status), flags);
        return 0;
    }
    bool changes = existed ? flags & (O_ACCMODE | O_TRUNC) && !S_ISCHR(status.st_mode) : flags & O_CREAT;
    if (changes && refuses_change(task->system))
        return -EROFS;
    mode &= ALLPERMS & ~task->process->umask;
    int32_t host =
        open(path, (flags & ~(O_ASYNC | O_DIRECT)) | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK, mode);
    if (host < 0)
        return -errno;
    if (is_host_kernel_file(host)) {
        close(host);
        return -EACCES;
    }
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (!existed || nameless) {
        fchmod(host, mode); // whatever the host's umask
        inode_created(task->system, host, "");
    }
    *file = adopt(task->system, host, flags);
    (*file)->host_path = nameless ? NULL : copy_text(path);
    if (existed && !nameless && !(flags & (O_PATH | O_TRUNC)) && (flags & O_ACCMODE) != O_WRONLY)
        NOTIFY(task->system, used_file, path, LINUX_FILE_READ);
    if (!nameless && (!existed || (flags & O_ACCMODE) != O_RDONLY))
        NOTIFY(task->system, used_file, path, LINUX_FILE_WRITTEN);
    if (existed && flags & O_TRUNC && S_ISREG(status.st_mode)) {
        inode_written(task->system, (*file)->inode);
        spaces_recheck_files(task->system);
    }
    return 0;
}

static int32_t open_by_name(struct task *task, int32_t folder, const char *name, int32_t flags, mode_t mode,
                            struct open_file **file)
{
    struct path path;
    bool follows = !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    int32_t result = path_resolve(task, folder, name, follows ? 0 : AT_SYMLINK_NOFOLLOW, &path);
    if (result < 0)
        return result;
    if (path.file && (!*path.host || access(path.host, F_OK) < 0)) {
        file_retain(*file = path.file);
        return 0;
    }
    result = *path.host ? open_on_host(task, path.host, flags, mode, file)
                        : virtual_open(task, path.guest, flags, file);
    if (result == 0)
        (*file)->path = copy_text(path.guest);
    return result;
}

int32_t file_open(struct task *task, int32_t folder, const char *name, int32_t flags, mode_t mode,
                  struct open_file **file)
{
    int32_t result = open_by_name(task, folder, name, flags, mode, file);
    if (result == -ENOENT && path_ask_jail_for(task, folder, name))
        result = open_by_name(task, folder, name, flags, mode, file);
    return result;
}
