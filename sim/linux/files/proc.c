// The files under /proc that describe tasks.
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/virtual.h"
#include "sim/linux/memory/program.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/mman.h>

static void print_auxv(const struct task *task, FILE *stream)
{
    const struct address_space *space = task->process->space;
    for (size_t i = 0; i < space->auxv_words; i += 2) {
        uint64_t pair[] = {space->auxv[i], space->auxv[i + 1]};
        fwrite(pair, 1, convert_fields(task, pair, "88"), stream);
    }
}

static void print_maps(const struct task *task, FILE *stream)
{
    enum {
        NAME_COLUMN = 73
    };
    const struct address_space *space = task->process->space;
    for (size_t i = 0; i < space->mapping_count; i++) {
        const struct mapping *mapping = &space->mappings[i];
        const struct open_file *file = mapping->file;
        const char *name = file ? file->path : mapping->label;
        int32_t used =
            fprintf(stream, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " 00:%02d %" PRIu64 " ",
                    mapping->address, mapping->address + mapping->size,
                    mapping->protection & PROT_READ ? 'r' : '-', mapping->protection & PROT_WRITE ? 'w' : '-',
                    mapping->protection & PROT_EXEC ? 'x' : '-', mapping->shared ? 's' : 'p', mapping->offset,
                    file != NULL, file && file->inode ? file->inode->number : 0);
        fprintf(stream, "%*s%s\n", name ? NAME_COLUMN - used : 0, "", name ? name : "");
    }
}

static void print_memory(const struct task *task, uint64_t address, uint64_t end, FILE *stream)
{
    for (uint8_t byte; address < end && read_bytes(task, address, &byte, 1) == 0; address++)
        fputc(byte, stream);
}

static void print_arguments(const struct task *task, FILE *stream)
{
    print_memory(task, task->process->space->arguments_start, task->process->space->arguments_end, stream);
}

static void print_environment(const struct task *task, FILE *stream)
{
    print_memory(task, task->process->space->arguments_end, task->process->space->environment_end, stream);
}

static void print_name(const struct task *task, FILE *stream)
{
    fprintf(stream, "%s\n", task->name);
}

static const char *state_of(const struct task *task)
{
    if (task->process->stopped)
        return "T (stopped)";
    return task->call.waiting ? "S (sleeping)" : "R (running)";
}

static int32_t parent_of(const struct process *process)
{
    return process->parent ? process->parent->pid : INIT_PID;
}

static uint64_t signals_with_handlers(const struct process *process, bool ignored)
{
    uint64_t set = 0;
    for (int32_t number = 1; number <= MAX_SIGNAL; number++) {
        uint64_t handler = process->actions[number].handler;
        if (ignored ? handler == HANDLER_IGNORE : handler > HANDLER_IGNORE)
            set |= SIGNAL_BIT(number);
    }
    return set;
}

static uint64_t private_bytes_with(const struct address_space *space, uint32_t protection)
{
    uint64_t total = 0;
    for (size_t i = 0; i < space->mapping_count; i++)
        if (!space->mappings[i].shared && space->mappings[i].protection & protection)
            total += space->mappings[i].size;
    return total;
}

static void print_cpu_list(FILE *stream, uint64_t cpus)
{
    while (cpus) {
        int32_t first = __builtin_ctzll(cpus);
        int32_t count = __builtin_ctzll(~(cpus >> first));
        cpus &= ~cpu_mask((uint32_t)(first + count));
        fprintf(stream, count == 1 ? "%d" : "%d-%d", first, first + count - 1);
        fputc(cpus ? ',' : '\n', stream);
    }
}

static void print_status(const struct task *task, FILE *stream)
{
    const struct process *process = task->process;
    const struct memory_usage memory = memory_usage(process->space->memory);
    const struct {
        const char *name;
        uint64_t value;
    } sizes[] = {{"VmPeak", process->space->peak_mapped_bytes},
                 {"VmSize", process->space->mapped_bytes},
                 {"VmHWM", memory.peak},
                 {"VmRSS", memory.resident},
                 {"RssAnon", memory.resident},
                 {"VmSwap", 0}},
      signals[] = {{"SigPnd", task->pending.set},
                   {"ShdPnd", process->pending.set},
                   {"SigBlk", task->blocked},
                   {"SigIgn", signals_with_handlers(process, true)},
                   {"SigCgt", signals_with_handlers(process, false)}};
    fprintf(stream, "Name:\t%s\nUmask:\t%04o\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n",
            task->name, process->umask, state_of(task), process->pid, task->tid, parent_of(process));
    for (const char *kind = "UG"; *kind; kind++)
        fprintf(stream, "%cid:\t%d\t%d\t%d\t%d\n", *kind, GUEST_USER, GUEST_USER, GUEST_USER, GUEST_USER);
    for (size_t i = 0; i < LENGTH_OF(sizes); i++)
        fprintf(stream, "%s:\t%8" PRIu64 " kB\n", sizes[i].name, sizes[i].value >> 10);
    fprintf(stream, "Threads:\t%u\n", task_count(task->system, process));
    for (size_t i = 0; i < LENGTH_OF(signals); i++)
        fprintf(stream, "%s:\t%016" PRIx64 "\n", signals[i].name, signals[i].value);
    fprintf(stream, "Cpus_allowed:\t%" PRIx64 "\nCpus_allowed_list:\t", task->affinity);
    print_cpu_list(stream, task->affinity);
    fprintf(stream,
            "Mems_allowed_list:\t0\nvoluntary_ctxt_switches:\t%" PRIu64
            "\nnonvoluntary_ctxt_switches:\t%" PRIu64 "\n",
            task->usage.waits, task->usage.preemptions);
}

