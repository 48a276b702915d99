// Round-robin scheduling on each CPU, with tasks moved to even out their numbers. There are no wait queues:
// whenever anything has changed, every waiting system call is tried again, oldest task first, without
// switching to it.
#include "sim/linux/abi/calls.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"
#include "sim/linux/tasks/timers.h"

#include <poll.h>

struct executor *linux_current_executor(const struct linux_system *system)
{
    return system->cpu->current ? system->cpu->current->process->space->executor : NULL;
}

uint64_t linux_next_timer_ns(const struct linux_system *system, uint32_t cpu)
{
    return system->each_cpu[cpu].next_timer_ns;
}

void linux_leave_cpu(struct linux_system *system)
{
    system->cpu->need_resched = system->need_resched;
    account_cpu_time(system);
    if (system->cpu->current)
        executor_context_save(linux_current_executor(system), system->cpu->current->context);
}

void linux_enter_cpu(struct linux_system *system, uint32_t cpu, bool keeps_reservation)
{
    system->cpu = &system->each_cpu[cpu];
    system->need_resched |= system->cpu->need_resched;
    if (system->cpu->current)
        (keeps_reservation ? executor_context_resume : executor_context_load)(linux_current_executor(system),
                                                                              system->cpu->current->context);
}

static void retry_waiting_calls(struct linux_system *system)
{
    uint64_t now = system_now(system);
    do {
        system->need_resched = false;
        tasks_sweep(system);
        FOR_EACH_TASK (task, system)
            if (task->call.waiting && !task->process->stopped) {
                call_try(task);
                if (!task->call.waiting && task->ready_ns < now)
                    task->ready_ns = now;
            }
    } while (system->need_resched);
}

static bool can_run(const struct task *task)
{
    return !task->process->stopped && (!task->call.waiting || signal_is_deliverable(task));
}

static bool is_allowed_on(const struct task *task, uint32_t cpu)
{
    return task->affinity >> cpu & 1;
}

static bool is_on_cpu(const struct task *task)
{
    return task->system->each_cpu[task->cpu].current == task;
}

// A queued task moves to the least loaded CPU, if that evens the loads out or if it may not stay.
static void balance(struct linux_system *system)
{
    uint32_t loads[LINUX_MAX_CPUS] = {0};
    FOR_EACH_TASK (task, system)
        loads[task->cpu] += can_run(task);
    FOR_EACH_TASK (task, system) {
        if (!can_run(task) || is_on_cpu(task))
            continue;
        uint32_t best = (uint32_t)__builtin_ctzll(task->affinity);
        for (uint32_t cpu = best + 1; cpu < system->cpus.count; cpu++)
            if (is_allowed_on(task, cpu) && loads[cpu] < loads[best])
                best = cpu;
        if (is_allowed_on(task, task->cpu) && loads[best] + 1 >= loads[task->cpu])
            continue;
        loads[task->cpu]--;
        loads[best]++;
        task->cpu = best;
    }
}

static bool can_run_here(const struct task *task, uint64_t now)
{
    uint32_t cpu = task->system->cpu->number;
    return task->cpu == cpu && is_allowed_on(task, cpu) && can_run(task) && task->ready_ns <= now;
}

// Tids rise along the list, so the turn goes to the first higher one.
static struct task *choose_task(const struct linux_system *system, bool preempt)
{
    uint64_t now = system_now(system);
    if (system->cpu->current && !preempt && can_run_here(system->cpu->current, now))
        return system->cpu->current;
    struct task *first = NULL;
    FOR_EACH_TASK (task, system) {
        if (!can_run_here(task, now))
            continue;
        if (task->tid > system->cpu->last_run_tid)
            return task;
        first = first ? first : task;
    }
    return first;
}

static void switch_to(struct linux_system *system, struct task *next)
{
    struct task *previous = system->cpu->current;
    if (previous == next)
        return;
    account_cpu_time(system);
    if (previous) {
        account_switch(previous);
        previous->ready_ns = system_now(system);
        executor_context_save(previous->process->space->executor, previous->context);
    }
    if (next) {
        executor_context_load(next->process->space->executor, next->context);
        system->cpu->last_run_tid = next->tid;
    }
    system->cpu->current = next;
    NOTIFY(system, switched, task_id(previous), task_id(next));
}

