// Runs `pmusim-probe --replay` on the simulated Linux with no timing, and keeps what each probe executes.
#include "sim/base/error.h"
#include "sim/linux/linux.h"
#include "sim/machine/machine.h"
#include "sim/tools/calibrate/trace.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SHAPES = 1 << 16,
    TABLE_SIZE = 2 * MAX_SHAPES,
    SKIP_BATCH = 1 << 22,
    LEADING_ARGUMENTS = 4,
};

// Where each ABI has a system call's number and arguments.
static const struct call_registers {
    uint64_t getppid;
    uint32_t number, arguments[4];
} x86_call = {110, 0, {7, 6, 2, 10}}, power_call = {64, 0, {3, 4, 5, 6}};

struct capture {
    const struct call_registers *call;
    struct traces *traces;
    struct trace *trace; // being recorded, or NULL
    size_t capacity;
    uint32_t *table; // of shapes, by hash: an index plus 1
};

static bool same_shape(const struct record *a, const struct record *b)
{
    return a->address == b->address && a->next == b->next && a->taken == b->taken &&
           a->data_size == b->data_size && a->decoded.quotient_bits == b->decoded.quotient_bits;
}

static int32_t append(struct capture *capture, const struct record *record)
{
    struct trace *trace = capture->trace;
    size_t slot = (record->address + 31 * record->next) * UINT64_C(0x9e3779b97f4a7c15) >> 47;
    while (capture->table[slot] && !same_shape(&trace->shapes[capture->table[slot] - 1], record))
        slot = (slot + 1) % TABLE_SIZE;
    if (!capture->table[slot]) {
        if (trace->shape_count == MAX_SHAPES)
            return fail("a probe has more than %d different instructions", MAX_SHAPES);
        trace->shapes[trace->shape_count++] = *record;
        capture->table[slot] = (uint32_t)trace->shape_count;
    }
    if (trace->count == capture->capacity) {
        capture->capacity = 2 * capture->capacity + MAX_BATCH;
        trace->steps = reallocate(trace->steps, capture->capacity, sizeof *trace->steps);
    }
    trace->steps[trace->count++] = (struct step){record->data_address, capture->table[slot] - 1};
    return 0;
}

static void take_mark(struct capture *capture, uint64_t phase, uint64_t index, uint64_t value)
{
    if (index >= capture->traces->count || phase > PROBE_DONE)
        return;
    struct trace *trace = capture->trace = &capture->traces->items[index];
    trace->starts[phase] = trace->count;
    if (phase == PROBE_WARM) {
        trace->loop = value;
        trace->shapes = reallocate(NULL, MAX_SHAPES, sizeof *trace->shapes);
        capture->capacity = 0;
        memset(capture->table, 0, TABLE_SIZE * sizeof *capture->table);
    } else if (phase == PROBE_BASE) {
        trace->footprint = value;
    } else if (phase == PROBE_TIMED) {
        trace->units = value;
    } else {
        trace->shapes = reallocate(trace->shapes, trace->shape_count, sizeof *trace->shapes);
        trace->steps = reallocate(trace->steps, trace->count, sizeof *trace->steps);
        capture->trace = NULL;
    }
}

// The probe reads no clock when it replays, so anything but a system call may give 0.
static void perform(struct capture *capture, struct linux_system *system, const struct batch *batch,
                    uint64_t next)
{
    struct executor *executor = linux_current_executor(system);
    executor_set(executor, REGISTER_PC, next);
    if (batch->system.operation != SYSTEM_CALL)
        return;
    const uint32_t *arguments = capture->call->arguments;
    if (executor_get(executor, capture->call->number) == capture->call->getppid &&
        executor_get(executor, arguments[0]) == PROBE_MARK)
        take_mark(capture, executor_get(executor, arguments[1]), executor_get(executor, arguments[2]),
                  executor_get(executor, arguments[3]));
    linux_system_call(system);
}

static int32_t run_batch(struct capture *capture, struct linux_system *system)
{
    struct executor *executor = linux_current_executor(system);
    struct batch batch;
    if (capture->trace)
        executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
    else
        executor_skip(executor, SKIP_BATCH, &batch);
    uint64_t next = 0;
    if (batch.stop == STOP_SYSTEM) {
        const struct record *last = &batch.records[capture->trace ? batch.count - 1 : 0];
        next = last->address + last->decoded.length;
    }
    if (capture->trace) {
        for (uint32_t i = 0; i < batch.count - (batch.stop == STOP_SYSTEM); i++)
            if (append(capture, &batch.records[i]))
                return -1;
        executor_commit(executor, 0);
    }
    if (batch.stop == STOP_SYSTEM)
        perform(capture, system, &batch, next);
    else if (batch.stop != STOP_LIMIT)
        return fail("at 0x%" PRIx64 ": %s", executor_get(executor, REGISTER_PC),
                    batch.stop == STOP_REFUSED ? batch.refusal : "it faulted");
    return 0;
}

