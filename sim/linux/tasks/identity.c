// What a task can ask and set about itself and its machine. None of it comes from the host.
#include "isa/power/power.h"
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/tasks.h"

#include <asm/prctl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static struct process *process_argument(struct task *task, uint64_t pid)
{
    const struct task *thread = task_find(task->system, (int32_t)pid);
    if (thread)
        return thread->process;
    return (int32_t)pid ? process_find(task->system, (int32_t)pid) : task->process;
}

SYSTEM_CALL_HANDLER(sys_getpid)
{
    return task->process->pid;
}

SYSTEM_CALL_HANDLER(sys_gettid)
{
    return task->tid;
}

SYSTEM_CALL_HANDLER(sys_getppid)
{
    return task->process->parent ? task->process->parent->pid : INIT_PID;
}

SYSTEM_CALL_HANDLER(sys_getpgrp)
{
    return task->process->group;
}

SYSTEM_CALL_HANDLER(sys_getpgid)
{
    const struct process *process = process_argument(task, arguments[0]);
    return process ? process->group : -ESRCH;
}

SYSTEM_CALL_HANDLER(sys_setpgid)
{
    struct process *process = process_argument(task, arguments[0]);
    if (!process || (process != task->process && process->parent != task->process))
        return -ESRCH;
    if ((int32_t)arguments[1] < 0)
        return -EINVAL;
    process->group = (int32_t)arguments[1] ? (int32_t)arguments[1] : process->pid;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_getsid)
{
    const struct process *process = process_argument(task, arguments[0]);
    return process ? process->session : -ESRCH;
}

SYSTEM_CALL_HANDLER(sys_setsid)
{
    if (task->process->group == task->process->pid)
        return -EPERM;
    task->process->session = task->process->group = task->process->pid;
    return task->process->pid;
}

SYSTEM_CALL_HANDLER(get_user)
{
    return GUEST_USER;
}

SYSTEM_CALL_HANDLER(get_three_users)
{
    for (size_t i = 0; i < 3; i++)
        if (write_int(task, arguments[i], GUEST_USER) < 0)
            return -EFAULT;
    return 0;
}

static int64_t keep_user(const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((int32_t)ids[i] != -1 && (int32_t)ids[i] != GUEST_USER)
            return -EPERM;
    return 0;
}

SYSTEM_CALL_HANDLER(set_user)
{
    return keep_user(arguments, 1);
}

SYSTEM_CALL_HANDLER(set_two_users)
{
    return keep_user(arguments, 2);
}

SYSTEM_CALL_HANDLER(set_three_users)
{
    return keep_user(arguments, 3);
}

SYSTEM_CALL_HANDLER(sys_uname)
{
    struct utsname names = {
        .sysname = "Linux", .nodename = "pmusim", .version = "#1", .domainname = "(none)"};
    snprintf(names.release, sizeof names.release, "%s", task->system->release);
    snprintf(names.machine, sizeof names.machine, "%s", task->system->abi->machine);
    return write_bytes(task, arguments[0], &names, sizeof names);
}

SYSTEM_CALL_HANDLER(sys_sysinfo)
{
    struct sysinfo info;
    memset(&info, 0, sizeof info);
    info.uptime = (int64_t)(system_now(task->system) / SECOND_NS);
    info.totalram = MAX_MAPPED_BYTES;
    info.freeram = MAX_MAPPED_BYTES - task->system->mapped_bytes;
    info.procs = (uint16_t)task_count(task->system, NULL);
    info.mem_unit = 1;
    return write_fields(task, arguments[0], &info, SYSINFO_WIDTHS);
}

SYSTEM_CALL_HANDLER(sys_getrandom)
{
    uint8_t bytes[PAGE_BYTES];
    uint64_t size = smaller(arguments[1], INT32_MAX);
    for (uint64_t done = 0; done < size; done += sizeof bytes) {
        size_t part = smaller(size - done, sizeof bytes);
        random_bytes(task->system, bytes, part);
        if (write_bytes(task, arguments[0] + done, bytes, part) < 0)
            return -EFAULT;
    }
    return (int64_t)size;
}

SYSTEM_CALL_HANDLER(sys_prlimit)
{
    struct process *process = process_argument(task, arguments[0]);
    if (!process || (uint32_t)arguments[1] >= RLIM_NLIMITS)
        return process ? -EINVAL : -ESRCH;
    struct rlimit *limit = &process->limits[(uint32_t)arguments[1]];
    struct rlimit wanted = *limit;
    if (arguments[2] && read_fields(task, arguments[2], &wanted, "88") < 0)
        return -EFAULT;
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    if (wanted.rlim_max > limit->rlim_max)
        return -EPERM;
    if (arguments[3] && write_fields(task, arguments[3], limit, "88") < 0)
        return -EFAULT;
    *limit = wanted;
    return 0;
}