// When the task's CPU must look at it. For another CPU, "now" is an inter-processor interrupt.
static uint64_t next_attention(const struct task *task, uint64_t now)
{
    const struct linux_cpu *cpu = &task->system->each_cpu[task->cpu];
    if (cpu->current == task && cpu != task->system->cpu &&
        (task->call.waiting || task->call.finished || task->process->stopped || signal_is_deliverable(task) ||
         !is_allowed_on(task, task->cpu)))
        return now;
    if (!cpu->current && can_run(task))
        return task->ready_ns > now ? task->ready_ns : now;
    return task->call.waiting && !task->process->stopped
               ? smaller(task->call.deadline_ns, task->call.recheck_ns)
               : NEVER;
}

static void plan_next_timers(struct linux_system *system)
{
    uint64_t now = system_now(system);
    system->cpu->next_timer_ns = timers_next_ns(system);
    FOR_EACH_TASK (task, system) {
        struct linux_cpu *cpu = &system->each_cpu[task->cpu];
        cpu->next_timer_ns = smaller(cpu->next_timer_ns, next_attention(task, now));
    }
}

// A person types in real time, so here alone the host's clock stands in for the simulated one.
static bool wait_for_terminal(struct linux_system *system, uint64_t until_ns)
{
    enum {
        MILLISECOND_NS = 1000000
    };
    FOR_EACH_TASK (task, system) {
        if (!task->call.waiting || !task->call.wants_terminal || task->process->stopped)
            continue;
        uint64_t now = system_now(system);
        uint64_t timeout = (until_ns - smaller(now, until_ns)) / MILLISECOND_NS;
        struct pollfd terminal = {.fd = task->call.terminal, .events = POLLIN};
        if (poll(&terminal, 1, timeout > INT32_MAX ? -1 : (int32_t)timeout) != 0)
            system->cpu->next_timer_ns = now;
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
    FOR_EACH_TASK (task, system)
        if (count++ < MAX_NAMED)
            fail("%s%s %s (%d) %s%s", failure(), count == 1 ? ":" : ",", task->name, task->tid,
                 task->process->stopped ? "stopped" : "in ", task->process->stopped ? "" : call_name(task));
    if (count > MAX_NAMED)
        fail("%s and %u more", failure(), count - MAX_NAMED);
    return LINUX_FAILED;
}

static enum linux_state idle(struct linux_system *system)
{
    plan_next_timers(system);
    uint64_t first_timer = NEVER;
    FOR_EACH_LINUX_CPU (cpu, system) {
        if (cpu->current)
            return LINUX_IDLE;
        first_timer = smaller(first_timer, cpu->next_timer_ns);
    }
    if (wait_for_terminal(system, first_timer) || first_timer != NEVER)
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
    if (system->cpu->current)
        signal_raise_bus_error(system->cpu->current);
    preempt |= system->cpu->yielded;
    if (system->cpu->current && !system->need_resched && !preempt &&
        system_now(system) < system->cpu->next_timer_ns)
        return LINUX_RUNNING;
    system->cpu->yielded = false;
    for (;; preempt = false) {
        account_cpu_time(system);
        timers_fire(system);
        signal_kill_doomed(system);
        if (!next_live_task(system->tasks))
            break;
        retry_waiting_calls(system);
        balance(system);
        struct task *task = choose_task(system, preempt);
        switch_to(system, task);
        balance(system); // the task that has just left may have to move
        if (!task)
            return idle(system);
        mention_survivor(task);
        if (task->call.finished)
            call_return(task);
        signal_deliver(task);
        plan_next_timers(system);
        if (task->process && !task->call.waiting && !task->process->stopped)
            return LINUX_RUNNING;
    }
    system->need_resched = true;
    return LINUX_FINISHED;
}
