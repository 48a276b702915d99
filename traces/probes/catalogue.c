// The list of probes, and those of them that only run a kernel.
#include "traces/probes/probe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_PROBES = 1024,
    PAGE_WORDS = 512,
    MIDDLE_WORD = PAGE_WORDS / 2,
    // Instructions in a timed run: enough for the timer, and too few to meet many interrupts.
    STEADY_RUN = 60000,
    QUICK_STEADY_RUN = 6000,
    SLOW_INSTRUCTION = 8, // fences and divisions need that much less
};

struct probe probes[MAX_PROBES];
size_t probe_count;

// The middle word points at itself from the start. If a kernel stored that, an Ice Lake would rename all its
// loads of the word, and they would take one cycle.
static _Alignas(4096) uint64_t page[PAGE_WORDS] = {[0 ... MIDDLE_WORD - 1] = 12345,
                                                   (uint64_t)&page[MIDDLE_WORD],
                                                   [MIDDLE_WORD + 1 ... PAGE_WORDS - 1] = 12345};

void run_kernel(const struct kernel *kernel, uint64_t iterations, uint64_t first, uint64_t second)
{
    enter_kernel(kernel->entry, iterations, page, first, second);
}

const struct kernel *find_kernel(const char *name)
{
    const struct kernel *kernel = __start_probe_kernels;
    while (strcmp(kernel->name, name) != 0)
        kernel++;
    return kernel;
}

bool in_group(const char *name, const char *group)
{
    size_t length = strcspn(group, ",");
    return strncmp(name, group, length) == 0 && (name[length] == '/' || !name[length]);
}

bool is_wanted(const char *name)
{
    for (const char *group = options.only; group; group = strchr(group, ',') ? strchr(group, ',') + 1 : NULL)
        if (in_group(name, group))
            return true;
    return !options.only;
}

struct probe *add_probe(struct probe probe, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(probe.name, sizeof probe.name, format, arguments);
    va_end(arguments);
    if (probe_count == MAX_PROBES)
        die("there are more than %d probes", MAX_PROBES);
    probes[probe_count] = probe;
    return is_wanted(probe.name) ? &probes[probe_count++] : NULL;
}

static void run_steadily(const struct probe *probe, uint64_t iterations)
{
    run_kernel(probe->kernel, iterations, 0, 0);
}

static void add_steady_kernel(const struct kernel *kernel)
{
    uint64_t instructions = options.quick ? QUICK_STEADY_RUN : STEADY_RUN;
    if (in_group(kernel->name, "fence") || strstr(kernel->name, "divide") || strstr(kernel->name, "root"))
        instructions /= SLOW_INSTRUCTION;
    uint64_t count = instructions / kernel->instructions + 1;
    // The base is long enough to fill the window, and for the loop's end to be as hard to predict.
    uint64_t base = count / 3 + 1;
    add_probe((struct probe){.run = run_steadily,
                             .kernel = kernel,
                             .warm = base,
                             .base = base,
                             .count = count,
                             .units = kernel->units},
              "%s", kernel->name);
}

static void run_code(const struct probe *probe, uint64_t iterations)
{
    run_kernel(probe->kernel, iterations, (uint64_t)(probe->kernel->end - probe->size), 0);
}

// Cycles for each line of straight code. Each size falls between two that a cache is likely to have.
static void add_code_sizes(void)
{
    static const uint64_t kilobytes[] = {7, 14, 20, 28, 36, 44, 56, 72, 88, 112, 144, 176, 240};
    for (size_t i = 0; i < COUNT_OF(kilobytes); i++) {
        uint64_t size = kilobytes[i] * KIB;
        add_probe((struct probe){.run = run_code,
                                 .kernel = find_kernel("gauge/code"),
                                 .size = size,
                                 .warm = 1,
                                 .base = 1,
                                 .count = options.quick ? 1 : 8,
                                 .units = size / LINE_SIZE},
                  "code/%" PRIu64, size);
    }
}

void make_catalogue(void)
{
    static const char *const steady[] = {"width", "block",  "latency", "throughput", "forward",
                                         "fence", "branch", "returns", "overlap",    "loop"};
    uint64_t features = machine_features();
    for (const struct kernel *kernel = __start_probe_kernels; kernel < __stop_probe_kernels; kernel++)
        for (size_t i = 0; i < COUNT_OF(steady); i++)
            if (in_group(kernel->name, steady[i]) && !(kernel->needs & ~features))
                add_steady_kernel(kernel);
    add_code_sizes();
    add_prediction_probes();
    add_programs();
    add_memory_probes();
}
