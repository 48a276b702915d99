// The life of tasks and processes.
#pragma once

#include "sim/linux/tasks/usage.h"

#define FOR_EACH_TASK(each, system)                                                                          \
    for (struct task * (each) = next_live_task((system)->tasks); (each);                                     \
         (each) = next_live_task((each)->next))

static inline struct task *next_live_task(struct task *task)
{
    while (task && !task->process)
        task = task->next;
    return task;
}

struct linux_task_id task_id(const struct task *task);
struct task *task_find(const struct linux_system *system, int32_t tid);
struct process *process_find(const struct linux_system *system, int32_t pid);

// Whether a pid as kill and wait take it names this process: 0 is the caller's group, and below that a group.
bool process_matches(const struct process *process, int32_t pid, const struct process *caller);

// The oldest task of a process, or NULL for a zombie.
struct task *process_task(const struct linux_system *system, const struct process *process);

// How many tasks a process has, or with NULL the whole system.
uint32_t task_count(const struct linux_system *system, const struct process *process);

// The first task of a process gets its pid as tid.
struct task *task_create(struct linux_system *system, struct process *process);
struct process *process_create_first(struct linux_system *system);

void task_rename(struct task *task, const char *name, size_t size); // cuts it to fit

// Takes over the caller's reference to `space`.
struct process *process_fork(struct linux_system *system, struct process *parent,
                             struct address_space *space);

// `status` is as wait gives it. An exited task stays allocated until tasks_sweep.
void task_exit(struct task *task, int32_t status);
void process_exit(struct linux_system *system, struct process *process, int32_t status);

// For exec: ends the process's other tasks, and gives this one the process's id.
void task_take_over_process(struct task *task);

// Tells the parent that a process has ended, stopped or continued.
void process_report(struct linux_system *system, struct process *process, int32_t status);
struct signal_info process_news(const struct process *process);
void process_reap(struct linux_system *system, struct process *process);

void tasks_sweep(struct linux_system *system);
void tasks_free_all(struct linux_system *system);

// Wakes whoever waits for an exiting task's id word and robust mutexes.
void futex_release_task(struct task *task);
