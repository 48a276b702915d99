#include "sim/machine/tasks.h"

#include "sim/base/error.h"
#include "sim/base/resources.h"
#include "sim/machine/machine.h"

#include <stdlib.h>

#define TELL(machine, hook, ...)                                                                             \
    do {                                                                                                     \
        for (const struct task_watcher *watcher = (machine)->watchers; watcher; watcher = watcher->next)     \
            if (watcher->hooks.hook)                                                                         \
                watcher->hooks.hook(watcher->hooks.context, __VA_ARGS__);                                    \
    } while (0)

static struct cpu_task **task_link(struct machine_tasks *tasks, int32_t tid)
{
    struct cpu_task **link = &tasks->all;
    while (*link && (*link)->id.tid != tid)
        link = &(*link)->next;
    return link;
}

static struct cpu_task *find_or_add(struct machine *machine, struct linux_task_id id)
{
    struct cpu_task **link = task_link(&machine->tasks, id.tid);
    if (!*link) {
        *link = allocate(1, sizeof **link);
        (*link)->id = id;
        machine->host.task_count++;
    }
    return *link;
}

// Space 0 is the kernel's.
static uint16_t new_address_space(struct machine_tasks *tasks)
{
    tasks->last_address_space = tasks->last_address_space % UINT16_MAX + 1;
    return tasks->last_address_space;
}

static void run_task(struct machine *machine, struct cpu *cpu, struct cpu_task *task)
{
    struct linux_task_id id = task ? task->id : (struct linux_task_id){0};
    if (cpu->task == task)
        return;
    cpu->task = task;
    perf_switch_task(&cpu->perf, id, task ? task->address_space : 0);
    control_flow_switch(&cpu->truth.flow, id.pid, id.tid);
    if (!task)
        return;
    chip_set_address_space(cpu->chip, task->address_space);
    code_map_select(machine->code, id.pid);
    cpu->kernel.slice_end = chip_cycle(cpu->chip) + machine->config->kernel.time_slice;
    machine->region.breakpoint_stale = true;
}

static uint64_t now_ns(void *context)
{
    return machine_now_ns(context);
}

static void executed(void *context, struct linux_task_id id, const char *name)
{
    struct machine *machine = context;
    struct cpu_task *task = find_or_add(machine, id);
    if (!machine->tasks.first_pid)
        machine->tasks.first_pid = id.pid;
    task->address_space = new_address_space(&machine->tasks);
    if (task == machine->cpu->task) {
        chip_set_address_space(machine->cpu->chip, task->address_space);
        machine->cpu->perf.address_space = task->address_space;
    }
    code_map_clear(machine->code, id.pid);
    control_flow_forget(&machine->cpu->truth.flow, id.tid);
    control_flow_forget_process(&machine->cpu->truth.flow, id.pid);
    TELL(machine, executed, id, name);
}

// Only the running task can call exec.
static void renumbered(void *context, struct linux_task_id id, int32_t old_tid)
{
    struct machine *machine = context;
    machine->cpu->task->id = id;
    perf_renumber_task(&machine->cpu->perf, id.tid);
    control_flow_switch(&machine->cpu->truth.flow, id.pid, id.tid);
    control_flow_forget(&machine->cpu->truth.flow, old_tid);
    TELL(machine, renumbered, id, old_tid);
}

static void renamed(void *context, struct linux_task_id id, const char *name)
{
    TELL((struct machine *)context, renamed, id, name);
}

static void mapped(void *context, struct linux_task_id id, const struct linux_mapping *mapping)
{
    struct machine *machine = context;
    if (mapping->protection & MEMORY_EXECUTE) {
        char *copy = mapping->resource ? resource_path(mapping->resource) : NULL;
        code_map_add(machine->code, id.pid, mapping->address, mapping->size, mapping->offset,
                     mapping->is_file ? mapping->name : copy);
        free(copy);
        machine->region.breakpoint_stale = true;
        machine->region.file_mappings += mapping->is_file;
    }
    TELL(machine, mapped, id, mapping);
}

static void forked(void *context, struct linux_task_id parent_id, struct linux_task_id id)
{
    struct machine *machine = context;
    const struct cpu_task *parent = find_or_add(machine, parent_id);
    struct cpu_task *child = find_or_add(machine, id);
    child->dscr = parent->dscr;
    child->address_space = parent->address_space;
    if (id.pid != parent_id.pid) {
        child->address_space = new_address_space(&machine->tasks);
        code_map_fork(machine->code, parent_id.pid, id.pid);
        control_flow_fork(&machine->cpu->truth.flow, id.tid);
    }
    TELL(machine, forked, parent_id, id);
}

static bool process_has_tasks(const struct machine_tasks *tasks, int32_t pid)
{
    const struct cpu_task *task = tasks->all;
    while (task && task->id.pid != pid)
        task = task->next;
    return task;
}

// The CPU may be another than the one that ended the task.
static void take_off_cpu(struct machine *machine, struct cpu *cpu)
{
    if (cpu->kernel.privilege == PRIVILEGE_USER) {
        cpu_clear(cpu);
        cpu->deferred.waiting = false;
    }
    run_task(machine, cpu, NULL);
}

static void exited(void *context, struct linux_task_id id)
{
    struct machine *machine = context;
    struct cpu_task **link = task_link(&machine->tasks, id.tid);
    struct cpu_task *task = *link;
    if (!task)
        return;
    FOR_EACH_CPU (cpu, machine)
        if (task == cpu->task)
            take_off_cpu(machine, cpu);
    TELL(machine, exited, id);
    *link = task->next;
    free(task);
    machine->host.task_count--;
    perf_forget_task(&machine->cpu->perf, id.tid);
    control_flow_forget(&machine->cpu->truth.flow, id.tid);
    if (process_has_tasks(&machine->tasks, id.pid))
        return;
    control_flow_forget_process(&machine->cpu->truth.flow, id.pid);
    // The first process keeps its map, to name the place where it crashed.
    if (id.pid != machine->tasks.first_pid)
        code_map_clear(machine->code, id.pid);
}

static void switched(void *context, struct linux_task_id previous, struct linux_task_id next)
{
    struct machine *machine = context;
    run_task(machine, machine->cpu, next.tid ? find_or_add(machine, next) : NULL);
    TELL(machine, switched, previous, next);
}

static void signal_entered(void *context, struct linux_task_id id, uint64_t return_address)
{
    struct machine *machine = context;
    control_flow_enter_signal(&machine->cpu->truth.flow, return_address);
    TELL(machine, signal_entered, id, return_address);
}

static void signal_returned(void *context, struct linux_task_id id)
{
    struct machine *machine = context;
    control_flow_leave_signal(&machine->cpu->truth.flow);
    TELL(machine, signal_returned, id);
}

static void used_file(void *context, const char *host_path, enum linux_file_use use)
{
    TELL((struct machine *)context, used_file, host_path, use);
}

struct linux_hooks machine_task_hooks(struct machine *machine)
{
    return (struct linux_hooks){
        .context = machine,
        .now_ns = now_ns,
        .executed = executed,
        .renumbered = renumbered,
        .renamed = renamed,
        .mapped = mapped,
        .forked = forked,
        .exited = exited,
        .switched = switched,
        .signal_entered = signal_entered,
        .signal_returned = signal_returned,
        .used_file = used_file,
    };
}

void machine_tasks_free(struct machine_tasks *tasks)
{
    while (tasks->all) {
        struct cpu_task *task = tasks->all;
        tasks->all = task->next;
        free(task);
    }
}
