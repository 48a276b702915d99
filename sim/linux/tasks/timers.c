#include "sim/linux/tasks/timers.h"

#include "sim/linux/abi/calls.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"

#include <sys/time.h>

static const struct usage *counted_usage(const struct linux_system *system, const struct timer *timer)
{
    if (timer->counts_thread) {
        const struct task *task = task_find(system, timer->counted_id);
        return task ? &task->usage : NULL;
    }
    const struct process *process = process_find(system, timer->counted_id);
    return process ? &process->usage : NULL;
}

uint64_t timer_now(const struct linux_system *system, const struct timer *timer)
{
    if (!timer->counts_cpu)
        return system_now(system);
    const struct usage *usage = counted_usage(system, timer);
    if (!usage)
        return 0;
    return timer->counts_user ? user_ns(*usage) : usage->cpu_ns;
}

static bool counts_task(const struct timer *timer, const struct task *task)
{
    return task && timer->counted_id == (timer->counts_thread ? task->tid : task->process->pid);
}

// For a timer that counts the current task: a process uses its time up on all its CPUs at once.
static uint64_t cpu_timer_due(const struct linux_system *system, const struct timer *timer)
{
    uint64_t others = 0;
    FOR_EACH_LINUX_CPU (cpu, system)
        others += cpu != system->cpu && counts_task(timer, cpu->current);
    uint64_t left = timer->expiry_ns - smaller(timer->expiry_ns, timer_now(system, timer));
    return saturating_sum(system->cpu->accounted_ns, saturating_sum(left, others) / (others + 1));
}

uint64_t timer_advance(struct timer *timer, uint64_t now)
{
    if (!timer->expiry_ns || now < timer->expiry_ns)
        return 0;
    uint64_t missed = timer->interval_ns ? (now - timer->expiry_ns) / timer->interval_ns : 0;
    timer->expiry_ns = timer->interval_ns ? saturating_sum(timer->expiry_ns + missed * timer->interval_ns,
                                                           timer->interval_ns)
                                          : 0;
    return missed + 1;
}

static bool has_effect(const struct linux_system *system, const struct process *process,
                       const struct timer *timer)
{
    const struct task *task = timer->tid ? task_find(system, timer->tid) : NULL;
    if (!timer->signal || (timer->tid && !task) ||
        signal_would_be_dropped(system, process, task, timer->signal))
        return false;
    for (const struct signal_info *info = task ? task->pending.first : process->pending.first; info;
         info = info->next)
        if (info->code == SI_TIMER && info->sender == timer - process->timers - INTERVAL_TIMERS)
            return false;
    return true;
}

static void fire(struct linux_system *system, struct process *process, int32_t index)
{
    struct timer *timer = &process->timers[index];
    uint64_t expirations = timer_advance(timer, timer_now(system, timer));
    if (!expirations || !has_effect(system, process, timer))
        return;
    struct signal_info info = {.number = timer->signal, .code = SI_KERNEL};
    timer->overruns = (int32_t)smaller(expirations - 1, INT32_MAX);
    if (index >= INTERVAL_TIMERS)
        info = (struct signal_info){timer->signal,   SI_TIMER,     index - INTERVAL_TIMERS,
                                    timer->overruns, timer->value, NULL};
    signal_send(system, process, timer->tid ? task_find(system, timer->tid) : NULL, &info);
}

void timers_fire(struct linux_system *system)
{
    for (struct process *process = system->processes; process; process = process->next)
        for (int32_t i = 0; i < MAX_TIMERS; i++)
            if (process->timers[i].expiry_ns)
                fire(system, process, i);
}

uint64_t timers_next_ns(const struct linux_system *system)
{
    uint64_t next = NEVER;
    for (const struct process *process = system->processes; process; process = process->next) {
        for (const struct timer *timer = process->timers; timer < process->timers + MAX_TIMERS; timer++) {
            if (!timer->expiry_ns || !has_effect(system, process, timer))
                continue;
            if (!timer->counts_cpu)
                next = smaller(next, timer->expiry_ns);
            else if (counts_task(timer, system->cpu->current))
                next = smaller(next, cpu_timer_due(system, timer));
        }
    }
    return next;
}

// The ids from clock_getcpuclockid are negative: a complemented pid or tid, or 0 for the caller's, above
// three bits.
int32_t timer_choose_clock(const struct task *task, struct timer *timer, int32_t clock)
{
    enum {
        CPUCLOCK_VIRT = 1,
        CPUCLOCK_CLOCK_MASK = 3,
        CPUCLOCK_PERTHREAD_MASK = 4,
        ID_SHIFT = 3
    };
    timer->counts_cpu = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    timer->counts_user = clock < 0 && (clock & CPUCLOCK_CLOCK_MASK) == CPUCLOCK_VIRT;
    timer->counts_thread = clock < 0 ? clock & CPUCLOCK_PERTHREAD_MASK : clock == CLOCK_THREAD_CPUTIME_ID;
    timer->counted_id = clock < 0 ? ~clock >> ID_SHIFT : 0;
    if (!timer->counted_id)
        timer->counted_id = timer->counts_thread ? task->tid : task->process->pid;
    timer->counts_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                         clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
    return clock > CLOCK_TAI || !counted_usage(task->system, timer) ? -EINVAL : 0;
}

static uint64_t time_left(struct task *task, const struct timer *timer)
{
    account_cpu_time(task->system);
    uint64_t now = timer_now(task->system, timer);
    if (!timer->expiry_ns)
        return 0;
    return timer->expiry_ns > now ? timer->expiry_ns - now : 1;
}

