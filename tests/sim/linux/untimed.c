// Runs a program on the simulated Linux with no timing model: each instruction takes a nanosecond.
// UNTIMED_SYSROOT, UNTIMED_SEED and UNTIMED_CPUS set those options;
// UNTIMED_LOG names a file for the hooks and the count.
#include "sim/base/error.h"
#include "sim/linux/linux.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLICE_NS = 100000,
    CPU_NUMBER = 259,
    TIME_BASE = 268,
    INTERRUPTED_STATUS = 130
};

static uint64_t now;
static FILE *log_file;
static volatile sig_atomic_t interrupted;

static void note_interrupt(__attribute__((unused)) int number)
{
    interrupted = true;
}

static uint64_t read_clock(__attribute__((unused)) void *context)
{
    return now;
}

static void log_executed(void *log, struct linux_task_id task, const char *name)
{
    fprintf(log, "executed %d %s\n", task.tid, name);
}

static void log_mapped(void *log, struct linux_task_id task, const struct linux_mapping *mapping)
{
    if (mapping->protection & MEMORY_EXECUTE)
        fprintf(log, "mapped %d %s\n", task.tid, mapping->name);
}

static void log_forked(void *log, struct linux_task_id parent, struct linux_task_id child)
{
    fprintf(log, "forked %d %d/%d\n", parent.tid, child.pid, child.tid);
}

static void log_exited(void *log, struct linux_task_id task)
{
    fprintf(log, "exited %d\n", task.tid);
}

static void log_switched(void *log, struct linux_task_id previous, struct linux_task_id next)
{
    fprintf(log, "switched %d %d at %" PRIu64 "\n", previous.tid, next.tid, now);
}

static void perform(struct linux_system *system, const struct batch *batch)
{
    struct executor *executor = linux_current_executor(system);
    const struct record *record = batch->records;
    enum system_operation operation = batch->system.operation;
    if (operation == SYSTEM_READ_SPR && batch->system.number == TIME_BASE) {
        executor_set(executor, batch->system.gpr,
                     (uint64_t)((unsigned __int128)now * LINUX_TIME_BASE_HZ / 1000000000));
    } else if (operation == SYSTEM_READ_SPR && batch->system.number == CPU_NUMBER) {
        executor_set(executor, batch->system.gpr, 0);
    } else if (operation == SYSTEM_READ_TSC || operation == SYSTEM_READ_TSCP) {
        if (operation == SYSTEM_READ_TSCP)
            executor_set(executor, 1, 0);
        executor_set(executor, 0, (uint32_t)now);
        executor_set(executor, 2, now >> 32);
    } else if (operation != SYSTEM_CALL) {
        linux_fault(system, SIGILL, ILL_PRVOPC, record->address, false);
        return;
    }
    executor_set(executor, REGISTER_PC, record->address + record->decoded.length);
    if (operation == SYSTEM_CALL) {
        linux_note_call_instruction(system, batch->system.number);
        linux_system_call(system);
    }
}

static int32_t run_until(struct linux_system *system, uint64_t deadline)
{
    struct batch batch;
    executor_skip(linux_current_executor(system), deadline > now ? (uint32_t)(deadline - now) : 1, &batch);
    now += batch.count;
    if (batch.stop == STOP_SYSTEM)
        perform(system, &batch);
    else if (batch.stop == STOP_FAULT)
        linux_fault(system, batch.fault.signal, batch.fault.code, batch.fault.address, batch.fault.store);
    return batch.stop == STOP_REFUSED ? fail("%s", batch.refusal) : 0;
}

static int32_t run(struct linux_system *system)
{
    for (uint64_t slice_end = SLICE_NS; !interrupted;) {
        bool preempt = now >= slice_end;
        if (preempt)
            slice_end = now + SLICE_NS;
        enum linux_state state = linux_schedule(system, preempt);
        uint64_t timer = linux_next_timer_ns(system, 0);
        if (state == LINUX_FINISHED)
            return linux_ending(system).status;
        if (state == LINUX_IDLE)
            now = timer;
        else if (state == LINUX_FAILED || run_until(system, timer < slice_end ? timer : slice_end) < 0)
            return -1;
    }
    fputs("interrupted\n", stderr);
    return INTERRUPTED_STATUS;
}

int main(__attribute__((unused)) int count, char **arguments)
{
    const char *seed = getenv("UNTIMED_SEED");
    const char *cpus = getenv("UNTIMED_CPUS");
    log_file = fopen(getenv("UNTIMED_LOG") ? getenv("UNTIMED_LOG") : "/dev/null", "we");
    struct linux_options options = {
        .arguments = (const char *const *)arguments + 1,
        .sysroot = getenv("UNTIMED_SYSROOT"),
        .seed = seed ? strtoull(seed, NULL, 0) : 1,
        .x86 = {.family = 0x19, .model = 1, .stepping = 1},
        .platform = "power9",
        .release = "6.12.0",
        .cpus = {.count = cpus ? (uint32_t)strtoul(cpus, NULL, 0) : 1,
                 .frequency = 1000000000,
                 .line_size = 128,
                 .page_size = 64 << 10,
                 .caches = {{32 << 10, 8}, {64 << 10, 4}, {512 << 10, 8}, {10 << 20, 20}}}};
    struct linux_hooks hooks = {.context = log_file,
                                .now_ns = read_clock,
                                .executed = log_executed,
                                .mapped = log_mapped,
                                .forked = log_forked,
                                .exited = log_exited,
                                .switched = log_switched};
    signal(SIGUSR1, note_interrupt);
    struct linux_system *system = linux_start(&options, &hooks);
    int32_t status = system ? run(system) : -1;
    if (status < 0)
        fprintf(stderr, "pmusim: %s\n", failure());
    else if (linux_ending(system).faulted)
        fprintf(log_file, "faulted at %#" PRIx64 "\n", linux_ending(system).fault_address);
    fprintf(log_file, "ended at %" PRIu64 "\n", now);
    fclose(log_file);
    linux_stop(system);
    return status < 0 ? STATUS_REFUSED : status;
}
