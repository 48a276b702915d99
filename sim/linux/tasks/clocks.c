// Reads the simulated clocks, and sleeps on them.
#include "sim/linux/abi/calls.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/linux/tasks/timers.h"

static int32_t read_clock(struct task *task, int32_t clock, uint64_t *ns)
{
    struct timer kind;
    account_cpu_time(task->system);
    if (timer_choose_clock(task, &kind, clock) < 0)
        return -EINVAL;
    *ns = timer_now(task->system, &kind) + (kind.counts_date ? BOOT_DATE_NS : 0);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_clock_gettime)
{
    uint64_t now;
    return read_clock(task, (int32_t)arguments[0], &now) < 0 ? -EINVAL
                                                             : write_time(task, arguments[1], TIMESPEC, now);
}

SYSTEM_CALL_HANDLER(sys_clock_getres)
{
    uint64_t now;
    if (read_clock(task, (int32_t)arguments[0], &now) < 0)
        return -EINVAL;
    return arguments[1] ? write_time(task, arguments[1], TIMESPEC, 1) : 0;
}

SYSTEM_CALL_HANDLER(sys_gettimeofday)
{
    if (arguments[1] && write_word(task, arguments[1], 0) < 0)
        return -EFAULT;
    return arguments[0] ? write_time(task, arguments[0], TIMEVAL, BOOT_DATE_NS + system_now(task->system))
                        : 0;
}

SYSTEM_CALL_HANDLER(sys_time)
{
    uint64_t seconds = (BOOT_DATE_NS + system_now(task->system)) / SECOND_NS;
    return arguments[0] && write_word(task, arguments[0], seconds) < 0 ? -EFAULT : (int64_t)seconds;
}

SYSTEM_CALL_HANDLER(sys_clock_nanosleep)
{
    struct timer kind;
    bool absolute = arguments[1] & TIMER_ABSTIME;
    uint64_t length = 0;
    if (timer_choose_clock(task, &kind, (int32_t)arguments[0]) < 0 || kind.counts_cpu)
        return -EINVAL;
    int32_t result = task->call.retried ? 0 : read_time(task, arguments[2], TIMESPEC, &length);
    if (result < 0)
        return result;
    if (absolute && length != NEVER)
        length -= smaller(length, system_now(task->system) + (kind.counts_date ? BOOT_DATE_NS : 0));
    if (call_timed_out(task, length))
        return 0;
    if (!absolute && arguments[3] && signal_is_deliverable(task) &&
        write_time(task, arguments[3], TIMESPEC, call_time_left(task)) < 0)
        return -EFAULT;
    return WAIT_INTERRUPTIBLE;
}

CALL_AS(sys_nanosleep, sys_clock_nanosleep, CLOCK_MONOTONIC, 0, arguments[0], arguments[1])

const struct call_entry clock_calls[] = {
    {"clock_gettime", sys_clock_gettime},
    {"clock_getres", sys_clock_getres},
    {"gettimeofday", sys_gettimeofday},
    {"time", sys_time},
    {"clock_nanosleep", sys_clock_nanosleep},
    {"nanosleep", sys_nanosleep},
    {0},
};
