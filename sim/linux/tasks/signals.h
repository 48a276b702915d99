// Sends signals between guest tasks and delivers them. Their numbers and flags are the same as the host's.
#pragma once

#include "sim/linux/system.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

enum {
    HANDLER_DEFAULT = 0,
    HANDLER_IGNORE = 1
};

// To one task of the process, or with NULL to any. Takes effect in linux_schedule, so no task ends here.
int32_t signal_send(struct linux_system *system, struct process *process, struct task *task,
                    const struct signal_info *info);

// Sends a signal that can be neither blocked nor ignored.
void signal_force(struct task *task, int32_t number, int32_t code, uint64_t address);
bool signal_would_be_caught(const struct task *task, int32_t number); // by a handler, if it were forced
bool signal_raise_bus_error(struct task *task);

// Whether sending this now would come to nothing.
bool signal_would_be_dropped(const struct linux_system *system, const struct process *process,
                             const struct task *task, int32_t number);
bool signal_is_ignored(const struct process *process, int32_t number);
bool signal_is_deliverable(const struct task *task);

// Takes the task's or its process's most urgent signal among `wanted`.
bool signal_take(struct task *task, uint64_t wanted, struct signal_info *info);
void signal_discard(struct linux_system *system, struct signal_queue *queue, uint64_t set);

// Ends the processes that have been sent SIGKILL.
void signal_kill_doomed(struct linux_system *system);

// Acts on all that is pending for the current task, which may stop or end it.
void signal_deliver(struct task *task);

// Blocks the set at `address`, unless that is 0, until the current call is over.
int32_t signal_block_during_call(struct task *task, uint64_t address);

bool signal_stack_in_use(const struct task *task);
int32_t signal_stack_write(struct task *task, uint64_t address);
