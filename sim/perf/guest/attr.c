// Reads a program's struct perf_event_attr, and makes the checks that Linux makes before any PMU sees it.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/perf/guest/events.h"
#include "traces/perf_swap.h"

#include <inttypes.h>
#include <time.h>

// As of Linux 6.12, whatever the host's header has.
#define KNOWN_SAMPLE_TYPES ((uint64_t)PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1)
#define KNOWN_READ_FORMATS ((uint64_t)PERF_FORMAT_LOST * 2 - 1)
#define KNOWN_BRANCH_TYPES ((UINT64_C(1) << 20) - 1)

enum {
    ATTR_BYTES = 136,
    FLAGS_WORD = 5,
    KNOWN_FLAGS = 38,
};

static int32_t copy_attr(struct task *task, uint64_t address, struct perf_event_attr *attr)
{
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)] = {0};
    uint64_t size_address = address + offsetof(struct perf_event_attr, size);
    int32_t size = 0;
    if (read_int(task, size_address, &size) < 0)
        return -EFAULT;
    size = size ? size : PERF_ATTR_SIZE_VER0;
    bool fits = size >= PERF_ATTR_SIZE_VER0 && size <= PAGE_BYTES;
    if (fits && read_bytes(task, address, words, (size_t)size) < 0)
        return -EFAULT;
    for (size_t index = ATTR_BYTES / sizeof *words; index < LENGTH_OF(words); index++)
        fits &= !words[index];
    if (!fits) {
        write_int(task, size_address, ATTR_BYTES);
        return -E2BIG;
    }
    if (task->system->abi->big_endian)
        perf_swap_attr(words, ATTR_BYTES, PERF_FROM_BIG_ENDIAN);
    memcpy(attr, words, sizeof *attr);
    attr->size = sizeof *attr;
    return words[FLAGS_WORD] >> KNOWN_FLAGS ? -EINVAL : 0;
}

uint64_t guest_max_sample_rate(const struct guest_perf *guest)
{
    uint64_t rate = guest->core->config->kernel.max_sample_rate;
    return rate ? rate : DEFAULT_MAX_SAMPLE_RATE;
}

static bool shows_date(const struct perf_event_attr *attr)
{
    return attr->use_clockid && (attr->clockid == CLOCK_REALTIME || attr->clockid == CLOCK_TAI);
}

uint64_t guest_clock_offset(const struct perf_event_attr *attr)
{
    return shows_date(attr) ? BOOT_DATE_NS : 0;
}

bool guest_clocks_match(const struct perf_event_attr *one, const struct perf_event_attr *other)
{
    return one->use_clockid == other->use_clockid && (!one->use_clockid || one->clockid == other->clockid);
}

// Only clocks that can be read in an NMI will do for a hardware event.
static bool has_valid_clock(const struct perf_event_attr *attr)
{
    if (!attr->use_clockid || attr->clockid == CLOCK_MONOTONIC || attr->clockid == CLOCK_MONOTONIC_RAW)
        return true;
    return attr->type == PERF_TYPE_SOFTWARE && (shows_date(attr) || attr->clockid == CLOCK_BOOTTIME);
}

static bool has_valid_samples(const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;
    uint64_t branches = attr->branch_sample_type;
    if (type & PERF_SAMPLE_BRANCH_STACK &&
        (branches & ~KNOWN_BRANCH_TYPES || !(branches & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL)))
        return false;
    if (type & PERF_SAMPLE_STACK_USER &&
        (attr->sample_stack_user > PERF_MAX_STACK_DUMP || attr->sample_stack_user % sizeof(uint64_t)))
        return false;
    if (attr->inherit && type & PERF_SAMPLE_READ && !(type & PERF_SAMPLE_TID))
        return false;
    return !(type & ~KNOWN_SAMPLE_TYPES) && (type & PERF_SAMPLE_WEIGHT_TYPE) != PERF_SAMPLE_WEIGHT_TYPE;
}

static bool is_valid(const struct guest_perf *guest, const struct perf_event_attr *attr)
{
    if (attr->freq ? attr->sample_freq > guest_max_sample_rate(guest) : attr->sample_period > INT64_MAX)
        return false;
    if ((attr->inherit_thread && !attr->inherit) || (attr->remove_on_exec && attr->enable_on_exec) ||
        (attr->sigtrap && !attr->remove_on_exec))
        return false;
    return !attr->__reserved_2 && !attr->__reserved_3 && !(attr->read_format & ~KNOWN_READ_FORMATS) &&
           has_valid_samples(attr) && has_valid_clock(attr);
}

static const char *unmodelled_feature(const struct perf_event_attr *attr, uint32_t cpus)
{
    const struct {
        bool asked;
        const char *name;
    } features[] = {
        {attr->sample_type & PERF_SAMPLE_CGROUP, "PERF_SAMPLE_CGROUP"},
        {attr->sample_type & PERF_SAMPLE_AUX || attr->aux_output || attr->aux_sample_size, "the AUX area"},
        {attr->inherit_stat, "inherit_stat"},
        {attr->namespaces, "namespaces"},
        {attr->sigtrap, "sigtrap"},
        {attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
             attr->sample_period,
         "sampling on context-switches"},
        {attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_MIGRATIONS &&
             attr->sample_period && cpus > 1,
         "sampling on cpu-migrations"},
    };
    for (size_t index = 0; index < LENGTH_OF(features); index++)
        if (features[index].asked)
            return features[index].name;
    return NULL;
}

// Those that are left are the clocks, context-switches, cpu-migrations, and some that truly never happen.
static const char *unmodelled_event(const struct perf_event_attr *attr)
{
    static const char *const software[] = {
        [PERF_COUNT_SW_PAGE_FAULTS] = "page-faults",
        [PERF_COUNT_SW_PAGE_FAULTS_MIN] = "minor-faults",
        [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "major-faults",
        [PERF_COUNT_SW_ALIGNMENT_FAULTS] = "alignment-faults",
        [PERF_COUNT_SW_EMULATION_FAULTS] = "emulation-faults",
    };
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return "a tracepoint";
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return "a breakpoint";
    return attr->type == PERF_TYPE_SOFTWARE && attr->config < LENGTH_OF(software) ? software[attr->config]
                                                                                  : NULL;
}

int32_t guest_read_attr(const struct guest_perf *guest, struct task *task, uint64_t address,
                        struct perf_event_attr *attr)
{
    int32_t error = copy_attr(task, address, attr);
    if (error || !is_valid(guest, attr))
        return error ? error : -EINVAL;
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_CGROUP_SWITCHES)
        return -ENOENT;
    const char *event = unmodelled_event(attr);
    const char *name = event ? event : unmodelled_feature(attr, task->system->cpus.count);
    if (!name)
        return 0;
    error = event ? ENOENT : EOPNOTSUPP;
    warn_once(task->system, "perf_event_open: %s is not modelled; the program gets %s", name,
              strerrorname_np(error));
    return -error;
}