// The indices are the numbers of the fields in proc_pid_stat(5).
static void print_stat_with(const struct task *task, struct usage usage, FILE *stream)
{
    enum {
        FIRST_NUMBER = 9,
        LAST = 52
    };
    const struct process *process = task->process;
    const struct address_space *space = process->space;
    const uint64_t fields[LAST + 1] = {
        [10] = usage.faults,
        [11] = process->children_usage.faults,
        [14] = user_ns(usage) / TICK_NS,
        [15] = usage.system_ns / TICK_NS,
        [16] = user_ns(process->children_usage) / TICK_NS,
        [17] = process->children_usage.system_ns / TICK_NS,
        [18] = NZERO,
        [20] = task_count(task->system, process),
        [22] = task->start_ns / TICK_NS,
        [23] = space->mapped_bytes,
        [24] = memory_usage(space->memory).resident / space->page_size,
        [25] = process->limits[RLIMIT_RSS].rlim_cur,
        [28] = space->stack_start,
        [31] = task->pending.set & INT32_MAX,
        [32] = task->blocked & INT32_MAX,
        [33] = signals_with_handlers(process, true) & INT32_MAX,
        [34] = signals_with_handlers(process, false) & INT32_MAX,
        [38] = (uint64_t)process->exit_signal,
        [39] = task->cpu,
        [47] = space->heap_start,
        [48] = space->arguments_start,
        [49] = space->arguments_end,
        [50] = space->arguments_end,
        [51] = space->environment_end,
    };
    fprintf(stream, "%d (%s) %c %d %d %d 0 -1", task->tid, task->name, *state_of(task), parent_of(process),
            process->group, process->session);
    for (size_t i = FIRST_NUMBER; i <= LAST; i++)
        fprintf(stream, " %" PRIu64, fields[i]);
    fputc('\n', stream);
}

static void print_process_stat(const struct task *task, FILE *stream)
{
    print_stat_with(task, process_usage(task->process), stream);
}

static void print_thread_stat(const struct task *task, FILE *stream)
{
    print_stat_with(task, task->usage, stream);
}

static void print_statm(const struct task *task, FILE *stream)
{
    const struct address_space *space = task->process->space;
    fprintf(stream, "%" PRIu64 " %" PRIu64 " 0 %" PRIu64 " 0 %" PRIu64 " 0\n",
            space->mapped_bytes / space->page_size, memory_usage(space->memory).resident / space->page_size,
            private_bytes_with(space, PROT_EXEC) / space->page_size,
            private_bytes_with(space, PROT_WRITE) / space->page_size);
}

static void print_cpu_times(FILE *stream, struct usage usage, uint64_t elapsed_ns)
{
    fprintf(stream, " %" PRIu64 " 0 %" PRIu64 " %" PRIu64 " 0 0 0 0 0 0\n", user_ns(usage) / TICK_NS,
            usage.system_ns / TICK_NS, (elapsed_ns - smaller(usage.cpu_ns, elapsed_ns)) / TICK_NS);
}

static void print_system_stat(const struct task *task, FILE *stream)
{
    const struct linux_system *system = task->system;
    uint32_t running = 0;
    FOR_EACH_TASK (other, system)
        running += *state_of(other) == 'R';
    fputs("cpu ", stream);
    print_cpu_times(stream, system->usage, system_now(system) * system->cpus.count);
    for (uint32_t cpu = 0; cpu < system->cpus.count; cpu++) {
        fprintf(stream, "cpu%u", cpu);
        print_cpu_times(stream, system->each_cpu[cpu].usage, system_now(system));
    }
    fprintf(stream,
            "intr 0\nctxt %" PRIu64 "\nbtime %" PRIu64 "\nprocesses %d\nprocs_running %u\nprocs_blocked 0\n",
            system->usage.waits + system->usage.preemptions, BOOT_DATE_NS / SECOND_NS,
            system->next_pid - FIRST_PID, running);
}

