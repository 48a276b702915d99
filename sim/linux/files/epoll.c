// epoll. A watch lapses when its descriptor is closed, even if a copy of that stays open.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"

#include <fcntl.h>
#include <sys/epoll.h>

struct watch {
    uint64_t serial; // of the file; 0 for no watch
    uint64_t data;
    uint64_t reported_changes;
    uint32_t events;
    uint32_t reported_events;
};

struct epoll {
    struct watch watches[MAX_DESCRIPTORS];
    uint32_t next; // where a search starts, so that every descriptor gets a turn
    bool polling;  // breaks a loop of epolls that watch each other
};

static uint32_t pending_events(struct task *task, struct watch *watch, uint32_t descriptor)
{
    struct open_file *file = descriptor_file(task, descriptor);
    if (!file || file->serial != watch->serial)
        return 0;
    uint32_t events = file_poll(file, task) & watch->events;
    watch->reported_events &= events;
    bool seen = watch->reported_changes == file->changes && watch->reported_events == events;
    return watch->events & EPOLLET && seen ? 0 : events;
}

static uint32_t epoll_poll(struct open_file *file, struct task *task)
{
    struct epoll *epoll = file->state;
    bool ready = false;
    if (epoll->polling)
        return 0;
    epoll->polling = true;
    for (uint32_t i = 0; i < MAX_DESCRIPTORS && !ready; i++)
        ready = pending_events(task, &epoll->watches[i], i);
    epoll->polling = false;
    return ready ? EPOLLIN : 0;
}

static const struct file_operations epoll_operations = {
    .name = "anon_inode:[eventpoll]", .poll = epoll_poll, .close = file_free_state};

SYSTEM_CALL_HANDLER(sys_epoll_create1)
{
    struct open_file *file =
        file_create(task->system, &epoll_operations, O_RDWR, allocate(1, sizeof(struct epoll)));
    return descriptor_install(task, file, 0, arguments[0] & EPOLL_CLOEXEC);
}

SYSTEM_CALL_HANDLER(sys_epoll_create)
{
    return sys_epoll_create1(task, (uint64_t[]){0});
}

SYSTEM_CALL_HANDLER(sys_epoll_ctl)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    struct open_file *watched = descriptor_file(task, arguments[2]);
    int32_t operation = (int32_t)arguments[1];
    if (!file || !watched)
        return -EBADF;
    if (file->operations != &epoll_operations || file == watched || operation < EPOLL_CTL_ADD ||
        operation > EPOLL_CTL_MOD)
        return -EINVAL;
    if (S_ISREG(watched->type) || S_ISDIR(watched->type))
        return -EPERM;
    struct watch *watch = &((struct epoll *)file->state)->watches[(uint32_t)arguments[2]];
    struct watch changed = {0};
    if ((watch->serial == watched->serial) == (operation == EPOLL_CTL_ADD))
        return operation == EPOLL_CTL_ADD ? -EEXIST : -ENOENT;
    if (operation != EPOLL_CTL_DEL) {
        if (read_epoll_event(task, arguments[3], &changed.events, &changed.data) < 0)
            return -EFAULT;
        changed.events |= EPOLLERR | EPOLLHUP;
        changed.serial = watched->serial;
    }
    *watch = changed;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_epoll_wait)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file || file->operations != &epoll_operations || (int32_t)arguments[2] <= 0)
        return file ? -EINVAL : -EBADF;
    struct epoll *epoll = file->state;
    int32_t count = 0;
    for (uint32_t tried = 0; tried < MAX_DESCRIPTORS && count < (int32_t)arguments[2]; tried++) {
        uint32_t descriptor = epoll->next++ % MAX_DESCRIPTORS;
        struct watch *watch = &epoll->watches[descriptor];
        uint32_t events = pending_events(task, watch, descriptor);
        if (!events)
            continue;
        if (write_epoll_event(task, arguments[1], (size_t)count++, events, watch->data) < 0)
            return -EFAULT;
        watch->reported_events = events;
        watch->reported_changes = descriptor_file(task, descriptor)->changes;
        if (watch->events & EPOLLONESHOT)
            watch->events = 0;
    }
    return call_timed_out(task, milliseconds_argument(arguments[3])) || count ? count : WAIT_INTERRUPTIBLE;
}

SYSTEM_CALL_HANDLER(sys_epoll_pwait)
{
    return signal_block_during_call(task, arguments[4]) < 0 ? -EFAULT : sys_epoll_wait(task, arguments);
}

const struct call_entry epoll_calls[] = {
    {"epoll_create1", sys_epoll_create1}, {"epoll_create", sys_epoll_create}, {"epoll_ctl", sys_epoll_ctl},
    {"epoll_wait", sys_epoll_wait},       {"epoll_pwait", sys_epoll_pwait},   {0},
};
