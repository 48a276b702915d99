// The calls that send, block, await and return from signals.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"

enum {
    ACTION_WORDS = sizeof(struct signal_action) / sizeof(uint64_t),
    SMALLEST_SIGNAL_STACK = 2048
};

SYSTEM_CALL_HANDLER(sys_rt_sigaction)
{
    uint32_t number = (uint32_t)arguments[0];
    if (number < 1 || number > MAX_SIGNAL || (arguments[1] && SIGNAL_BIT(number) & UNBLOCKABLE_SIGNALS))
        return -EINVAL;
    struct signal_action *action = &task->process->actions[number];
    struct signal_action wanted = *action;
    if ((arguments[1] && read_words(task, arguments[1], (uint64_t *)&wanted, ACTION_WORDS) < 0) ||
        (arguments[2] && write_words(task, arguments[2], (uint64_t *)action, ACTION_WORDS) < 0))
        return -EFAULT;
    *action = wanted;
    if (!arguments[1] || !signal_is_ignored(task->process, (int32_t)number))
        return 0;
    signal_discard(task->system, &task->process->pending, SIGNAL_BIT(number));
    FOR_EACH_TASK (thread, task->system)
        if (thread->process == task->process)
            signal_discard(task->system, &thread->pending, SIGNAL_BIT(number));
    return 0;
}

SYSTEM_CALL_HANDLER(sys_rt_sigprocmask)
{
    uint64_t old = task->blocked;
    uint64_t set;
    if (arguments[1]) {
        if (read_words(task, arguments[1], &set, 1) < 0)
            return -EFAULT;
        if ((uint32_t)arguments[0] > SIG_SETMASK)
            return -EINVAL;
        const uint64_t outcomes[] = {
            [SIG_BLOCK] = old | set, [SIG_UNBLOCK] = old & ~set, [SIG_SETMASK] = set};
        task->blocked = outcomes[(uint32_t)arguments[0]] & ~UNBLOCKABLE_SIGNALS;
    }
    return arguments[2] ? write_word(task, arguments[2], old) : 0;
}

SYSTEM_CALL_HANDLER(sys_rt_sigpending)
{
    return write_word(task, arguments[0], (task->pending.set | task->process->pending.set) & task->blocked);
}

SYSTEM_CALL_HANDLER(sys_pause)
{
    return WAIT_INTERRUPTIBLE;
}

SYSTEM_CALL_HANDLER(sys_rt_sigsuspend)
{
    return !arguments[0] || signal_block_during_call(task, arguments[0]) < 0 ? -EFAULT : WAIT_INTERRUPTIBLE;
}

SYSTEM_CALL_HANDLER(sys_rt_sigtimedwait)
{
    uint64_t set;
    uint64_t timeout = NEVER;
    struct signal_info info;
    int32_t result = read_words(task, arguments[0], &set, 1);
    if (result == 0 && arguments[2])
        result = read_time(task, arguments[2], TIMESPEC, &timeout);
    if (result < 0)
        return result;
    if (!signal_take(task, set & ~UNBLOCKABLE_SIGNALS, &info))
        return call_timed_out(task, timeout) ? -EAGAIN : WAIT_INTERRUPTIBLE;
    return arguments[1] && write_siginfo(task, arguments[1], &info) < 0 ? -EFAULT : info.number;
}

