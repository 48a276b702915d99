// epoll. A watch is named by a descriptor and a file, and lasts as long as the file does.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"

#include <fcntl.h>
#include <sys/epoll.h>

struct watch {
    struct open_file *file; // holds no reference
    int32_t descriptor;
    uint64_t data;
    uint64_t reported_changes;
    uint32_t events;
    uint32_t reported_events;
};

struct epoll {
    struct watch *watches;
    size_t count;
    size_t next;  // where a search starts, so that every descriptor gets a turn
    bool polling; // breaks a loop of epolls that watch each other
};

static uint32_t pending_events(struct task *task, struct watch *watch)
{
    struct open_file *file = watch->file;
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
    for (size_t i = 0; i < epoll->count && !ready; i++)
        ready = pending_events(task, &epoll->watches[i]);
    epoll->polling = false;
    return ready ? EPOLLIN : 0;
}

static void epoll_close(struct open_file *file)
{
    struct epoll *epoll = file->state;
    free(epoll->watches);
    free(epoll);
}

static const struct file_operations epoll_operations = {
    .name = "anon_inode:[eventpoll]", .poll = epoll_poll, .close = epoll_close};

static void remove_watch(struct epoll *epoll, size_t index)
{
    memmove(&epoll->watches[index], &epoll->watches[index + 1],
            (--epoll->count - index) * sizeof(struct watch));
}

void epoll_forget(const struct open_file *file)
{
    struct open_file *other;
    LIST_FOREACH(other, &file->system->open_files, link)
    {
        struct epoll *epoll = other->state;
        for (size_t i = other->operations == &epoll_operations ? epoll->count : 0; i-- > 0;)
            if (epoll->watches[i].file == file)
                remove_watch(epoll, i);
    }
}

SYSTEM_CALL_HANDLER(sys_epoll_create1)
{
    struct open_file *file =
        file_create(task->system, &epoll_operations, O_RDWR, allocate(1, sizeof(struct epoll)));
    return descriptor_install(task, file, 0, arguments[0] & EPOLL_CLOEXEC);
}

CALL_AS(sys_epoll_create, sys_epoll_create1, 0)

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
    struct epoll *epoll = file->state;
    struct watch watch = {.file = watched, .descriptor = (int32_t)arguments[2]};
    size_t index = 0;
    while (index < epoll->count &&
           (epoll->watches[index].file != watched || epoll->watches[index].descriptor != watch.descriptor))
        index++;
    if ((index < epoll->count) == (operation == EPOLL_CTL_ADD))
        return operation == EPOLL_CTL_ADD ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) {
        remove_watch(epoll, index);
        return 0;
    }
    if (read_epoll_event(task, arguments[3], &watch.events, &watch.data) < 0)
        return -EFAULT;
    if (operation == EPOLL_CTL_ADD)
        epoll->watches = reallocate(epoll->watches, ++epoll->count, sizeof watch);
    watch.events |= EPOLLERR | EPOLLHUP;
    epoll->watches[index] = watch;
    watched->watched = true;
    return 0;
}

static int64_t wait_for_events(struct task *task, const uint64_t *arguments, uint64_t timeout)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file || file->operations != &epoll_operations || (int32_t)arguments[2] <= 0)
        return file ? -EINVAL : -EBADF;
    struct epoll *epoll = file->state;
    int32_t count = 0;
    for (size_t tried = 0; tried < epoll->count && count < (int32_t)arguments[2]; tried++) {
        epoll->next %= epoll->count;
        struct watch *watch = &epoll->watches[epoll->next++];
        uint32_t events = pending_events(task, watch);
        if (!events)
            continue;
        if (write_epoll_event(task, arguments[1], (size_t)count++, events, watch->data) < 0)
            return -EFAULT;
        watch->reported_events = events;
        watch->reported_changes = watch->file->changes;
        if (watch->events & EPOLLONESHOT)
            watch->events = 0;
    }
    if (epoll->next == epoll->count)
        epoll->next = 0;
    return call_timed_out(task, timeout) || count ? count : WAIT_INTERRUPTIBLE;
}

SYSTEM_CALL_HANDLER(sys_epoll_wait)
{
    return wait_for_events(task, arguments, milliseconds_argument(arguments[3]));
}

SYSTEM_CALL_HANDLER(sys_epoll_pwait)
{
    return signal_block_during_call(task, arguments[4]) < 0 ? -EFAULT : sys_epoll_wait(task, arguments);
}

SYSTEM_CALL_HANDLER(sys_epoll_pwait2)
{
    uint64_t timeout = NEVER;
    int32_t result = arguments[3] ? read_time(task, arguments[3], TIMESPEC, &timeout) : 0;
    if (result == 0)
        result = signal_block_during_call(task, arguments[4]);
    return result < 0 ? result : wait_for_events(task, arguments, timeout);
}

const struct call_entry epoll_calls[] = {
    {"epoll_create1", sys_epoll_create1},
    {"epoll_create", sys_epoll_create},
    {"epoll_ctl", sys_epoll_ctl},
    {"epoll_wait", sys_epoll_wait},
    {"epoll_pwait", sys_epoll_pwait},
    {"epoll_pwait2", sys_epoll_pwait2},
    {0},
};
