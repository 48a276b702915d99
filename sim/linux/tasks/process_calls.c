// clone, execve, exit and wait.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/memory/program.h"
#include "sim/linux/tasks/tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
    OPTIONAL_FLAGS = CSIGNAL | CLONE_VFORK | CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID |
                     CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | CLONE_DETACHED | CLONE_UNTRACED,
    MAX_ARGUMENT_BYTES = 128 << 10,
};

struct clone_request {
    uint32_t flags;
    uint64_t stack;
    uint64_t parent_tid_address;
    uint64_t child_tid_address;
    uint64_t tls;
};

static bool has_room_for(struct linux_system *system, bool thread)
{
    uint32_t processes = 0;
    for (const struct process *process = system->processes; process; process = process->next)
        processes++;
    return task_count(system, NULL) < MAX_TASKS && (thread || processes < MAX_PROCESSES);
}

static struct process *process_for_clone(struct task *task, uint32_t flags)
{
    if (flags & CLONE_THREAD)
        return task->process;
    struct address_space *space = flags & CLONE_VM ? task->process->space : space_copy(task->process->space);
    if (!space)
        return NULL;
    if (flags & CLONE_VM)
        space->references++;
    struct process *child = process_fork(task->system, task->process, space);
    child->exit_signal = (flags & CSIGNAL) <= MAX_SIGNAL ? (int32_t)(flags & CSIGNAL) : 0;
    child->holds_parent = flags & CLONE_VFORK;
    return child;
}

// Borrows the parent's executor to make them.
static void copy_registers(struct task *parent, struct task *child, const struct clone_request *request)
{
    const struct abi *abi = parent->system->abi;
    struct executor *executor = parent->process->space->executor;
    executor_context_save(executor, parent->context);
    abi_set_result(abi, executor, 0);
    if (request->stack)
        executor_set(executor, abi->stack_register, request->stack);
    if (request->flags & CLONE_SETTLS)
        executor_set(executor, abi->tls_register, request->tls);
    child->context = executor_context_create(executor);
    executor_context_save(executor, child->context);
    executor_context_load(executor, parent->context);
}

static int64_t start_child(struct task *task, const struct clone_request *request)
{
    uint32_t sharing = request->flags & ~(uint32_t)OPTIONAL_FLAGS;
    if (sharing && sharing != CLONE_VM && sharing != THREAD_FLAGS) {
        warn_once(task->system, "clone with flags %#x is not simulated; the program gets EINVAL",
                  request->flags);
        return -EINVAL;
    }
    if (!has_room_for(task->system, request->flags & CLONE_THREAD))
        return -EAGAIN;
    struct process *process = process_for_clone(task, request->flags);
    if (!process)
        return -ENOMEM;
    struct task *child = task_create(task->system, process);
    memcpy(child->name, task->name, sizeof child->name);
    child->blocked = task->blocked;
    if (!(request->flags & CLONE_THREAD)) {
        child->signal_stack = task->signal_stack;
        child->signal_stack_size = task->signal_stack_size;
    }
    copy_registers(task, child, request);
    if (request->flags & CLONE_PARENT_SETTID)
        write_int(task, request->parent_tid_address, child->tid);
    if (request->flags & CLONE_CHILD_SETTID)
        write_int(child, request->child_tid_address, child->tid);
    if (request->flags & CLONE_CHILD_CLEARTID)
        child->clear_tid_address = request->child_tid_address;
    NOTIFY(task->system, forked, task_id(task), task_id(child));
    return child->tid;
}

static int64_t clone_task(struct task *task, const struct clone_request *request)
{
    if (!task->call.retried) {
        int64_t tid = start_child(task, request);
        if (tid < 0)
            return tid;
        task->call.progress = (uint64_t)tid;
    }
    const struct process *child = process_find(task->system, (int32_t)task->call.progress);
    return child && child->holds_parent ? WAIT_KILLABLE : (int64_t)task->call.progress;
}

SYSTEM_CALL_HANDLER(sys_clone)
{
    const struct abi *abi = task->system->abi;
    return clone_task(task, &(struct clone_request){(uint32_t)arguments[0], arguments[1], arguments[2],
                                                    arguments[abi->clone_child_tid_argument],
                                                    arguments[abi->clone_tls_argument]});
}

SYSTEM_CALL_HANDLER(sys_fork)
{
    return clone_task(task, &(struct clone_request){.flags = SIGCHLD});
}

SYSTEM_CALL_HANDLER(sys_vfork)
{
    return clone_task(task, &(struct clone_request){.flags = CLONE_VM | CLONE_VFORK | SIGCHLD});
}

