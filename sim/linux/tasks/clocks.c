// Reads the simulated clocks, and sleeps on them.
#include "sim/linux/abi/calls.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/linux/tasks/timers.h"

#define TICK_NS (SECOND_NS / 100)

// The id holds a complemented pid or tid above three bits, of which one says that it is a tid.
static int32_t read_cpu_clock(const struct task *task, int32_t clock, uint64_t *ns)
{
    enum {
        OF_THREAD = 4,
        ID_SHIFT = 3
    };
    int32_t id = ~clock >> ID_SHIFT;
    const struct task *owner = id ? task_find(task->system, id) : task;
    if (!owner)
        return -EINVAL;
    *ns = clock & OF_THREAD ? owner->cpu_ns : owner->process->cpu_ns;
    return 0;
}

static int32_t read_clock(struct task *task, int32_t clock, uint64_t *ns)
{
    struct timer kind;
    account_cpu_time(task->system);
    if (clock < 0)
        return read_cpu_clock(task, clock, ns);
    if (timer_choose_clock(&kind, clock) < 0)
        return -EINVAL;
    if (kind.counts_cpu)
        *ns = clock == CLOCK_THREAD_CPUTIME_ID ? task->cpu_ns : task->process->cpu_ns;
    else
        *ns = system_now(task->system) + (kind.counts_date ? BOOT_DATE_NS : 0);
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

SYSTEM_CALL_HANDLER(sys_times)
{
    account_cpu_time(task->system);
    uint64_t ticks[] = {task->process->cpu_ns / TICK_NS, 0, task->process->children_cpu_ns / TICK_NS, 0};
    if (arguments[0] && write_words(task, arguments[0], ticks, LENGTH_OF(ticks)) < 0)
        return -EFAULT;
    return (int64_t)(system_now(task->system) / TICK_NS);
}

SYSTEM_CALL_HANDLER(sys_getrusage)
{
    account_cpu_time(task->system);
    switch ((int32_t)arguments[0]) {
    case RUSAGE_SELF:
        return write_rusage(task, arguments[1], task->process->cpu_ns);
    case RUSAGE_CHILDREN:
        return write_rusage(task, arguments[1], task->process->children_cpu_ns);
    case RUSAGE_THREAD:
        return write_rusage(task, arguments[1], task->cpu_ns);
    default:
        return -EINVAL;
    }
}

SYSTEM_CALL_HANDLER(sys_clock_nanosleep)
{
    struct timer kind;
    bool absolute = arguments[1] & TIMER_ABSTIME;
    uint64_t length = 0;
    if (timer_choose_clock(&kind, (int32_t)arguments[0]) < 0 || kind.counts_cpu)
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

SYSTEM_CALL_HANDLER(sys_nanosleep)
{
    return sys_clock_nanosleep(task, (uint64_t[]){CLOCK_MONOTONIC, 0, arguments[0], arguments[1]});
}

const struct call_entry clock_calls[] = {
    {"clock_gettime", sys_clock_gettime},
    {"clock_getres", sys_clock_getres},
    {"gettimeofday", sys_gettimeofday},
    {"time", sys_time},
    {"times", sys_times},
    {"getrusage", sys_getrusage},
    {"clock_nanosleep", sys_clock_nanosleep},
    {"nanosleep", sys_nanosleep},
    {0},
};