SYSTEM_CALL_HANDLER(sys_sigaltstack)
{
    struct {
        uint64_t base;
        int32_t flags;
        int32_t padding;
        uint64_t size;
    } stack;
    if ((arguments[0] && read_fields(task, arguments[0], &stack, STACK_WIDTHS) < 0) ||
        (arguments[1] && signal_stack_write(task, arguments[1]) < 0))
        return -EFAULT;
    if (!arguments[0])
        return 0;
    if (signal_stack_in_use(task))
        return -EPERM;
    if (stack.flags & ~(SS_DISABLE | SS_ONSTACK))
        return -EINVAL;
    if (!(stack.flags & SS_DISABLE) && stack.size < SMALLEST_SIGNAL_STACK)
        return -ENOMEM;
    task->signal_stack = stack.flags & SS_DISABLE ? 0 : stack.base;
    task->signal_stack_size = stack.flags & SS_DISABLE ? 0 : stack.size;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_rt_sigreturn)
{
    uint64_t blocked;
    if (task->system->abi->pop_frame(task, &blocked) < 0) {
        signal_force(task, SIGSEGV, SI_KERNEL, 0);
        return NO_RESULT;
    }
    task->blocked = blocked & ~UNBLOCKABLE_SIGNALS;
    NOTIFY(task->system, signal_returned, task_id(task));
    return NO_RESULT;
}

static int64_t send_checked(struct task *task, struct process *process, struct task *receiver,
                            const struct signal_info *info)
{
    if (info->number < 0 || info->number > MAX_SIGNAL)
        return -EINVAL;
    if (!process)
        return -ESRCH;
    return info->number ? signal_send(task->system, process, receiver, info) : 0;
}

static int64_t send_to_task(struct task *task, int32_t pid, int32_t tid, const struct signal_info *info)
{
    struct task *receiver = task_find(task->system, tid);
    return send_checked(task, receiver && (!pid || receiver->process->pid == pid) ? receiver->process : NULL,
                        receiver, info);
}

SYSTEM_CALL_HANDLER(sys_kill)
{
    int32_t pid = (int32_t)arguments[0];
    struct signal_info info = {
        .number = (int32_t)arguments[1], .code = SI_USER, .sender = task->process->pid};
    int64_t result = -ESRCH;
    for (struct process *process = task->system->processes; process; process = process->next)
        if (pid == -1 ? process != task->process : process_matches(process, pid, task->process))
            result = send_checked(task, process, NULL, &info);
    return result;
}

SYSTEM_CALL_HANDLER(sys_tgkill)
{
    struct signal_info info = {
        .number = (int32_t)arguments[2], .code = SI_TKILL, .sender = task->process->pid};
    return send_to_task(task, (int32_t)arguments[0], (int32_t)arguments[1], &info);
}

CALL_AS(sys_tkill, sys_tgkill, 0, arguments[0], arguments[1])

static int32_t read_queued(struct task *task, uint64_t number, uint64_t address, struct signal_info *info)
{
    *info = (struct signal_info){.number = (int32_t)number, .code = SI_QUEUE, .sender = task->process->pid};
    return read_words(task, address + offsetof(siginfo_t, si_value), &info->value, 1);
}

SYSTEM_CALL_HANDLER(sys_rt_sigqueueinfo)
{
    struct signal_info info;
    if (read_queued(task, arguments[1], arguments[2], &info) < 0)
        return -EFAULT;
    return send_checked(task, process_find(task->system, (int32_t)arguments[0]), NULL, &info);
}

SYSTEM_CALL_HANDLER(sys_rt_tgsigqueueinfo)
{
    struct signal_info info;
    if (read_queued(task, arguments[2], arguments[3], &info) < 0)
        return -EFAULT;
    return send_to_task(task, (int32_t)arguments[0], (int32_t)arguments[1], &info);
}

const struct call_entry signal_calls[] = {
    {"rt_sigaction", sys_rt_sigaction},
    {"rt_sigprocmask", sys_rt_sigprocmask},
    {"rt_sigpending", sys_rt_sigpending},
    {"pause", sys_pause},
    {"rt_sigsuspend", sys_rt_sigsuspend},
    {"rt_sigtimedwait", sys_rt_sigtimedwait},
    {"sigaltstack", sys_sigaltstack},
    {"rt_sigreturn", sys_rt_sigreturn},
    {"kill", sys_kill},
    {"tgkill", sys_tgkill},
    {"tkill", sys_tkill},
    {"rt_sigqueueinfo", sys_rt_sigqueueinfo},
    {"rt_tgsigqueueinfo", sys_rt_tgsigqueueinfo},
    {0},
};
