// Skid, through perf_event_open: a counter of instructions overflows at a known place in a loop, and the
// sample says how much later the interrupt came and, from POWER9 on, how much later SIAR held.
#include "traces/probes/probe.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TRIALS = 1024,
    QUICK_TRIALS = 96,
    LEAD_IN = 2, // instructions between the kernel's system call and its loop
    INSTRUCTION_SIZE = 4,
    REMARK_SIZE = 200,
    NO_SAMPLE = INT32_MIN,
};

// Bits of sample_regs_intr, in the order in which a sample holds them.
#ifdef __x86_64__
static const uint32_t register_bits[] = {8};
#else
static const uint32_t register_bits[] = {32, 58};
#endif
static const char *const register_names[] = {"nip", "siar"};

struct skid skids[4];
size_t skid_count;
char skid_remark[REMARK_SIZE];

static int open_counter(uint64_t event, uint64_t period, size_t registers)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_HARDWARE,
                                   .config = event,
                                   .sample_period = period,
                                   .sample_type = registers ? PERF_SAMPLE_REGS_INTR : 0,
                                   .disabled = period != 0,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    for (size_t i = 0; i < registers; i++)
        attr.sample_regs_intr |= UINT64_C(1) << register_bits[i];
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static double count_cycles(int counter, const struct kernel *kernel, uint64_t iterations)
{
    double least = INFINITY;
    for (uint32_t tries = options.quick ? 2 : 50; tries; tries--) {
        uint64_t before = 0, after = 0;
        bool counted = read(counter, &before, sizeof before) > 0;
        run_kernel(kernel, iterations, 0, 0);
        if (counted && read(counter, &after, sizeof after) > 0)
            least = fmin(least, (double)(after - before));
    }
    return least;
}

double count_cycles_per_unit(const struct kernel *kernel)
{
    enum {
        BASE = 50,
        COUNT = 200
    };
    int counter = open_counter(PERF_COUNT_HW_CPU_CYCLES, 0, 0);
    if (counter < 0)
        return 0;
    double cycles = count_cycles(counter, kernel, BASE + COUNT) - count_cycles(counter, kernel, BASE);
    close(counter);
    return isfinite(cycles) ? cycles / (double)(COUNT * kernel->units) : 0;
}

// The loop is long enough that a sample within a lap of the overflow can be told from one just before it.
static int32_t distance(const struct kernel *kernel, uint64_t trigger, uint64_t address)
{
    uint64_t length = kernel->instructions, index = (address - (uint64_t)kernel->loop) / INSTRUCTION_SIZE;
    if (index >= length)
        return NO_SAMPLE;
    return (int32_t)((index + length + length / 8 - trigger) % length) - (int32_t)(length / 8);
}

// Each trial has an event of its own, since only a new one is sure to start with a whole period.
static bool try_once(const struct kernel *kernel, uint64_t trigger, size_t registers, int32_t *distances)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int counter =
        open_counter(PERF_COUNT_HW_INSTRUCTIONS, LEAD_IN + kernel->instructions + trigger + 1, registers);
    if (counter < 0)
        return false;
    struct perf_event_mmap_page *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
    if (ring == MAP_FAILED) {
        close(counter);
        return false;
    }
    run_kernel(kernel, 1, (uint64_t)counter, PERF_EVENT_IOC_ENABLE);
    ioctl(counter, PERF_EVENT_IOC_DISABLE, 0);
    const struct {
        struct perf_event_header header;
        uint64_t abi, values[COUNT_OF(register_bits)];
    } *sample = (const void *)((const uint8_t *)ring + page);
    bool sampled =
        __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) && sample->header.type == PERF_RECORD_SAMPLE;
    for (size_t i = 0; i < registers; i++)
        distances[i] = sampled && sample->abi ? distance(kernel, trigger, sample->values[i]) : NO_SAMPLE;
    munmap(ring, 2 * page);
    close(counter);
    return true;
}

static int compare_distances(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

// The mean, which resolves less than an instruction, of the trials that another interrupt did not throw far
// off.
static struct figure summarize_trials(const int32_t *distances, size_t trials)
{
    int32_t sorted[trials];
    size_t count = 0;
    for (size_t i = 0; i < trials; i++)
        if (distances[i] != NO_SAMPLE)
            sorted[count++] = distances[i];
    if (!count)
        return (struct figure){.value = NAN, .spread = NAN};
    qsort(sorted, count, sizeof *sorted, compare_distances);
    double median = sorted[count / 2], reach = 24 + fabs(median) / 2, sums[2] = {0}, kept[2] = {0};
    for (size_t i = 0; i < trials; i++)
        if (distances[i] != NO_SAMPLE && fabs(distances[i] - median) <= reach) {
            sums[i >= trials / 2] += distances[i];
            kept[i >= trials / 2]++;
        }
    return (struct figure){.value = (sums[0] + sums[1]) / (kept[0] + kept[1]),
                           .spread = fabs(sums[0] / kept[0] - sums[1] / kept[1]),
                           .samples = (size_t)(kept[0] + kept[1]),
                           .enough = kept[0] + kept[1] >= (double)trials / 2};
}

static void measure_loop(const struct kernel *kernel, size_t registers)
{
    static int32_t distances[COUNT_OF(register_bits)][TRIALS];
    size_t trials = options.quick ? QUICK_TRIALS : TRIALS;
    uint64_t random = 1;
    for (size_t trial = 0; trial < trials; trial++) {
        int32_t found[] = {NO_SAMPLE, NO_SAMPLE};
        try_once(kernel, random_below(&random, kernel->instructions), registers, found);
        for (size_t i = 0; i < registers; i++)
            distances[i][trial] = found[i];
    }
    for (size_t i = 0; i < registers; i++) {
        struct skid *skid = &skids[skid_count];
        snprintf(skid->name, sizeof skid->name, "%s/%s", kernel->name, register_names[i]);
        skid->instructions = summarize_trials(distances[i], trials);
        if (skid->instructions.samples)
            skid_count++;
        else
            snprintf(skid_remark, REMARK_SIZE, "the PMU gave no sample of %s", register_names[i]);
    }
}

void measure_skid(void)
{
    static const char *const loops[] = {"skid/chain", "skid/mixed"};
    if (!is_wanted(loops[0]) && !is_wanted(loops[1]))
        return;
    const struct kernel *chain = find_kernel(loops[0]);
    int32_t unused[COUNT_OF(register_bits)];
    size_t registers = COUNT_OF(register_bits);
    while (registers && !try_once(chain, 0, registers, unused))
        registers--;
    if (!registers) {
        snprintf(skid_remark, REMARK_SIZE, "perf_event_open cannot sample instructions: %m%s",
                 errno == EACCES || errno == EPERM ? "; kernel.perf_event_paranoid must be 2 or less" : "");
        return;
    }
    if (registers < COUNT_OF(register_bits))
        snprintf(skid_remark, REMARK_SIZE,
                 "samples cannot hold SIAR, which needs the extended registers of POWER9 or later");
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        if (is_wanted(loops[i]))
            measure_loop(find_kernel(loops[i]), registers);
}
