// The descriptor table, and the calls that act on a descriptor whatever it names.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

struct open_file *file_create(struct linux_system *system, const struct file_operations *operations,
                              int32_t flags, void *state)
{
    struct open_file *file = allocate(1, sizeof *file);
    *file = (struct open_file){.operations = operations,
                               .system = system,
                               .state = state,
                               .references = 1,
                               .serial = ++system->file_count,
                               .flags = flags & ~(O_CLOEXEC | O_CREAT | O_EXCL | O_TRUNC | O_NOCTTY),
                               .host = -1};
    LIST_INSERT_HEAD(&system->open_files, file, link);
    return file;
}

void file_retain(struct open_file *file)
{
    if (file)
        file->references++;
}

void file_release(struct open_file *file)
{
    if (!file || --file->references)
        return;
    LIST_REMOVE(file, link);
    if (file->watched)
        epoll_forget(file);
    if (file->operations->close)
        file->operations->close(file);
    locks_release(file->inode, file);
    if (file->host >= 0)
        close(file->host);
    file->system->need_resched = true;
    free(file->path);
    free(file->host_path);
    free(file);
}

static void signal_owner(struct open_file *file, int32_t code)
{
    struct linux_system *system = file->system;
    struct signal_info info = {.number = SIGIO, .code = SI_KERNEL};
    if (file->owner.signal)
        info = (struct signal_info){.number = file->owner.signal,
                                    .code = code,
                                    .detail = file->owner.descriptor,
                                    .value = code == POLL_HUP ? POLLHUP | POLLERR : POLLIN | POLLRDNORM};
    struct task *task = file->owner.kind == F_OWNER_TID ? task_find(system, file->owner.id) : NULL;
    if (task)
        signal_send(system, task->process, task, &info);
    for (struct process *process = system->processes; process; process = process->next)
        if ((file->owner.kind == F_OWNER_PID && process->pid == file->owner.id) ||
            (file->owner.kind == F_OWNER_PGRP && process->group == file->owner.id))
            signal_send(system, process, NULL, &info);
}

void file_notify(struct open_file *file, int32_t code)
{
    file->system->need_resched = true;
    file->changes++;
    if (file->flags & O_ASYNC)
        signal_owner(file, code);
}

uint32_t file_poll(struct open_file *file, struct task *task)
{
    return file->operations->poll ? file->operations->poll(file, task) : POLLIN | POLLOUT;
}

void file_free_state(struct open_file *file)
{
    free(file->state);
}

struct open_file *descriptor_file(const struct task *task, uint64_t descriptor)
{
    return (uint32_t)descriptor < MAX_DESCRIPTORS ? task->process->descriptors[(uint32_t)descriptor].file
                                                  : NULL;
}

int32_t descriptor_install(struct task *task, struct open_file *file, uint32_t lowest, bool close_on_exec)
{
    for (uint32_t i = lowest; i < task->process->limits[RLIMIT_NOFILE].rlim_cur; i++) {
        if (!task->process->descriptors[i].file) {
            task->process->descriptors[i] = (struct descriptor){file, close_on_exec};
            return (int32_t)i;
        }
    }
    file_release(file);
    return -EMFILE;
}

int32_t descriptor_install_pair(struct task *task, struct open_file *files[2], bool close_on_exec,
                                uint64_t address)
{
    int32_t pair[2];
    for (size_t i = 0; i < 2; i++)
        pair[i] = descriptor_install(task, files[i], 0, close_on_exec);
    int32_t result = pair[1] < 0 ? pair[1] : write_fields(task, address, pair, "44");
    for (size_t i = 0; result < 0 && i < 2; i++)
        if (pair[i] >= 0)
            descriptor_close(task->process, (uint32_t)pair[i]);
    return result;
}

void descriptor_close(struct process *process, uint32_t descriptor)
{
    struct open_file *file = process->descriptors[descriptor].file;
    process->descriptors[descriptor] = (struct descriptor){0};
    if (file)
        locks_release(file->inode, process);
    file_release(file);
}

SYSTEM_CALL_HANDLER(sys_close)
{
    if (!descriptor_file(task, arguments[0]))
        return -EBADF;
    descriptor_close(task->process, (uint32_t)arguments[0]);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_close_range)
{
    for (uint32_t i = (uint32_t)arguments[0]; i <= (uint32_t)arguments[1] && i < MAX_DESCRIPTORS; i++) {
        if (arguments[2] & CLOSE_RANGE_CLOEXEC)
            task->process->descriptors[i].close_on_exec = true;
        else
            descriptor_close(task->process, i);
    }
    return 0;
}

