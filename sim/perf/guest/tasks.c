// Joins a program's events to Linux, and follows its tasks through fork, exec and exit.
#include "sim/linux/tasks/tasks.h"

#include "sim/perf/guest/events.h"

static bool is_on_task(const struct guest_event *event, struct linux_task_id task)
{
    return event->perf->scope == PERF_ONE_TASK && event->perf->tid == task.tid && !event->perf->retired;
}

static void inherit_group(struct guest_perf *guest, struct perf_event *group, int32_t tid)
{
    struct perf_event *leader = NULL;
    FOR_EACH_MEMBER (member, group) {
        // All but the state comes from the event that was opened, whoever forks.
        const struct perf_event *original = guest_event_of(member)->original->perf;
        struct perf_request request = {.attr = original->attr,
                                       .scope = PERF_ONE_TASK,
                                       .tid = tid,
                                       .migrates = member->migrates,
                                       .leader = leader};
        request.attr.disabled = !member->enabled || member->failed;
        struct guest_event *heir = NULL;
        if (member->retired)
            continue;
        int32_t error =
            guest_event_create(guest, group->core, &request, guest_event_of(member)->original, &heir);
        if (error) {
            warn_once(guest->host.system, "a task could not inherit an event (%s), and is not counted",
                      strerrorname_np(-error));
            return;
        }
        leader = heir->perf->leader;
        if (member->attr.freq && member->hardware)
            perf_event_copy_period(heir->perf->core, heir->perf, original->hardware ? original : member);
    }
}

static void on_fork(void *context, struct linux_task_id parent, struct linux_task_id child)
{
    struct guest_perf *guest = context;
    FOR_EACH_PERF_CORE (core, guest->core)
        FOR_EACH_EVENT (event, core)
            if (event == event->leader && event->scope == PERF_ONE_TASK &&
                is_on_task(guest_event_of(event), parent) && event->attr.inherit &&
                (!event->attr.inherit_thread || child.pid == parent.pid))
                inherit_group(guest, event, child.tid);
    guest_record_task(guest, PERF_RECORD_FORK, parent, child);
}

// An original stays to be read. An heir leaves its count with it.
static void detach(struct guest_event *event, bool by_exec)
{
    struct guest_event *original = event->original;
    perf_event_retire(event->perf->core, event->perf);
    if (by_exec)
        perf_event_leave_group(event->perf->core, event->perf);
    if (event != original) {
        struct perf_count count = perf_event_read(event->perf->core, event->perf);
        original->departed.count += count.value;
        original->departed.enabled_cycles += event->perf->enabled_cycles;
        original->departed.running_cycles += event->perf->running_cycles;
        original->perf->lost += count.lost;
        guest_event_destroy(event);
    }
    guest_update_user_page(original);
    original->file->changes++;
    original->file->system->need_resched = true;
}

static void detach_from_task(struct guest_perf *guest, struct linux_task_id task, bool by_exec)
{
    for (struct guest_event *event = guest->events, *next = NULL; event; event = next) {
        next = event->next;
        if (is_on_task(event, task) && (!by_exec || event->perf->attr.remove_on_exec))
            detach(event, by_exec);
    }
}

static void on_exec(void *context, struct linux_task_id task, const char *name)
{
    struct guest_perf *guest = context;
    uint32_t enabled = 0;
    FOR_EACH_GUEST_EVENT (event, guest) {
        if (!is_on_task(event, task) || !event->perf->attr.enable_on_exec)
            continue;
        event->perf->attr.enable_on_exec = false;
        perf_event_set_enabled(event->perf->core, event->perf, true);
        enabled |= 1U << event->perf->core->cpu;
    }
    guest_reschedule(guest, enabled, true);
    detach_from_task(guest, task, true);
    guest_record_name(guest, task, name, true);
}

struct linux_task_id guest_parent_at_exit(const struct linux_system *system, struct linux_task_id task)
{
    const struct task *exiting = task_find(system, task.tid);
    int32_t parent = exiting && exiting->process->parent ? exiting->process->parent->pid : INIT_PID;
    return (struct linux_task_id){parent, parent};
}

static void on_task_exit(void *context, struct linux_task_id task)
{
    struct guest_perf *guest = context;
    guest_record_task(guest, PERF_RECORD_EXIT, guest_parent_at_exit(guest->host.system, task), task);
    detach_from_task(guest, task, false);
}

// A switch happens in the kernel, so exclude_kernel hides it, as under Linux.
static void on_switch(void *context, struct linux_task_id previous, struct linux_task_id next)
{
    struct guest_perf *guest = context;
    FOR_EACH_GUEST_EVENT (event, guest) {
        struct perf_event *perf = event->perf;
        if (!perf->software || perf->core != guest->core || perf->attr.exclude_kernel)
            continue;
        if (perf->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
            perf->extra_count += perf->was_placed;
        else if (perf->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS)
            perf->extra_count += perf->placed && next.tid && guest->core->task_has_migrated;
    }
    guest_record_switch(guest, previous, next);
}

static void on_rename(void *context, struct linux_task_id task, const char *name)
{
    guest_record_name(context, task, name, false);
}

static void on_mapping(void *context, struct linux_task_id task, const struct linux_mapping *mapping)
{
    guest_record_mapping(context, task, mapping);
}

static int64_t enable_own_events(void *context, struct task *task, bool enable)
{
    struct guest_perf *guest = context;
    uint32_t changed = 0;
    FOR_EACH_GUEST_EVENT (event, guest)
        if (event->owner == task->tid)
            changed |= guest_family_set_enabled(event, enable);
    guest_reschedule(guest, changed, enable);
    return 0;
}

struct guest_perf *guest_perf_start(const struct guest_perf_host *host, struct linux_hooks *hooks)
{
    struct guest_perf *guest = allocate(1, sizeof *guest);
    guest->host = *host;
    guest->core = host->core;
    *hooks = (struct linux_hooks){.context = guest,
                                  .executed = on_exec,
                                  .renamed = on_rename,
                                  .mapped = on_mapping,
                                  .forked = on_fork,
                                  .exited = on_task_exit,
                                  .switched = on_switch};
    linux_extend(host->system, &(struct linux_extension){.context = guest,
                                                         .perf_event_open = guest_open_event,
                                                         .enable_perf_events = enable_own_events});
    guest_add_files(guest);
    return guest;
}

void guest_perf_set_cpu(struct guest_perf *guest, struct perf_core *core)
{
    guest->core = core;
}

void guest_perf_stop(struct guest_perf *guest)
{
    free(guest);
}
