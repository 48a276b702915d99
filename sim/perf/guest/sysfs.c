// The files under /sys and /proc through which a program finds the PMUs and perf's limits.
#include "sim/perf/guest/events.h"

#include <inttypes.h>

#define DEVICES "/sys/devices/"
#define SETTINGS "/proc/sys/kernel/perf_event_"

// Frees both.
static void add(const struct guest_perf *guest, char *path, char *text)
{
    linux_add_file(guest->host.system, path, text);
    free(path);
    free(text);
}

static void add_pmu(const struct guest_perf *guest, const char *name, uint32_t type)
{
    add(guest, format_text(DEVICES "%s/type", name), format_text("%" PRIu32 "\n", type));
    char *link = format_text("/sys/bus/event_source/devices/%s", name);
    char *target = format_text("../../../devices/%s", name);
    linux_add_link(guest->host.system, link, target);
    free(link);
    free(target);
}

static void add_setting(const struct guest_perf *guest, const char *name, int64_t value)
{
    add(guest, format_text(SETTINGS "%s", name), format_text("%" PRId64 "\n", value));
}

// perf reads the bounds of the kernel's text from here.
static void add_kernel_symbols(const struct guest_perf *guest)
{
    struct driver_range text = guest->host.kernel_text;
    add(guest, format_text("/proc/kallsyms"),
        format_text("%" PRIx64 " T _text\n%" PRIx64 " T _stext\n%" PRIx64 " T _etext\n", text.start,
                    text.start, text.end));
    linux_add_file(guest->host.system, "/proc/modules", "");
    linux_add_file(guest->host.system, "/proc/sys/kernel/kptr_restrict", "0\n");
}

void guest_add_files(const struct guest_perf *guest)
{
    size_t count = 0;
    const struct driver_pmu *pmus = driver_pmus(guest->core->driver, &count);
    for (size_t index = 0; index < count; index++)
        add_pmu(guest, pmus[index].name, pmus[index].type);
    add_pmu(guest, "software", PERF_TYPE_SOFTWARE);

    const struct driver_attribute *files = driver_attributes(guest->core->driver, &count);
    for (size_t index = 0; files && index < count; index++)
        add(guest, format_text(DEVICES "%s/%s/%s", files[index].pmu, files[index].group, files[index].name),
            format_text("%s\n", files[index].text));

    add_kernel_symbols(guest);

    // Nothing is barred, since the program is taken to have CAP_PERFMON. At 1, tools do not shun the kernel.
    add_setting(guest, "paranoid", 1);
    add_setting(guest, "max_sample_rate", (int64_t)guest_max_sample_rate(guest));
    add_setting(guest, "mlock_kb", (MAX_RING_PAGES + 1) * (PAGE_BYTES >> 10));
    add_setting(guest, "max_stack", PERF_MAX_STACK_DEPTH);
    add_setting(guest, "max_contexts_per_stack", PERF_MAX_CONTEXTS_PER_STACK);
}