static int64_t duplicate(struct task *task, uint64_t old, uint32_t lowest, bool close_on_exec)
{
    struct open_file *file = descriptor_file(task, old);
    if (!file)
        return -EBADF;
    file_retain(file);
    return descriptor_install(task, file, lowest, close_on_exec);
}

SYSTEM_CALL_HANDLER(sys_dup)
{
    return duplicate(task, arguments[0], 0, false);
}

SYSTEM_CALL_HANDLER(sys_dup3)
{
    uint32_t wanted = (uint32_t)arguments[1];
    if ((uint32_t)arguments[0] == wanted)
        return -EINVAL;
    if (!descriptor_file(task, arguments[0]) || wanted >= task->process->limits[RLIMIT_NOFILE].rlim_cur)
        return -EBADF;
    descriptor_close(task->process, wanted);
    return duplicate(task, arguments[0], wanted, arguments[2] & O_CLOEXEC);
}

SYSTEM_CALL_HANDLER(sys_dup2)
{
    if ((uint32_t)arguments[0] == (uint32_t)arguments[1])
        return descriptor_file(task, arguments[0]) ? (int32_t)arguments[0] : -EBADF;
    return sys_dup3(task, (uint64_t[]){arguments[0], arguments[1], 0});
}

static int64_t set_flags(struct open_file *file, int32_t descriptor, int32_t flags)
{
    const int32_t changeable = O_APPEND | O_NONBLOCK | O_ASYNC;
    if (S_ISREG(file->type))
        fcntl(file->host, F_SETFL, flags & O_APPEND);
    file->flags = (file->flags & ~changeable) | (flags & changeable);
    file->owner.descriptor = descriptor;
    return 0;
}

static int64_t control_owner(struct task *task, struct open_file *file, int32_t command, uint64_t argument)
{
    int32_t number = (int32_t)argument;
    switch (command) {
    case F_SETOWN:
        file->owner.kind = number < 0 ? F_OWNER_PGRP : F_OWNER_PID;
        file->owner.id = number < 0 ? (int32_t)-argument : number;
        return 0;
    case F_GETOWN:
        return file->owner.id;
    case F_SETOWN_EX:
        return read_fields(task, argument, &file->owner, "44");
    case F_GETOWN_EX:
        return write_fields(task, argument, &file->owner, "44");
    case F_SETSIG:
        if (number < 0 || number > MAX_SIGNAL)
            return -EINVAL;
        file->owner.signal = number;
        return 0;
    case F_GETSIG:
        return file->owner.signal;
    default:
        return file_control_lock(task, file, command, argument);
    }
}

SYSTEM_CALL_HANDLER(sys_fcntl)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file)
        return -EBADF;
    struct descriptor *descriptor = &task->process->descriptors[(uint32_t)arguments[0]];
    int32_t command = (int32_t)arguments[1];
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((uint32_t)arguments[2] >= MAX_DESCRIPTORS)
            return -EINVAL;
        return duplicate(task, arguments[0], (uint32_t)arguments[2], command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptor->close_on_exec;
    case F_SETFD:
        descriptor->close_on_exec = arguments[2] & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return open_flags_to_guest(task, file->flags);
    case F_SETFL:
        return set_flags(file, (int32_t)arguments[0], open_flags_from_guest(task, arguments[2]));
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        return S_ISFIFO(file->type) ? PIPE_BYTES : -EBADF;
    default:
        return control_owner(task, file, command, arguments[2]);
    }
}

SYSTEM_CALL_HANDLER(sys_ioctl)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    int32_t value;
    if (!file)
        return -EBADF;
    enum request request = request_from_guest(task, (uint32_t)arguments[1]);
    if (request == REQUEST_CLOSE_ON_EXEC || request == REQUEST_KEEP_ON_EXEC) {
        task->process->descriptors[(uint32_t)arguments[0]].close_on_exec = request == REQUEST_CLOSE_ON_EXEC;
        return 0;
    }
    if (request == REQUEST_NONBLOCKING) {
        if (read_int(task, arguments[2], &value) < 0)
            return -EFAULT;
        file->flags = value ? file->flags | O_NONBLOCK : file->flags & ~O_NONBLOCK;
        return 0;
    }
    return file->operations->ioctl ? file->operations->ioctl(file, task, (uint32_t)arguments[1], arguments[2])
                                   : -ENOTTY;
}

const struct call_entry descriptor_calls[] = {
    {"close", sys_close}, {"close_range", sys_close_range},
    {"dup", sys_dup},     {"dup2", sys_dup2},
    {"dup3", sys_dup3},   {"fcntl", sys_fcntl},
    {"ioctl", sys_ioctl}, {0},
};
