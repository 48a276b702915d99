#include "sim/linux/tasks/signals.h"

#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/host_signals.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/tasks.h"

#include <sys/wait.h>

#define STOPPING_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS_SIGNALS                                                                                     \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGFPE))

enum {
    FIRST_QUEUED_SIGNAL = 32,
    CONTINUED_STATUS = 0xffff,
};

bool signal_is_ignored(const struct process *process, int32_t number)
{
    uint64_t handler = process->actions[number].handler;
    return handler == HANDLER_IGNORE || (handler == HANDLER_DEFAULT && SIGNAL_BIT(number) & HARMLESS_SIGNALS);
}

bool signal_would_be_dropped(const struct linux_system *system, const struct process *process,
                             const struct task *task, int32_t number)
{
    const struct task *receiver = task ? task : process_task(system, process);
    if (!receiver || (signal_is_ignored(process, number) && !(receiver->blocked & SIGNAL_BIT(number))))
        return true;
    return number < FIRST_QUEUED_SIGNAL &&
           (task ? task->pending.set : process->pending.set) & SIGNAL_BIT(number);
}

void signal_discard(struct linux_system *system, struct signal_queue *queue, uint64_t set)
{
    for (struct signal_info **link = &queue->first; *link;) {
        struct signal_info *info = *link;
        if (SIGNAL_BIT(info->number) & set) {
            *link = info->next;
            free(info);
            system->queued_signals--;
        } else {
            link = &info->next;
        }
    }
    queue->set &= ~set;
}

static void continue_process(struct linux_system *system, struct process *process)
{
    signal_discard(system, &process->pending, STOPPING_SIGNALS);
    if (process->stopped) {
        process->stopped = false;
        process_report(system, process, CONTINUED_STATUS);
    }
}

int32_t signal_send(struct linux_system *system, struct process *process, struct task *task,
                    const struct signal_info *info)
{
    if (info->number == SIGKILL)
        task = NULL;
    if (info->number == SIGCONT)
        continue_process(system, process);
    if (signal_would_be_dropped(system, process, task, info->number))
        return 0;
    if (info->number >= FIRST_QUEUED_SIGNAL && system->queued_signals >= MAX_QUEUED_SIGNALS)
        return -EAGAIN;
    struct signal_queue *queue = task ? &task->pending : &process->pending;
    struct signal_info **end = &queue->first;
    while (*end)
        end = &(*end)->next;
    *end = allocate(1, sizeof **end);
    **end = *info;
    (*end)->next = NULL;
    queue->set |= SIGNAL_BIT(info->number);
    system->queued_signals++;
    system->need_resched = true;
    return 0;
}

bool signal_would_be_caught(const struct task *task, int32_t number)
{
    return !(task->blocked & SIGNAL_BIT(number)) && task->process->actions[number].handler > HANDLER_IGNORE;
}

void signal_force(struct task *task, int32_t number, int32_t code, uint64_t address)
{
    if (!signal_would_be_caught(task, number))
        task->process->actions[number].handler = HANDLER_DEFAULT;
    task->blocked &= ~SIGNAL_BIT(number);
    signal_send(task->system, task->process, task,
                &(struct signal_info){.number = number, .code = code, .value = address});
}

bool signal_raise_bus_error(struct task *task)
{
    if (!host_signals_take_bus_error())
        return false;
    task->process->actions[SIGBUS].handler = HANDLER_DEFAULT; // too late for a handler to mend anything
    signal_force(task, SIGBUS, BUS_ADRERR, 0);
    return true;
}

void linux_fault(struct linux_system *system, int32_t signal, int32_t code, uint64_t address, bool store)
{
    enum {
        MAX_INSTRUCTION_BYTES = 15
    };
    struct task *task = system->cpu->current;
    const struct address_space *space = task->process->space;
    const struct mapping *mapping = space_find(space, address);
    uint64_t past_pc = address - executor_get(space->executor, REGISTER_PC);
    struct fault fault = {
        .signal = signal,
        .code = code,
        .address = address,
        .store = store,
        .fetch = !store && (past_pc == 0 || (past_pc < MAX_INSTRUCTION_BYTES && address % PAGE_BYTES == 0)),
        .present = signal == SIGSEGV && mapping && mapping->protection};
    task->trap = system->abi->describe_fault(&fault);
    signal_force(task, signal, code, address);
}

bool signal_is_deliverable(const struct task *task)
{
    if (task->call.waiting && task->call.result == WAIT_KILLABLE)
        return false;
    return (task->pending.set | task->process->pending.set) & ~task->blocked;
}