CALL_AS(sys_getrlimit, sys_prlimit, 0, arguments[0], 0, arguments[1])
CALL_AS(sys_setrlimit, sys_prlimit, 0, arguments[0], arguments[1], 0)

void task_rename(struct task *task, const char *name, size_t size)
{
    memset(task->name, 0, sizeof task->name);
    memcpy(task->name, name, strnlen(name, smaller(size, sizeof task->name - 1)));
    NOTIFY(task->system, renamed, task_id(task), task->name);
}

static int64_t rename_task(struct task *task, uint64_t address)
{
    char name[NAME_BYTES] = {0};
    if (read_string(task, address, name, sizeof name - 1) == -EFAULT)
        return -EFAULT;
    task_rename(task, name, strlen(name));
    return 0;
}

SYSTEM_CALL_HANDLER(sys_prctl)
{
    const struct linux_extension *extension = &task->system->extension;
    int32_t option = (int32_t)arguments[0];
    switch (option) {
    case PR_SET_NAME:
        return rename_task(task, arguments[1]);
    case PR_GET_NAME:
        return write_bytes(task, arguments[1], task->name, sizeof task->name);
    case PR_SET_PDEATHSIG:
        if (arguments[1] > MAX_SIGNAL)
            return -EINVAL;
        task->parent_death_signal = (int32_t)arguments[1];
        return 0;
    case PR_GET_PDEATHSIG:
        return write_int(task, arguments[1], task->parent_death_signal);
    case PR_SET_CHILD_SUBREAPER:
        task->process->adopts_orphans = arguments[1];
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return write_int(task, arguments[1], task->process->adopts_orphans);
    case PR_SET_FPEXC:
        if (!task->system->abi->is_power || arguments[1] > PR_FP_EXC_PRECISE)
            return -EINVAL;
        power_set_exception_mode(task->process->space->executor, (uint32_t)arguments[1]);
        return 0;
    case PR_GET_FPEXC:
        return task->system->abi->is_power
                   ? write_int(task, arguments[1],
                               (int32_t)power_exception_mode(task->process->space->executor))
                   : -EINVAL;
    case PR_GET_DUMPABLE:
        return 1;
    case PR_SET_DUMPABLE:
    case PR_SET_NO_NEW_PRIVS:
    case PR_SET_THP_DISABLE:
    case PR_SET_TIMERSLACK:
        return 0;
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        return extension->enable_perf_events
                   ? extension->enable_perf_events(extension->context, task,
                                                   option == PR_TASK_PERF_EVENTS_ENABLE)
                   : 0;
    default:
        return -EINVAL;
    }
}

SYSTEM_CALL_HANDLER(sys_arch_prctl)
{
    struct executor *executor = task->process->space->executor;
    int32_t option = (int32_t)arguments[0];
    uint32_t base = option == ARCH_SET_FS || option == ARCH_GET_FS ? REGISTER_FS_BASE : REGISTER_GS_BASE;
    if (option == ARCH_GET_FS || option == ARCH_GET_GS)
        return write_word(task, arguments[1], executor_get(executor, base));
    if (option != ARCH_SET_FS && option != ARCH_SET_GS)
        return -EINVAL;
    executor_set(executor, base, arguments[1]);
    return 0;
}

SYSTEM_CALL_HANDLER(sys_sched_yield)
{
    task->system->cpu->yielded = true;
    return 0;
}

static struct task *task_argument(struct task *task, uint64_t tid)
{
    return (int32_t)tid ? task_find(task->system, (int32_t)tid) : task;
}

SYSTEM_CALL_HANDLER(sys_sched_getaffinity)
{
    const struct task *target = task_argument(task, arguments[0]);
    if (!target)
        return -ESRCH;
    if ((uint32_t)arguments[1] < sizeof(uint64_t))
        return -EINVAL;
    return write_word(task, arguments[2], target->affinity) < 0 ? -EFAULT : (int64_t)sizeof(uint64_t);
}