static int32_t read_strings(struct task *task, uint64_t array, struct strings *strings)
{
    char *text = allocate(MAX_ARGUMENT_BYTES, 1);
    int32_t result = 0;
    for (uint64_t pointer; array && result >= 0; array += sizeof pointer) {
        result = read_words(task, array, &pointer, 1);
        if (result < 0 || !pointer)
            break;
        result = read_string(task, pointer, text, MAX_ARGUMENT_BYTES);
        if (result == -ENAMETOOLONG || strings->bytes > MAX_COMMAND_BYTES)
            result = -E2BIG;
        if (result >= 0)
            strings_insert(strings, strings->count, text);
    }
    free(text);
    return result;
}

static int64_t execute(struct task *task, const char *path, uint64_t arguments, uint64_t environment)
{
    struct command command = {.shown_name = path};
    int32_t result = read_strings(task, arguments, &command.arguments);
    if (result == 0)
        result = read_strings(task, environment, &command.environment);
    if (!command.arguments.count)
        strings_insert(&command.arguments, 0, "");
    if (result == 0)
        result = program_execute(task, path, &command);
    command_free(&command);
    return result < 0 ? result : NO_RESULT;
}

SYSTEM_CALL_HANDLER(sys_execveat)
{
    char name[PATH_MAX];
    int32_t folder = (int32_t)arguments[0];
    int32_t length = read_string(task, arguments[1], name, sizeof name);
    if (length < 0)
        return length;
    char *path = folder == AT_FDCWD || *name == '/'
                     ? copy_text(name)
                     : format_text("/proc/self/fd/%d%s%s", folder, length ? "/" : "", name);
    int64_t result = execute(task, path, arguments[2], arguments[3]);
    free(path);
    return result;
}

CALL_AS(sys_execve, sys_execveat, (uint64_t)AT_FDCWD, arguments[0], arguments[1], arguments[2])

SYSTEM_CALL_HANDLER(sys_exit)
{
    task_exit(task, W_EXITCODE((uint8_t)arguments[0], 0));
    return NO_RESULT;
}

SYSTEM_CALL_HANDLER(sys_exit_group)
{
    process_exit(task->system, task->process, W_EXITCODE((uint8_t)arguments[0], 0));
    return NO_RESULT;
}

static bool has_wanted_news(const struct process *child, uint64_t options)
{
    if (!child->has_news)
        return false;
    if (child->zombie)
        return options & WEXITED;
    return options & (WIFCONTINUED(child->wait_status) ? WCONTINUED : WSTOPPED);
}

// Sets `found` and returns 0, or says why there is nothing to report.
static int64_t find_news(const struct task *task, int32_t pid, uint64_t options, struct process **found)
{
    int64_t result = -ECHILD;
    for (*found = task->system->processes; *found; *found = (*found)->next) {
        if ((*found)->parent != task->process || (pid != -1 && !process_matches(*found, pid, task->process)))
            continue;
        if (has_wanted_news(*found, options))
            return 0;
        result = options & WNOHANG ? 0 : WAIT_RESTARTABLE;
    }
    return result;
}

static int32_t collect(struct task *task, struct process *child, uint64_t options, uint64_t usage_address)
{
    struct usage usage = process_usage(child);
    usage_add(&usage, child->children_usage);
    if (!(options & WNOWAIT)) {
        child->has_news = false;
        if (child->zombie) {
            usage_add(&task->process->children_usage, usage);
            process_reap(task->system, child);
        }
    }
    return usage_address ? write_rusage(task, usage_address, usage) : 0;
}

SYSTEM_CALL_HANDLER(sys_wait4)
{
    struct process *child;
    int64_t result = find_news(task, (int32_t)arguments[0], arguments[2] | WEXITED, &child);
    if (!child)
        return result;
    int32_t pid = child->pid;
    int32_t status = child->wait_status;
    return collect(task, child, 0, arguments[3]) < 0 ||
                   (arguments[1] && write_int(task, arguments[1], status) < 0)
               ? -EFAULT
               : pid;
}

CALL_AS(sys_waitpid, sys_wait4, arguments[0], arguments[1], arguments[2], 0)

SYSTEM_CALL_HANDLER(sys_waitid)
{
    const int32_t pids[] = {[P_ALL] = -1, [P_PID] = (int32_t)arguments[1], [P_PGID] = (int32_t)-arguments[1]};
    struct process *child;
    if ((uint32_t)arguments[0] >= LENGTH_OF(pids))
        return -EINVAL;
    int64_t result = find_news(task, pids[(uint32_t)arguments[0]], arguments[3], &child);
    struct signal_info info = child ? process_news(child) : (struct signal_info){0};
    if (child)
        result = collect(task, child, arguments[3], arguments[4]);
    return result == 0 && arguments[2] ? write_siginfo(task, arguments[2], &info) : result;
}

const struct call_entry process_calls[] = {
    {"clone", sys_clone},
    {"fork", sys_fork},
    {"vfork", sys_vfork},
    {"execve", sys_execve},
    {"execveat", sys_execveat},
    {"exit", sys_exit},
    {"exit_group", sys_exit_group},
    {"wait4", sys_wait4},
    {"waitpid", sys_waitpid},
    {"waitid", sys_waitid},
    {0},
};