static void print_uptime(const struct task *task, FILE *stream)
{
    const struct linux_system *system = task->system;
    uint64_t up = system_now(system) / TICK_NS;
    uint64_t total = system_now(system) * system->cpus.count;
    uint64_t idle = (total - smaller(system->usage.cpu_ns, total)) / TICK_NS;
    fprintf(stream, "%" PRIu64 ".%02" PRIu64 " %" PRIu64 ".%02" PRIu64 "\n", up / CLOCK_TICKS,
            up % CLOCK_TICKS, idle / CLOCK_TICKS, idle % CLOCK_TICKS);
}

void virtual_add_process_files(struct linux_system *system)
{
    virtual_add_printed(system, "/proc/stat", print_system_stat);
    virtual_add_printed(system, "/proc/uptime", print_uptime);
    linux_add_link(system, "/dev/fd", "/proc/self/fd");
    linux_add_link(system, "/dev/stdin", "/proc/self/fd/0");
    linux_add_link(system, "/dev/stdout", "/proc/self/fd/1");
    linux_add_link(system, "/dev/stderr", "/proc/self/fd/2");
}

struct visit {
    char folder[3 * NAME_BYTES];
    const char *wanted;
    virtual_visitor *visit;
    void *context;
};

static void visit_node(const struct visit *visit, const char *name, struct virtual_node node)
{
    char path[NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", visit->folder, name);
    node.path = path;
    visit->visit(&node, visit->context);
}

static void visit_descriptor(const struct visit *visit, uint32_t number, struct open_file *file)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "fd/%u", number);
    visit_node(visit, name,
               (struct virtual_node){
                   .type = S_IFLNK, .text = file->path ? file->path : file->operations->name, .file = file});
}

// False, after one file that makes the folder exist, if nothing in the folder is wanted.
static bool visit_task(const struct visit *visit, const struct task *task, bool whole_process)
{
    static const struct {
        const char *name;
        void (*print)(const struct task *task, FILE *stream);
    } files[] = {{"auxv", print_auxv},           {"maps", print_maps},   {"cmdline", print_arguments},
                 {"environ", print_environment}, {"statm", print_statm}, {"status", print_status}};
    const struct process *process = task->process;
    visit_node(visit, "comm",
               (struct virtual_node){.type = S_IFREG, .print = print_name, .task = task, .names_task = true});
    if (strncmp(visit->wanted, visit->folder, strlen(visit->folder)) != 0)
        return false;
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        visit_node(visit, files[i].name,
                   (struct virtual_node){.type = S_IFREG, .print = files[i].print, .task = task});
    visit_node(visit, "stat",
               (struct virtual_node){.type = S_IFREG,
                                     .print = whole_process ? print_process_stat : print_thread_stat,
                                     .task = task});
    visit_node(visit, "cgroup", (struct virtual_node){.type = S_IFREG, .text = "0::/\n"});
    visit_node(visit, "mountinfo",
               (struct virtual_node){.type = S_IFREG,
                                     .text = "1 1 0:1 / / rw - rootfs rootfs rw\n"
                                             "2 1 0:2 / /proc ro - proc proc ro\n"
                                             "3 1 0:2 / /sys ro - sysfs sysfs ro\n"});
    visit_node(visit, "mounts", (struct virtual_node){.type = S_IFLNK, .text = "/proc/mounts"});
    visit_node(visit, "root", (struct virtual_node){.type = S_IFLNK, .text = "/"});
    visit_node(visit, "exe", (struct virtual_node){.type = S_IFLNK, .text = process->program});
    visit_node(visit, "cwd", (struct virtual_node){.type = S_IFLNK, .text = process->folder});
    for (uint32_t i = 0; i < MAX_DESCRIPTORS; i++)
        if (process->descriptors[i].file)
            visit_descriptor(visit, i, process->descriptors[i].file);
    return true;
}

void virtual_visit_process(const struct task *task, const char *wanted, virtual_visitor *visitor,
                           void *context)
{
    const struct process *process = task->process;
    struct visit visit = {.wanted = wanted, .visit = visitor, .context = context};
    snprintf(visit.folder, sizeof visit.folder, "/proc/%d", process->pid);
    if (!process->space || !visit_task(&visit, task, true))
        return;
    FOR_EACH_TASK (thread, task->system) {
        snprintf(visit.folder, sizeof visit.folder, "/proc/%d/task/%d", process->pid, thread->tid);
        if (thread->process == process)
            visit_task(&visit, thread, false);
    }
}
