// The files under /proc and /sys that describe the processors, the memory and the kernel.
#include "sim/linux/abi/abi.h"
#include "sim/linux/files/virtual.h"
#include "sim/linux/tasks/tasks.h"

#include <inttypes.h>
#include <stdarg.h>

#define CPUS "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"
#define MEGAHERTZ 1000000

__attribute__((format(printf, 4, 5))) static void add(struct linux_system *system, const char *folder,
                                                      const char *name, const char *format, ...)
{
    char value[NAME_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    char *path = format_text("%s/%s", folder, name);
    char *line = format_text("%s\n", value);
    linux_add_file(system, path, line);
    free(path);
    free(line);
}

static void add_list(struct linux_system *system, const char *folder, const char *name, uint32_t first,
                     uint32_t count)
{
    if (count == 1)
        add(system, folder, name, "%" PRIu32, first);
    else
        add(system, folder, name, "%" PRIu32 "-%" PRIu32, first, first + count - 1);
}

// A run of CPUs, in both of the kernel's notations.
static void add_set(struct linux_system *system, const char *folder, const char *mask_name,
                    const char *list_name, uint32_t first, uint32_t count)
{
    add(system, folder, mask_name, "%0*" PRIx64, (int32_t)(system->cpus.count + 3) / 4,
        cpu_mask(count) << first);
    add_list(system, folder, list_name, first, count);
}

static void add_topology(struct linux_system *system, uint32_t cpu)
{
    char *folder = format_text(CPUS "/cpu%" PRIu32 "/topology", cpu);
    add(system, folder, "core_id", "%" PRIu32, cpu);
    add(system, folder, "physical_package_id", "0");
    add_set(system, folder, "thread_siblings", "thread_siblings_list", cpu, 1);
    add_set(system, folder, "core_cpus", "core_cpus_list", cpu, 1);
    add_set(system, folder, "core_siblings", "core_siblings_list", 0, system->cpus.count);
    add_set(system, folder, "package_cpus", "package_cpus_list", 0, system->cpus.count);
    free(folder);
}

static void add_cache(struct linux_system *system, uint32_t cpu, enum linux_cache index)
{
    static const struct {
        uint32_t level;
        const char *type;
    } kinds[] = {[LINUX_L1D] = {1, "Data"},
                 [LINUX_L1I] = {1, "Instruction"},
                 [LINUX_L2] = {2, "Unified"},
                 [LINUX_L3] = {3, "Unified"}};
    const struct linux_cpus *cpus = &system->cpus;
    uint64_t size = cpus->caches[index].size;
    uint64_t ways = cpus->caches[index].ways;
    if (!size)
        return;
    bool shared = index == LINUX_L3;
    char *folder = format_text(CPUS "/cpu%" PRIu32 "/cache/index%d", cpu, index);
    add(system, folder, "level", "%" PRIu32, kinds[index].level);
    add(system, folder, "type", "%s", kinds[index].type);
    add(system, folder, "size", "%" PRIu64 "K", size >> 10);
    add(system, folder, "coherency_line_size", "%" PRIu64, cpus->line_size);
    add(system, folder, "ways_of_associativity", "%" PRIu64, ways);
    add(system, folder, "number_of_sets", "%" PRIu64, size / ways / cpus->line_size);
    add_set(system, folder, "shared_cpu_map", "shared_cpu_list", shared ? 0 : cpu, shared ? cpus->count : 1);
    free(folder);
}

static void add_cpu(struct linux_system *system, uint32_t cpu)
{
    char *folder = format_text(CPUS "/cpu%" PRIu32, cpu);
    char *node = format_text("%s/node0", folder);
    add(system, folder, "online", "1");
    linux_add_link(system, node, "../../node/node0");
    add_topology(system, cpu);
    for (enum linux_cache index = 0; index < LINUX_CACHES; index++)
        add_cache(system, cpu, index);
    free(node);
    free(folder);
}

static void print_power_cpus(const struct task *task, FILE *stream)
{
    const struct linux_system *system = task->system;
    for (uint32_t cpu = 0; cpu < system->cpus.count; cpu++)
        fprintf(stream,
                "processor\t: %" PRIu32 "\ncpu\t\t: POWER%s, altivec supported\nclock\t\t: %" PRIu64
                ".%06" PRIu64 "MHz\nrevision\t: %u.%u (pvr %04x %04x)\n\n",
                cpu, system->platform + strcspn(system->platform, "0123456789"),
                system->cpus.frequency / MEGAHERTZ, system->cpus.frequency % MEGAHERTZ,
                system->pvr >> 8 & 0xf, system->pvr & 0xff, system->pvr >> 16, (uint16_t)system->pvr);
    fprintf(stream, "timebase\t: %" PRIu64 "\nplatform\t: pSeries\n", LINUX_TIME_BASE_HZ);
}

static void print_x86_cpus(const struct task *task, FILE *stream)
{
    const struct linux_cpus *cpus = &task->system->cpus;
    const struct x86_processor *x86 = &task->system->x86;
    char name[X86_NAME_SIZE];
    char flags[X86_FLAGS_SIZE];
    x86_model_name(x86, name);
    x86_feature_names(x86, flags);
    for (uint32_t cpu = 0; cpu < cpus->count; cpu++) {
        fprintf(stream,
                "processor\t: %u\nvendor_id\t: AuthenticAMD\ncpu family\t: %u\nmodel\t\t: %u\n"
                "model name\t: %s\nstepping\t: %u\n",
                cpu, x86->family, x86->model, name, x86->stepping);
        fprintf(stream, "cpu MHz\t\t: %" PRIu64 ".%03" PRIu64 "\ncache size\t: %" PRIu64 " KB\n",
                cpus->frequency / MEGAHERTZ, cpus->frequency % MEGAHERTZ / 1000,
                cpus->caches[LINUX_L2].size >> 10);
        fprintf(stream,
                "physical id\t: 0\nsiblings\t: %u\ncore id\t\t: %u\ncpu cores\t: %u\nflags\t\t: "
                "%s\ncache_alignment\t: %" PRIu64 "\n\n",
                cpus->count, cpu, cpus->count, flags, cpus->line_size);
    }
}

static void print_memory(const struct task *task, FILE *stream)
{
    uint64_t unused = (MAX_MAPPED_BYTES - task->system->mapped_bytes) >> 10;
    fprintf(stream,
            "MemTotal:       %8" PRIu64 " kB\nMemFree:        %8" PRIu64 " kB\nMemAvailable:   %8" PRIu64
            " kB\n",
            MAX_MAPPED_BYTES >> 10, unused, unused);
    fputs("Buffers:               0 kB\nCached:                0 kB\n"
          "SwapTotal:             0 kB\nSwapFree:              0 kB\n",
          stream);
}

static void print_node_memory(const struct task *task, FILE *stream)
{
    fprintf(stream, "Node 0 MemTotal:       %8" PRIu64 " kB\nNode 0 MemFree:        %8" PRIu64 " kB\n",
            MAX_MAPPED_BYTES >> 10, (MAX_MAPPED_BYTES - task->system->mapped_bytes) >> 10);
}

static void add_constants(struct linux_system *system)
{
    static const char *const files[][2] = {
        {CPUS "/offline", "\n"},
        {CPUS "/smt/active", "0\n"},
        {NODES "/possible", "0\n"},
        {NODES "/online", "0\n"},
        {"/proc/sys/kernel/hostname", "pmusim\n"},
        {"/proc/sys/kernel/ngroups_max", "65536\n"},
        {"/proc/sys/kernel/ostype", "Linux\n"},
        {"/proc/sys/kernel/pid_max", "4194304\n"},
        {"/proc/sys/vm/overcommit_memory", "0\n"},
        {"/proc/filesystems", "nodev\tproc\nnodev\tsysfs\n"},
        {"/proc/mounts", "rootfs / rootfs rw 0 0\nproc /proc proc ro 0 0\nsysfs /sys sysfs ro 0 0\n"},
        {NAME_SERVICE_FILE, "passwd: none\ngroup: none\n"},
        {"/proc/loadavg", "0.00 0.00 0.00 1/1 1000\n"},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        linux_add_file(system, files[i][0], files[i][1]);
}

void virtual_start(struct linux_system *system)
{
    add_constants(system);
    add(system, "/proc", "version", "Linux version %s (pmusim) #1", system->release);
    add(system, "/proc/sys/kernel", "osrelease", "%s", system->release);
    add(system, "/proc/sys/kernel", "threads-max", "%d", MAX_TASKS);
    add(system, "/proc/sys/vm", "max_map_count", "%d", MAX_MAPPINGS);
    virtual_add_printed(system, "/proc/cpuinfo", system->abi->is_power ? print_power_cpus : print_x86_cpus);
    virtual_add_printed(system, "/proc/meminfo", print_memory);
    virtual_add_printed(system, NODES "/node0/meminfo", print_node_memory);
    add_set(system, NODES "/node0", "cpumap", "cpulist", 0, system->cpus.count);
    add_list(system, CPUS, "possible", 0, system->cpus.count);
    add_list(system, CPUS, "present", 0, system->cpus.count);
    add_list(system, CPUS, "online", 0, system->cpus.count);
    for (uint32_t cpu = 0; cpu < system->cpus.count; cpu++)
        add_cpu(system, cpu);
}
