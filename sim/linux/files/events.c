// eventfd and timerfd: files that hold a count.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/timers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

struct counter {
    uint64_t count;
    bool is_semaphore;
    struct timer timer;
};

static uint32_t counter_poll(struct open_file *file, struct task *task)
{
    struct counter *counter = file->state;
    uint64_t expirations = timer_advance(&counter->timer, system_now(task->system));
    counter->count += expirations;
    if (expirations)
        file_notify(file, POLL_IN);
    if (counter->timer.expiry_ns && !counter->count)
        task->call.recheck_ns = smaller(task->call.recheck_ns, counter->timer.expiry_ns);
    return (counter->count ? POLLIN : 0) |
           (file->operations->write && counter->count < UINT64_MAX - 1 ? POLLOUT : 0);
}

static int64_t counter_read(struct open_file *file, struct task *task, void *bytes, size_t size)
{
    struct counter *counter = file->state;
    if (size < sizeof counter->count)
        return -EINVAL;
    if (!(counter_poll(file, task) & POLLIN))
        return -EAGAIN;
    uint64_t taken = counter->is_semaphore ? 1 : counter->count;
    counter->count -= taken;
    file_notify(file, POLL_OUT);
    memcpy(bytes, &taken, sizeof taken);
    return (int64_t)convert_fields(task, bytes, "8");
}

static int64_t counter_write(struct open_file *file, struct task *task, const void *bytes, size_t size)
{
    struct counter *counter = file->state;
    uint64_t added;
    if (size < sizeof added)
        return -EINVAL;
    memcpy(&added, bytes, sizeof added);
    convert_fields(task, &added, "8");
    if (saturating_sum(counter->count, added) == UINT64_MAX)
        return added == UINT64_MAX ? -EINVAL : -EAGAIN;
    counter->count += added;
    file_notify(file, POLL_IN);
    return sizeof added;
}

static const struct file_operations event_operations = {.name = "anon_inode:[eventfd]",
                                                        .read = counter_read,
                                                        .write = counter_write,
                                                        .poll = counter_poll,
                                                        .close = file_free_state};

static const struct file_operations timer_operations = {
    .name = "anon_inode:[timerfd]", .read = counter_read, .poll = counter_poll, .close = file_free_state};

static int64_t install(struct task *task, const struct file_operations *operations, struct counter initial,
                       uint64_t flags)
{
    struct counter *counter = allocate(1, sizeof *counter);
    *counter = initial;
    struct open_file *file =
        file_create(task->system, operations, O_RDWR | (int32_t)(flags & O_NONBLOCK), counter);
    return descriptor_install(task, file, 0, flags & O_CLOEXEC);
}

SYSTEM_CALL_HANDLER(sys_eventfd2)
{
    return install(
        task, &event_operations,
        (struct counter){.count = (uint32_t)arguments[0], .is_semaphore = arguments[1] & EFD_SEMAPHORE},
        arguments[1]);
}

SYSTEM_CALL_HANDLER(sys_timerfd_create)
{
    struct counter counter = {0};
    if (timer_choose_clock(task, &counter.timer, (int32_t)arguments[0]) < 0 || counter.timer.counts_cpu)
        return -EINVAL;
    return install(task, &timer_operations, counter, arguments[1]);
}

SYSTEM_CALL_HANDLER(sys_timerfd_settime)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file || file->operations != &timer_operations)
        return file ? -EINVAL : -EBADF;
    struct counter *counter = file->state;
    counter_poll(file, task);
    counter->count = 0;
    return timer_exchange(task, &counter->timer, TIMESPEC, arguments[1] & TIMER_ABSTIME, arguments[2],
                          arguments[3]);
}

SYSTEM_CALL_HANDLER(sys_timerfd_gettime)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file || file->operations != &timer_operations)
        return file ? -EINVAL : -EBADF;
    counter_poll(file, task);
    return timer_exchange(task, &((struct counter *)file->state)->timer, TIMESPEC, false, 0, arguments[1]);
}

CALL_AS(sys_eventfd, sys_eventfd2, arguments[0], 0)

const struct call_entry event_calls[] = {
    {"eventfd", sys_eventfd},
    {"eventfd2", sys_eventfd2},
    {"timerfd_create", sys_timerfd_create},
    {"timerfd_settime", sys_timerfd_settime},
    {"timerfd_gettime", sys_timerfd_gettime},
    {0},
};