static uint64_t stopped_clock(void *context)
{
    (void)context;
    return 0;
}

static int32_t run_probe(struct capture *capture, const char *const *arguments)
{
    // The newest chips, so that every probe can run. What a probe executes depends on nothing else here.
    struct linux_options options = {
        .arguments = arguments,
        .output_to_error = true,
        .seed = 1,
        .x86 = {.family = 0x19, .model = 0x11, .stepping = 1, .line_size = 64},
        .platform = "power10",
        .pvr = 0x00800200,
        .release = "6.12.0",
        .cpus = {.count = 1,
                 .frequency = 1000000000,
                 .line_size = 64,
                 .page_size = 4096,
                 .caches = {{32 << 10, 8}, {32 << 10, 8}, {512 << 10, 8}}},
    };
    struct linux_system *system = linux_start(&options, &(struct linux_hooks){.now_ns = stopped_clock});
    if (!system)
        return -1;
    int32_t status = 0;
    enum linux_state state = LINUX_RUNNING;
    while (status == 0 && (state = linux_schedule(system, false)) == LINUX_RUNNING)
        status = machine_stop_requested ? fail("interrupted") : run_batch(capture, system);
    if (status == 0 && (state != LINUX_FINISHED || linux_ending(system).status))
        status = fail("it did not end well");
    linux_stop(system);
    return status;
}

size_t trace_iteration(const struct trace *trace, size_t *first)
{
    *first = 0;
    for (size_t i = trace->starts[PROBE_TIMED]; i < trace->count; i++) {
        if (trace->shapes[trace->steps[i].shape].address != trace->loop)
            continue;
        if (*first)
            return i - *first;
        *first = i;
    }
    return 0;
}

// A landing shares the trace of its loop.
static const struct trace *find_trace(const struct traces *traces, const struct probe_report *report,
                                      const struct target *target)
{
    char loop[PROBE_NAME_SIZE];
    snprintf(loop, sizeof loop, "loop/%" PRIu64, target->size);
    const struct target *traced = target->kind == TARGET_LANDING ? probe_report_find(report, loop) : target;
    return traced && traces->items[traced - report->targets].count ? &traces->items[traced - report->targets]
                                                                   : NULL;
}

static bool is_skid_figure(const char *name)
{
    return fnmatch("skid/@(chain|mixed)/@(nip|siar)", name, FNM_EXTMATCH) == 0;
}

static int32_t assign(const struct traces *traces, struct probe_report *report)
{
    for (struct target *target = report->targets; target < report->targets + report->count; target++)
        target->trace = find_trace(traces, report, target);
    size_t kept = 0, first = 0;
    for (size_t i = 0; i < report->count; i++) {
        struct target target = report->targets[i];
        if (target.kind == TARGET_LANDING && target.trace &&
            trace_iteration(target.trace, &first) != target.loop_length)
            return fail("loop/%" PRIu64
                        " of the report is not this pmusim's; make the report with its own probe",
                        target.size);
        // IBS does not interrupt as a core counter does, so x86-64's skid says nothing about our PMU.
        if (target.kind == TARGET_SKID ? report->is_power && is_skid_figure(target.name)
                                       : target.trace != NULL)
            report->targets[kept++] = target;
    }
    report->count = kept;
    return 0;
}

int32_t traces_capture(struct traces *traces, struct probe_report *report)
{
    *traces = (struct traces){allocate(report->count + 1, sizeof *traces->items), report->count};
    char *path = probe_path(report->abi);
    char *largest = format_text("--largest=%" PRIu64, report->largest >> 20);
    const char **arguments = allocate(LEADING_ARGUMENTS + report->count + 1, sizeof *arguments);
    memcpy(arguments, (const char *[LEADING_ARGUMENTS]){path, largest, "--replay", "--"},
           LEADING_ARGUMENTS * sizeof *arguments);
    for (size_t i = 0; i < report->count; i++)
        arguments[LEADING_ARGUMENTS + i] = report->targets[i].name;
    struct capture capture = {.call = report->is_power ? &power_call : &x86_call,
                              .traces = traces,
                              .table = allocate(TABLE_SIZE, sizeof *capture.table)};
    int32_t status = run_probe(&capture, arguments);
    if (status && !machine_stop_requested)
        fail("cannot simulate %s: %s", path, failure());
    free(capture.table);
    free(arguments);
    free(largest);
    free(path);
    return status ? -1 : assign(traces, report);
}

void traces_free(struct traces *traces)
{
    for (size_t i = 0; i < traces->count; i++) {
        free(traces->items[i].shapes);
        free(traces->items[i].steps);
    }
    free(traces->items);
    *traces = (struct traces){0};
}
