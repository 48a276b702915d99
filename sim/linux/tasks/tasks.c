#include "sim/linux/tasks/tasks.h"

#include "sim/linux/abi/calls.h"
#include "sim/linux/files/files.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"

#include <sys/wait.h>

struct linux_task_id task_id(const struct task *task)
{
    return task ? (struct linux_task_id){task->process->pid, task->tid} : (struct linux_task_id){0};
}

struct task *task_find(const struct linux_system *system, int32_t tid)
{
    FOR_EACH_TASK (task, system)
        if (task->tid == tid)
            return task;
    return NULL;
}

struct process *process_find(const struct linux_system *system, int32_t pid)
{
    struct process *process = system->processes;
    while (process && process->pid != pid)
        process = process->next;
    return process;
}

bool process_matches(const struct process *process, int32_t pid, const struct process *caller)
{
    if (pid > 0)
        return process->pid == pid;
    return pid ? -process->group == pid : process->group == caller->group;
}

struct task *process_task(const struct linux_system *system, const struct process *process)
{
    FOR_EACH_TASK (task, system)
        if (task->process == process)
            return task;
    return NULL;
}

uint32_t task_count(const struct linux_system *system, const struct process *process)
{
    uint32_t count = 0;
    FOR_EACH_TASK (task, system)
        count += !process || task->process == process;
    return count;
}

static void insert_by_tid(struct task *task)
{
    struct task **link = &task->system->tasks;
    while (*link && (*link)->tid <= task->tid)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
}

struct task *task_create(struct linux_system *system, struct process *process)
{
    struct task *task = allocate(1, sizeof *task);
    task->system = system;
    task->tid = process_task(system, process) ? system->next_pid++ : process->pid;
    task->process = process;
    task->start_ns = task->ready_ns = system_now(system);
    task->cpu = system->cpu->number;
    task->affinity = system->cpu->current ? system->cpu->current->affinity : cpu_mask(system->cpus.count);
    call_clear(task);
    insert_by_tid(task);
    return task;
}

static struct process *process_create(struct linux_system *system)
{
    struct process *process = allocate(1, sizeof *process);
    process->pid = system->next_pid++;
    process->exit_signal = SIGCHLD;
    struct process **end = &system->processes;
    while (*end)
        end = &(*end)->next;
    *end = process;
    return process;
}

struct process *process_create_first(struct linux_system *system)
{
    struct process *process = process_create(system);
    process->group = process->pid;
    process->session = INIT_PID;
    process->folder = copy_text(system->jail ? system->jail->start : START_FOLDER);
    process->umask = S_IWGRP | S_IWOTH;
    for (size_t i = 0; i < RLIM_NLIMITS; i++)
        process->limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    process->limits[RLIMIT_STACK].rlim_cur = STACK_BYTES;
    process->limits[RLIMIT_CORE].rlim_cur = 0;
    process->limits[RLIMIT_NOFILE] = (struct rlimit){MAX_DESCRIPTORS, MAX_DESCRIPTORS};
    process->limits[RLIMIT_NPROC] = (struct rlimit){MAX_TASKS, MAX_TASKS};
    process->limits[RLIMIT_SIGPENDING] = (struct rlimit){MAX_QUEUED_SIGNALS, MAX_QUEUED_SIGNALS};
    return process;
}

struct process *process_fork(struct linux_system *system, struct process *parent, struct address_space *space)
{
    struct process *child = process_create(system);
    child->parent = parent;
    child->space = space;
    child->group = parent->group;
    child->session = parent->session;
    child->folder = copy_text(parent->folder);
    child->program = copy_text(parent->program);
    child->umask = parent->umask;
    memcpy(child->limits, parent->limits, sizeof child->limits);
    memcpy(child->actions, parent->actions, sizeof child->actions);
    for (size_t i = 0; i < MAX_DESCRIPTORS; i++) {
        child->descriptors[i] = parent->descriptors[i];
        file_retain(child->descriptors[i].file);
    }
    return child;
}

static void release_resources(struct linux_system *system, struct process *process)
{
    for (uint32_t i = 0; i < MAX_DESCRIPTORS; i++)
        descriptor_close(process, i);
    account_memory(process);
    space_release(process->space);
    process->space = NULL;
    process->holds_parent = false;
    signal_discard(system, &process->pending, UINT64_MAX);
    memset(process->timers, 0, sizeof process->timers);
}

