// Round-robin scheduling on one core. There are no wait queues: whenever anything has changed, every waiting
// system call is tried again, oldest task first, without switching to it.
#include "sim/linux/abi/calls.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/linux/tasks/timers.h"

#include <poll.h>

struct executor *linux_current_executor(const struct linux_system *system)
{
    return system->current ? system->current->process->space->executor : NULL;
}

uint64_t linux_next_timer_ns(const struct linux_system *system)
{
    return system->next_timer_ns;
}

static void retry_waiting_calls(struct linux_system *system)
{
    do {
        system->stirred = false;
        tasks_sweep(system);
        FOR_EACH_TASK(task, system)
        if (task->call.waiting && !task->process->stopped)
            call_try(task);
    } while (system->stirred);
}

static bool can_run(const struct task *task)
{
    return !task->process->stopped && (!task->call.waiting || signal_is_deliverable(task));
}

// Tids rise along the list, so the turn goes to the first higher one.
static struct task *choose_task(const struct linux_system *system, bool preempt)
{
    if (system->current && !preempt && can_run(system->current))
        return system->current;
    struct task *first = NULL;
    FOR_EACH_TASK(task, system)
    {
        if (!can_run(task))
            continue;
        if (task->tid > system->last_run_tid)
            return task;
        first = first ? first : task;
    }
    return first;
}

static void switch_to(struct linux_system *system, struct task *next)
{
    struct task *previous = system->current;
    if (previous == next)
        return;
    account_cpu_time(system);
    if (previous) {
        account_switch(previous);
        executor_context_save(previous->process->space->executor, previous->context);
    }
    if (next) {
        executor_context_load(next->process->space->executor, next->context);
        system->last_run_tid = next->tid;
    }
    system->current = next;
    NOTIFY(system, switched, task_id(previous), task_id(next));
}

static void plan_next_timer(struct linux_system *system)
{
    system->next_timer_ns = timers_next_ns(system);
    FOR_EACH_TASK(task, system)
    if (task->call.waiting && !task->process->stopped)
        system->next_timer_ns =
            smaller(system->next_timer_ns, smaller(task->call.deadline_ns, task->call.recheck_ns));
}

// A person types in real time, so here alone the host's clock stands in for the simulated one.
static bool wait_for_terminal(struct linux_system *system)
{
    enum {
        MILLISECOND_NS = 1000000
    };
    FOR_EACH_TASK(task, system)
    {
        if (!task->call.waiting || !task->call.wants_terminal || task->process->stopped)
            continue;
        uint64_t now = system_now(system);
        uint64_t timeout = (system->next_timer_ns - smaller(now, system->next_timer_ns)) / MILLISECOND_NS;
        struct pollfd terminal = {.fd = task->call.terminal, .events = POLLIN};
        if (poll(&terminal, 1, timeout > INT32_MAX ? -1 : (int32_t)timeout) != 0)
            system->next_timer_ns = now;
        return true;
    }
    return false;
}

static enum linux_state report_deadlock(const struct linux_system *system)
{
    enum {
        MAX_NAMED = 8
    };
    uint32_t count = 0;
    fail("deadlock: every task of the program waits, and nothing is left to wake one");
    FOR_EACH_TASK(task, system)
    if (count++ < MAX_NAMED)
        fail("%s%s %s (%d) %s%s", failure(), count == 1 ? ":" : ",", task->name, task->tid,
             task->process->stopped ? "stopped" : "in ", task->process->stopped ? "" : call_name(task));
    if (count > MAX_NAMED)
        fail("%s and %u more", failure(), count - MAX_NAMED);
    return LINUX_FAILED;
}

static enum linux_state idle(struct linux_system *system)
{
    system->stirred = true;
    plan_next_timer(system);
    if (wait_for_terminal(system) || system->next_timer_ns != NEVER)
        return LINUX_IDLE;
    return system->first_ended_ns == NEVER ? report_deadlock(system) : LINUX_FINISHED;
}

// A daemon would make the run endless, and the user should know why.
static void mention_survivor(const struct task *task)
{
    struct linux_system *system = task->system;
    if (system_now(system) > saturating_sum(system->first_ended_ns, SECOND_NS))
        warn_once(system,
                  "the first process ended a second of simulated time ago, and the run goes on until its "
                  "children end too; if they never do, interrupt it or use --max-instructions");
}

enum linux_state linux_schedule(struct linux_system *system, bool preempt)
{
    if (system->current)
        signal_raise_bus_error(system->current);
    if (!system->stirred && !preempt && system_now(system) < system->next_timer_ns)
        return LINUX_RUNNING;
    preempt |= system->yielded;
    system->yielded = false;
    for (;; preempt = false) {
        account_cpu_time(system);
        timers_fire(system);
        signal_kill_doomed(system);
        if (!next_live_task(system->tasks))
            break;
        retry_waiting_calls(system);
        struct task *task = choose_task(system, preempt);
        switch_to(system, task);
        if (!task)
            return idle(system);
        mention_survivor(task);
        if (task->call.finished)
            call_return(task);
        signal_deliver(task);
        plan_next_timer(system);
        if (task->process && !task->call.waiting && !task->process->stopped)
            return LINUX_RUNNING;
    }
    system->stirred = true;
    return LINUX_FINISHED;
}
