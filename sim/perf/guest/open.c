// The perf_event_open system call.
#include "sim/linux/tasks/tasks.h"
#include "sim/perf/guest/events.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    KNOWN_FLAGS = PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC,
    ANY = -1, // task, CPU or group
};

static int32_t choose_target(struct task *task, int32_t pid, int32_t cpu, struct perf_request *request)
{
    request->scope = pid == ANY ? PERF_WHOLE_CPU : PERF_ONE_TASK;
    request->tid = pid == ANY ? 0 : pid ? pid : task->tid;
    if (pid != ANY && !task_find(task->system, request->tid))
        return -ESRCH;
    request->migrates = cpu == ANY;
    return (uint32_t)cpu < task->system->cpus.count || (cpu == ANY && pid != ANY) ? 0 : -EINVAL;
}

// An event that migrates starts with its group, or where its task is.
static struct perf_core *choose_core(const struct guest_perf *guest, int32_t cpu,
                                     const struct perf_request *request)
{
    if (request->leader)
        return request->leader->core;
    FOR_EACH_PERF_CORE (core, guest->core)
        if (request->migrates ? core->task.tid == request->tid : core->cpu == (uint32_t)cpu)
            return core;
    return guest->core;
}

static int32_t join_group(const struct guest_event *group, int32_t cpu, struct perf_request *request)
{
    struct perf_event *leader = request->leader = group->perf;
    const struct perf_event_attr *attr = &request->attr;
    if (leader->leader != leader || leader->tid != request->tid || group->cpu != cpu || attr->pinned ||
        attr->exclusive || !guest_clocks_match(attr, &leader->attr) ||
        (request->tid && attr->inherit != leader->attr.inherit))
        return -EINVAL;
    size_t members = 0;
    FOR_EACH_MEMBER (member, leader)
        members++;
    return members < PERF_MAX_GROUP ? 0 : -E2BIG;
}

static bool spans_two_pmus(const struct perf_event *event)
{
    FOR_EACH_MEMBER (member, event->leader)
        if (event->hardware && member->hardware && member->pmu != event->pmu)
            return true;
    return false;
}

static int64_t install(struct guest_event *event, struct task *task, bool close_on_exec)
{
    struct guest_perf *guest = event->guest;
    event->file = file_create(task->system, &guest_event_operations, O_RDWR, event);
    int32_t descriptor = descriptor_install(task, event->file, 0, close_on_exec);
    if (descriptor < 0)
        return descriptor;
    guest->host.opened(guest->host.context, event->perf);
    if (event->perf->enabled && event->perf->leader->enabled)
        perf_reschedule(event->perf->core);
    return descriptor;
}

int64_t guest_open_event(void *context, struct task *task, const uint64_t *arguments)
{
    struct guest_perf *guest = context;
    int32_t cpu = (int32_t)arguments[2];
    uint64_t flags = arguments[4];
    struct perf_request request = {0};
    if (flags & PERF_FLAG_PID_CGROUP)
        warn_once(task->system, "perf_event_open: cgroups are not modelled; the program gets EINVAL");
    if (flags & ~(uint64_t)KNOWN_FLAGS || flags & PERF_FLAG_PID_CGROUP)
        return -EINVAL;
    int32_t error = guest_read_attr(guest, task, arguments[0], &request.attr);
    if (error)
        return error;
    struct guest_event *group = guest_event_at(task, arguments[3]);
    if (!group && (int32_t)arguments[3] != ANY)
        return -EBADF;
    if (group && group->perf->retired)
        return -ENODEV;
    error = choose_target(task, (int32_t)arguments[1], cpu, &request);
    if (!error && group && !(flags & PERF_FLAG_FD_NO_GROUP))
        error = join_group(group, cpu, &request);
    if (error)
        return error;

    struct guest_event *event = NULL;
    error = guest_event_create(guest, choose_core(guest, cpu, &request), &request, NULL, &event);
    if (error)
        return error;
    event->owner = task->tid;
    event->cpu = cpu;
    if (spans_two_pmus(event->perf) ||
        (group && flags & PERF_FLAG_FD_OUTPUT && guest_redirect_output(event, group))) {
        guest_event_destroy(event);
        return -EINVAL;
    }
    return install(event, task, flags & PERF_FLAG_FD_CLOEXEC);
}