int32_t timer_exchange(struct task *task, struct timer *timer, enum time_unit unit, bool absolute,
                       uint64_t new_address, uint64_t old_address)
{
    uint64_t left = time_left(task, timer);
    uint64_t interval = 0;
    uint64_t value = 0;
    int32_t result = new_address ? read_time(task, new_address, unit, &interval) : 0;
    if (result == 0 && new_address)
        result = read_time(task, new_address + sizeof(struct timespec), unit, &value);
    if (result == 0 && old_address &&
        (write_time(task, old_address, unit, timer->interval_ns) ||
         write_time(task, old_address + sizeof(struct timespec), unit, left)))
        result = -EFAULT;
    if (result < 0 || !new_address)
        return result;
    uint64_t expiry = saturating_sum(timer_now(task->system, timer), value);
    if (absolute)
        expiry = value - (timer->counts_date ? smaller(value - 1, BOOT_DATE_NS) : 0);
    timer->interval_ns = interval;
    timer->expiry_ns = value ? expiry : 0;
    return 0;
}

static struct timer *interval_timer(struct task *task, uint32_t which)
{
    static const int32_t signals[INTERVAL_TIMERS] = {SIGALRM, SIGVTALRM, SIGPROF};
    if (which >= INTERVAL_TIMERS)
        return NULL;
    struct timer *timer = &task->process->timers[which];
    timer->signal = signals[which];
    timer->counts_cpu = which != ITIMER_REAL;
    timer->counts_user = which == ITIMER_VIRTUAL;
    timer->counted_id = task->process->pid;
    return timer;
}

SYSTEM_CALL_HANDLER(sys_setitimer)
{
    struct timer *timer = interval_timer(task, (uint32_t)arguments[0]);
    return timer ? timer_exchange(task, timer, TIMEVAL, false, arguments[1], arguments[2]) : -EINVAL;
}

CALL_AS(sys_getitimer, sys_setitimer, arguments[0], 0, arguments[1])

SYSTEM_CALL_HANDLER(sys_alarm)
{
    struct timer *timer = interval_timer(task, ITIMER_REAL);
    uint64_t left = time_left(task, timer);
    uint32_t seconds = (uint32_t)arguments[0];
    timer->interval_ns = 0;
    timer->expiry_ns = seconds ? system_now(task->system) + seconds * SECOND_NS : 0;
    return left && left < SECOND_NS ? 1 : (int64_t)((left + SECOND_NS / 2) / SECOND_NS);
}

static int32_t read_notification(struct task *task, uint64_t address, struct timer *timer)
{
    struct {
        uint64_t value;
        int32_t signal;
        int32_t how;
        int32_t tid;
    } event;
    if (read_fields(task, address, &event, SIGEVENT_WIDTHS) < 0)
        return -EFAULT;
    const struct task *target = task_find(task->system, event.tid);
    if (event.how != SIGEV_NONE && (event.signal < 1 || event.signal > MAX_SIGNAL))
        return -EINVAL;
    if (event.how == SIGEV_THREAD_ID && (!target || target->process != task->process))
        return -EINVAL;
    timer->signal = event.how == SIGEV_NONE ? 0 : event.signal;
    timer->tid = event.how == SIGEV_THREAD_ID ? event.tid : 0;
    timer->value = event.value;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_timer_create)
{
    int32_t index = INTERVAL_TIMERS;
    while (index < MAX_TIMERS && task->process->timers[index].used)
        index++;
    struct timer timer = {.used = true, .signal = SIGALRM, .value = (uint64_t)index - INTERVAL_TIMERS};
    int32_t result = index < MAX_TIMERS ? timer_choose_clock(task, &timer, (int32_t)arguments[0]) : -EAGAIN;
    if (result == 0 && arguments[1])
        result = read_notification(task, arguments[1], &timer);
    if (result == 0)
        result = write_int(task, arguments[2], index - INTERVAL_TIMERS);
    if (result == 0)
        task->process->timers[index] = timer;
    return result;
}

static struct timer *find_timer(struct task *task, uint64_t id)
{
    uint64_t index = (uint64_t)(uint32_t)id + INTERVAL_TIMERS;
    return index < MAX_TIMERS && task->process->timers[index].used ? &task->process->timers[index] : NULL;
}

SYSTEM_CALL_HANDLER(sys_timer_settime)
{
    struct timer *timer = find_timer(task, arguments[0]);
    return timer ? timer_exchange(task, timer, TIMESPEC, arguments[1] & TIMER_ABSTIME, arguments[2],
                                  arguments[3])
                 : -EINVAL;
}

CALL_AS(sys_timer_gettime, sys_timer_settime, arguments[0], 0, 0, arguments[1])

SYSTEM_CALL_HANDLER(sys_timer_getoverrun)
{
    const struct timer *timer = find_timer(task, arguments[0]);
    return timer ? timer->overruns : -EINVAL;
}

SYSTEM_CALL_HANDLER(sys_timer_delete)
{
    struct timer *timer = find_timer(task, arguments[0]);
    if (!timer)
        return -EINVAL;
    *timer = (struct timer){0};
    return 0;
}

const struct call_entry timer_calls[] = {
    {"setitimer", sys_setitimer},
    {"getitimer", sys_getitimer},
    {"alarm", sys_alarm},
    {"timer_create", sys_timer_create},
    {"timer_settime", sys_timer_settime},
    {"timer_gettime", sys_timer_gettime},
    {"timer_getoverrun", sys_timer_getoverrun},
    {"timer_delete", sys_timer_delete},
    {0},
};