SYSTEM_CALL_HANDLER(sys_sched_setaffinity)
{
    uint64_t cpus = 0;
    struct task *target = task_argument(task, arguments[0]);
    if (!target)
        return -ESRCH;
    if (read_bytes(task, arguments[2], &cpus, smaller(sizeof cpus, (uint32_t)arguments[1])) < 0)
        return -EFAULT;
    convert_fields(task, &cpus, "8");
    cpus &= cpu_mask(task->system->cpus.count);
    if (!cpus)
        return -EINVAL;
    target->affinity = cpus;
    return 0;
}

SYSTEM_CALL_HANDLER(sys_getcpu)
{
    bool failed = (arguments[0] && write_int(task, arguments[0], (int32_t)task->cpu) < 0) ||
                  (arguments[1] && write_int(task, arguments[1], 0) < 0);
    return failed ? -EFAULT : 0;
}

SYSTEM_CALL_HANDLER(sys_sched_getparam)
{
    return write_int(task, arguments[1], 0);
}

SYSTEM_CALL_HANDLER(sys_sched_setscheduler)
{
    return (int32_t)arguments[1] == SCHED_OTHER ? 0 : -EPERM;
}

SYSTEM_CALL_HANDLER(sys_getpriority)
{
    return NZERO; // a nice value of 0
}

static int64_t priority_limit(uint64_t policy, int32_t real_time_limit)
{
    switch ((int32_t)policy) {
    case SCHED_FIFO:
    case SCHED_RR:
        return real_time_limit;
    case SCHED_OTHER:
    case SCHED_BATCH:
    case SCHED_IDLE:
    case SCHED_DEADLINE:
        return 0;
    default:
        return -EINVAL;
    }
}

SYSTEM_CALL_HANDLER(sys_sched_get_priority_max)
{
    return priority_limit(arguments[0], 99);
}

SYSTEM_CALL_HANDLER(sys_sched_get_priority_min)
{
    return priority_limit(arguments[0], 1);
}

// An ordinary user has no capabilities.
SYSTEM_CALL_HANDLER(sys_capget)
{
    static const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3];
    int32_t version;
    if (read_int(task, arguments[0], &version) < 0)
        return -EFAULT;
    if (version != _LINUX_CAPABILITY_VERSION_1 && version != _LINUX_CAPABILITY_VERSION_2 &&
        version != _LINUX_CAPABILITY_VERSION_3) {
        write_int(task, arguments[0], _LINUX_CAPABILITY_VERSION_3);
        return arguments[1] ? -EINVAL : 0;
    }
    size_t size = version == _LINUX_CAPABILITY_VERSION_1 ? sizeof none[0] : sizeof none;
    return arguments[1] ? write_bytes(task, arguments[1], none, size) : 0;
}

const struct call_entry identity_calls[] = {
    {"capget", sys_capget},
    {"getpid", sys_getpid},
    {"gettid", sys_gettid},
    {"getppid", sys_getppid},
    {"getpgrp", sys_getpgrp},
    {"getpgid", sys_getpgid},
    {"setpgid", sys_setpgid},
    {"getsid", sys_getsid},
    {"setsid", sys_setsid},
    {"getuid", get_user},
    {"geteuid", get_user},
    {"getgid", get_user},
    {"getegid", get_user},
    {"getresuid", get_three_users},
    {"getresgid", get_three_users},
    {"setuid", set_user},
    {"setgid", set_user},
    {"setreuid", set_two_users},
    {"setregid", set_two_users},
    {"setresuid", set_three_users},
    {"setresgid", set_three_users},
    {"getgroups", call_succeeds},
    {"uname", sys_uname},
    {"sysinfo", sys_sysinfo},
    {"getrandom", sys_getrandom},
    {"prlimit64", sys_prlimit},
    {"getrlimit", sys_getrlimit},
    {"ugetrlimit", sys_getrlimit},
    {"setrlimit", sys_setrlimit},
    {"prctl", sys_prctl},
    {"arch_prctl", sys_arch_prctl},
    {"personality", call_succeeds},
    {"sched_yield", sys_sched_yield},
    {"sched_getaffinity", sys_sched_getaffinity},
    {"sched_setaffinity", sys_sched_setaffinity},
    {"getcpu", sys_getcpu},
    {"sched_getparam", sys_sched_getparam},
    {"sched_setparam", call_succeeds},
    {"sched_getscheduler", call_succeeds},
    {"sched_setscheduler", sys_sched_setscheduler},
    {"sched_get_priority_max", sys_sched_get_priority_max},
    {"sched_get_priority_min", sys_sched_get_priority_min},
    {"getpriority", sys_getpriority},
    {"setpriority", call_succeeds},
    {0},
};