static bool take_from(struct signal_queue *queue, uint64_t wanted, struct signal_info *info)
{
    uint64_t ready = queue->set & wanted;
    if (!ready)
        return false;
    int32_t number = __builtin_ctzll(ready & FAULT_SIGNALS ? ready & FAULT_SIGNALS : ready) + 1;
    struct signal_info **link = &queue->first;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    if (!*link)
        return false;
    *info = **link;
    free(*link);
    *link = info->next;
    queue->set = 0;
    for (const struct signal_info *left = queue->first; left; left = left->next)
        queue->set |= SIGNAL_BIT(left->number);
    return true;
}

bool signal_take(struct task *task, uint64_t wanted, struct signal_info *info)
{
    if (!take_from(&task->pending, wanted, info) && !take_from(&task->process->pending, wanted, info))
        return false;
    task->system->queued_signals--;
    return true;
}

void signal_kill_doomed(struct linux_system *system)
{
    for (struct process *process = system->processes; process;) {
        if (process->pending.set & SIGNAL_BIT(SIGKILL)) {
            process_exit(system, process, SIGKILL);
            process = system->processes;
        } else {
            process = process->next;
        }
    }
}

int32_t signal_block_during_call(struct task *task, uint64_t address)
{
    uint64_t set;
    if (!address || task->call.retried)
        return 0;
    if (read_words(task, address, &set, 1) < 0)
        return -EFAULT;
    task->saved_blocked = task->blocked;
    task->restores_blocked = true;
    task->blocked = set & ~UNBLOCKABLE_SIGNALS;
    return 0;
}

static uint64_t stack_pointer(const struct task *task)
{
    return executor_get(task->process->space->executor, task->system->abi->stack_register);
}

bool signal_stack_in_use(const struct task *task)
{
    return stack_pointer(task) - task->signal_stack - 1 < task->signal_stack_size;
}

int32_t signal_stack_write(struct task *task, uint64_t address)
{
    struct {
        uint64_t base;
        int32_t flags;
        int32_t padding;
        uint64_t size;
    } stack = {task->signal_stack, signal_stack_in_use(task) ? SS_ONSTACK : 0, 0, task->signal_stack_size};
    if (!stack.size)
        stack.flags = SS_DISABLE;
    return write_fields(task, address, &stack, STACK_WIDTHS);
}

static void run_handler(struct task *task, const struct signal_info *info)
{
    const struct abi *abi = task->system->abi;
    struct signal_action *action = &task->process->actions[info->number];
    if (task->call.waiting)
        call_interrupt(task, action->flags & SA_RESTART);
    struct signal_delivery delivery = {.info = info,
                                       .action = action,
                                       .stack = stack_pointer(task) - abi->red_zone,
                                       .blocked =
                                           task->restores_blocked ? task->saved_blocked : task->blocked};
    task->restores_blocked = false;
    if (action->flags & SA_ONSTACK && task->signal_stack_size && !signal_stack_in_use(task))
        delivery.stack = task->signal_stack + task->signal_stack_size;
    if (abi->push_frame(task, &delivery) < 0) {
        if (info->number == SIGSEGV)
            action->handler = HANDLER_DEFAULT;
        signal_force(task, SIGSEGV, SI_KERNEL, delivery.stack);
        return;
    }
    task->blocked |= action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->number));
    task->blocked &= ~UNBLOCKABLE_SIGNALS;
    if (action->flags & SA_RESETHAND)
        action->handler = HANDLER_DEFAULT;
    NOTIFY(task->system, signal_entered, task_id(task), delivery.return_address);
}

static void die(struct task *task, const struct signal_info *info)
{
    struct linux_system *system = task->system;
    if (task->process->pid == FIRST_PID && SIGNAL_BIT(info->number) & FAULT_SIGNALS && info->code > 0) {
        system->ending.faulted = true;
        system->ending.pc = executor_get(task->process->space->executor, REGISTER_PC);
        system->ending.fault_address = info->value;
    }
    process_exit(system, task->process, info->number);
}

static void restore_blocked(struct task *task)
{
    if (task->restores_blocked && !task->call.waiting) {
        task->blocked = task->saved_blocked;
        task->restores_blocked = false;
    }
}

void signal_deliver(struct task *task)
{
    struct signal_info info;
    restore_blocked(task);
    while (task->process && !task->process->stopped && signal_take(task, ~task->blocked, &info)) {
        if (signal_is_ignored(task->process, info.number))
            continue;
        if (task->process->actions[info.number].handler != HANDLER_DEFAULT) {
            run_handler(task, &info);
        } else if (SIGNAL_BIT(info.number) & STOPPING_SIGNALS) {
            task->process->stopped = true;
            process_report(task->system, task->process, W_STOPCODE(info.number));
        } else {
            die(task, &info);
        }
    }
}
