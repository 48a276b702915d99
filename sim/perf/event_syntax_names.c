#include "sim/perf/event_syntax_parts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SPELLINGS = 5,
    CACHE_OPERATION_SHIFT = 8,
    CACHE_RESULT_SHIFT = 16,
};

typedef const char *const spellings[MAX_SPELLINGS];

static spellings hardware_events[PERF_COUNT_HW_MAX] = {
    [PERF_COUNT_HW_CPU_CYCLES] = {"cycles", "cpu-cycles"},
    [PERF_COUNT_HW_INSTRUCTIONS] = {"instructions"},
    [PERF_COUNT_HW_CACHE_REFERENCES] = {"cache-references"},
    [PERF_COUNT_HW_CACHE_MISSES] = {"cache-misses"},
    [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = {"branches", "branch-instructions"},
    [PERF_COUNT_HW_BRANCH_MISSES] = {"branch-misses"},
    [PERF_COUNT_HW_BUS_CYCLES] = {"bus-cycles"},
    [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = {"stalled-cycles-frontend", "idle-cycles-frontend"},
    [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = {"stalled-cycles-backend", "idle-cycles-backend"},
    [PERF_COUNT_HW_REF_CPU_CYCLES] = {"ref-cycles"},
};

static spellings clocks[] = {
    [PERF_COUNT_SW_CPU_CLOCK] = {"cpu-clock"},
    [PERF_COUNT_SW_TASK_CLOCK] = {"task-clock"},
};

static spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
    [PERF_COUNT_HW_CACHE_L1D] = {"L1-dcache", "L1-data", "l1-d", "l1d"},
    [PERF_COUNT_HW_CACHE_L1I] = {"L1-icache", "L1-instruction", "l1-i", "l1i"},
    [PERF_COUNT_HW_CACHE_LL] = {"LLC", "L2"},
    [PERF_COUNT_HW_CACHE_DTLB] = {"dTLB", "Data-TLB", "d-tlb"},
    [PERF_COUNT_HW_CACHE_ITLB] = {"iTLB", "Instruction-TLB", "i-tlb"},
    [PERF_COUNT_HW_CACHE_BPU] = {"branch", "branches", "bpc", "bpu", "btb"},
    [PERF_COUNT_HW_CACHE_NODE] = {"node"},
};

static spellings cache_operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
    [PERF_COUNT_HW_CACHE_OP_READ] = {"loads", "load", "read"},
    [PERF_COUNT_HW_CACHE_OP_WRITE] = {"stores", "store", "write"},
    [PERF_COUNT_HW_CACHE_OP_PREFETCH] = {"prefetches", "prefetch", "speculative-load", "speculative-read"},
};

static spellings cache_results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
    [PERF_COUNT_HW_CACHE_RESULT_ACCESS] = {"access", "ops", "reference", "refs"},
    [PERF_COUNT_HW_CACHE_RESULT_MISS] = {"misses", "miss"},
};

static const char *const usual_cache_events[] = {
    "L1-dcache-loads",
    "L1-dcache-load-misses",
    "L1-dcache-stores",
    "L1-dcache-store-misses",
    "L1-icache-loads",
    "L1-icache-load-misses",
    "LLC-loads",
    "LLC-load-misses",
    "LLC-stores",
    "LLC-store-misses",
    "dTLB-load-misses",
    "iTLB-load-misses",
    "branch-loads",
    "branch-load-misses",
    NULL,
};

static const char *const software_events[] = {
    "alignment-faults", "bpf-output",  "cgroup-switches", "context-switches",
    "cpu-migrations",   "cs",          "dummy",           "duration_time",
    "emulation-faults", "faults",      "major-faults",    "migrations",
    "minor-faults",     "page-faults", "software",        "system_time",
    "user_time",        NULL,
};

// Takes one of the spellings off the front of `*text`, with the hyphen after it. Returns its row, or -1.
static int32_t take_word(const char **text, spellings *rows, int32_t row_count)
{
    for (int32_t row = 0; row < row_count; row++) {
        for (size_t i = 0; i < MAX_SPELLINGS && rows[row][i]; i++) {
            size_t length = strlen(rows[row][i]);
            if (strncasecmp(*text, rows[row][i], length) != 0)
                continue;
            const char *end = *text + length;
            if (*end == '\0' || (*end == '-' && end[1] != '\0')) {
                *text = *end ? end + 1 : end;
                return row;
            }
        }
    }
    return -1;
}

static bool cache_has_operation(int32_t cache, int32_t operation)
{
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

// CACHE, then an operation and a result, each optional and in either order.
static bool cache_event_find(const char *name, struct perf_event_attr *attr)
{
    int32_t cache = take_word(&name, caches, PERF_COUNT_HW_CACHE_MAX);
    int32_t operation = take_word(&name, cache_operations, PERF_COUNT_HW_CACHE_OP_MAX);
    int32_t result = take_word(&name, cache_results, PERF_COUNT_HW_CACHE_RESULT_MAX);
    if (operation < 0)
        operation = take_word(&name, cache_operations, PERF_COUNT_HW_CACHE_OP_MAX);
    operation = operation < 0 ? PERF_COUNT_HW_CACHE_OP_READ : operation;
    result = result < 0 ? PERF_COUNT_HW_CACHE_RESULT_ACCESS : result;
    if (cache < 0 || *name || !cache_has_operation(cache, operation))
        return false;
    attr->type = PERF_TYPE_HW_CACHE;
    attr->config = (uint32_t)(cache | operation << CACHE_OPERATION_SHIFT | result << CACHE_RESULT_SHIFT);
    return true;
}

static bool clock_find(const char *name, struct perf_event_attr *attr)
{
    int32_t clock = take_word(&name, clocks, sizeof clocks / sizeof *clocks);
    if (clock < 0 || *name)
        return false;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = (uint32_t)clock;
    return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attr)
{
    const char *rest = name;
    int32_t event = take_word(&rest, hardware_events, PERF_COUNT_HW_MAX);
    if (event < 0 || *rest)
        return cache_event_find(name, attr) || clock_find(name, attr);
    attr->type = PERF_TYPE_HARDWARE;
    attr->config = (uint32_t)event;
    return true;
}

bool parse_digits(const char *text, int32_t base, uint64_t *value)
{
    if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, base);
    return errno == 0;
}

bool raw_event_find(const char *name, struct perf_event_attr *attr)
{
    uint64_t code = 0;
    if (strncasecmp(name, "r", 1) != 0 ||
        !parse_digits(name + (strncasecmp(name, "r0x", 3) == 0 ? 3 : 1), 16, &code))
        return false;
    attr->type = PERF_TYPE_RAW;
    attr->config = code;
    return true;
}

bool is_software_event(const char *name)
{
    for (const char *const *event = software_events; *event; event++)
        if (strcasecmp(name, *event) == 0)
            return true;
    return false;
}

void generic_event_offer(struct nearest *nearest)
{
    for (size_t event = 0; event < PERF_COUNT_HW_MAX; event++)
        for (size_t i = 0; i < MAX_SPELLINGS && hardware_events[event][i]; i++)
            nearest_offer(nearest, hardware_events[event][i]);
    for (size_t clock = 0; clock < sizeof clocks / sizeof *clocks; clock++)
        nearest_offer(nearest, clocks[clock][0]);
    for (const char *const *event = usual_cache_events; *event; event++)
        nearest_offer(nearest, *event);
}
