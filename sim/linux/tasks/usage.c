#include "sim/linux/tasks/usage.h"

#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"

void usage_add(struct usage *sum, struct usage more)
{
    sum->cpu_ns += more.cpu_ns;
    sum->system_ns += more.system_ns;
    sum->peak_bytes = more.peak_bytes > sum->peak_bytes ? more.peak_bytes : sum->peak_bytes;
    sum->faults += more.faults;
    sum->waits += more.waits;
    sum->preemptions += more.preemptions;
}

static void charge(struct task *task, struct usage more)
{
    usage_add(&task->usage, more);
    usage_add(&task->process->usage, more);
    usage_add(&task->system->usage, more);
    usage_add(&task->system->cpu->usage, more);
}

void account_cpu_time(struct linux_system *system)
{
    uint64_t elapsed = system_now(system) - system->cpu->accounted_ns;
    if (system->cpu->current && system->cpu->current->process)
        charge(system->cpu->current,
               (struct usage){.cpu_ns = elapsed, .system_ns = system->cpu->in_kernel ? elapsed : 0});
    system->cpu->accounted_ns += elapsed;
}

void linux_set_in_kernel(struct linux_system *system, bool in_kernel)
{
    account_cpu_time(system);
    system->cpu->in_kernel = in_kernel;
}

void account_switch(struct task *task)
{
    bool waits = task->call.waiting || task->process->stopped;
    charge(task, (struct usage){.waits = waits, .preemptions = !waits});
}

struct usage process_usage(const struct process *process)
{
    struct usage usage = process->usage;
    if (process->space) {
        struct memory_usage memory = memory_usage(process->space->memory);
        uint64_t faults = process->holds_parent ? 0 : memory.touched / process->space->page_size;
        usage_add(&usage, (struct usage){.peak_bytes = memory.peak, .faults = faults});
    }
    return usage;
}

void account_memory(struct process *process)
{
    process->usage = process_usage(process);
}

int32_t write_rusage(struct task *task, uint64_t address, struct usage usage)
{
    struct rusage counts = {.ru_maxrss = (int64_t)(usage.peak_bytes >> 10),
                            .ru_minflt = (int64_t)usage.faults,
                            .ru_nvcsw = (int64_t)usage.waits,
                            .ru_nivcsw = (int64_t)usage.preemptions};
    bool failed = write_fields(task, address, &counts, "888888888888888888") ||
                  write_time(task, address, TIMEVAL, user_ns(usage)) ||
                  write_time(task, address + sizeof(struct timeval), TIMEVAL, usage.system_ns);
    return failed ? -EFAULT : 0;
}

SYSTEM_CALL_HANDLER(sys_times)
{
    const struct process *process = task->process;
    uint64_t ticks[] = {user_ns(process->usage) / TICK_NS, process->usage.system_ns / TICK_NS,
                        user_ns(process->children_usage) / TICK_NS,
                        process->children_usage.system_ns / TICK_NS};
    if (arguments[0] && write_words(task, arguments[0], ticks, LENGTH_OF(ticks)) < 0)
        return -EFAULT;
    return (int64_t)(system_now(task->system) / TICK_NS);
}

SYSTEM_CALL_HANDLER(sys_getrusage)
{
    struct usage whole = process_usage(task->process);
    struct usage own = task->usage;
    switch ((int32_t)arguments[0]) {
    case RUSAGE_SELF:
        return write_rusage(task, arguments[1], whole);
    case RUSAGE_CHILDREN:
        return write_rusage(task, arguments[1], task->process->children_usage);
    case RUSAGE_THREAD:
        own.peak_bytes = whole.peak_bytes;
        own.faults = whole.faults;
        return write_rusage(task, arguments[1], own);
    default:
        return -EINVAL;
    }
}

const struct call_entry usage_calls[] = {{"times", sys_times}, {"getrusage", sys_getrusage}, {0}};