void process_reap(struct linux_system *system, struct process *process)
{
    struct process **link = &system->processes;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every process is in the list
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    free(process->folder);
    free(process->program);
    free(process);
}

struct signal_info process_news(const struct process *process)
{
    int32_t status = process->wait_status;
    struct signal_info info = {SIGCHLD, CLD_KILLED, process->pid, WTERMSIG(status), 0, NULL};
    if (WIFEXITED(status) || WIFSTOPPED(status)) {
        info.code = WIFEXITED(status) ? CLD_EXITED : CLD_STOPPED;
        info.detail = WEXITSTATUS(status);
    } else if (WIFCONTINUED(status)) {
        info.code = CLD_CONTINUED;
        info.detail = SIGCONT;
    }
    return info;
}

void process_report(struct linux_system *system, struct process *process, int32_t status)
{
    process->wait_status = status;
    process->has_news = true;
    system->need_resched = true;
    bool unwanted = true;
    if (process->parent) {
        const struct signal_action *action = &process->parent->actions[SIGCHLD];
        struct signal_info info = process_news(process);
        if (process->zombie)
            info.number = process->exit_signal;
        if (info.number && (process->zombie || !(action->flags & SA_NOCLDSTOP)))
            signal_send(system, process->parent, NULL, &info);
        unwanted = action->handler == HANDLER_IGNORE || action->flags & SA_NOCLDWAIT;
    }
    if (process->zombie && unwanted)
        process_reap(system, process);
}

static void orphan_children(struct linux_system *system, const struct process *parent)
{
    FOR_EACH_TASK (task, system)
        if (task->process->parent == parent && task->parent_death_signal)
            signal_send(system, task->process, NULL,
                        &(struct signal_info){.number = task->parent_death_signal});
    struct process *heir = parent->parent;
    while (heir && !heir->adopts_orphans)
        heir = heir->parent;
    for (struct process *child = system->processes, *next; child; child = next) {
        next = child->next;
        if (child->parent != parent)
            continue;
        child->parent = heir;
        child->exit_signal = SIGCHLD;
        if (child->zombie)
            process_report(system, child, child->wait_status);
    }
}

static void end_task(struct task *task)
{
    struct linux_system *system = task->system;
    account_cpu_time(system);
    futex_release_task(task);
    NOTIFY(system, exited, task_id(task));
    if (system->each_cpu[task->cpu].current == task)
        system->each_cpu[task->cpu].current = NULL;
    task->process = NULL;
    system->need_resched = true;
}

void task_take_over_process(struct task *task)
{
    struct linux_system *system = task->system;
    FOR_EACH_TASK (other, system)
        if (other != task && other->process == task->process)
            end_task(other);
    int32_t old_tid = task->tid;
    if (old_tid == task->process->pid)
        return;
    struct task **link = &system->tasks;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every task is in the list
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    system->cpu->last_run_tid = task->tid = task->process->pid;
    insert_by_tid(task);
    NOTIFY(system, renumbered, task_id(task), old_tid);
}

void process_exit(struct linux_system *system, struct process *process, int32_t status)
{
    enum {
        SIGNALLED_STATUS = 128
    };
    FOR_EACH_TASK (task, system)
        if (task->process == process)
            end_task(task);
    release_resources(system, process);
    process->zombie = true;
    orphan_children(system, process);
    if (process->pid == FIRST_PID) {
        system->first_ended_ns = system_now(system);
        system->ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        system->ending.status =
            WIFSIGNALED(status) ? SIGNALLED_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    }
    process_report(system, process, status);
}

void task_exit(struct task *task, int32_t status)
{
    if (task_count(task->system, task->process) == 1)
        process_exit(task->system, task->process, status);
    else
        end_task(task);
}

void tasks_sweep(struct linux_system *system)
{
    for (struct task **link = &system->tasks; *link;) {
        struct task *task = *link;
        if (task->process) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        call_clear(task);
        signal_discard(system, &task->pending, UINT64_MAX);
        if (task->context)
            executor_context_destroy(task->context);
        free(task);
    }
}

void tasks_free_all(struct linux_system *system)
{
    FOR_EACH_TASK (task, system)
        task->process = NULL;
    FOR_EACH_LINUX_CPU (cpu, system)
        cpu->current = NULL;
    tasks_sweep(system);
    while (system->processes) {
        release_resources(system, system->processes);
        process_reap(system, system->processes);
    }
}
