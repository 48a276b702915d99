// The files under /proc/PID.
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/virtual.h"
#include "sim/linux/memory/program.h"
#include "sim/linux/tasks/tasks.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/mman.h>

static void print_auxv(const struct task *task, FILE *stream)
{
    const struct address_space *space = task->process->space;
    for (size_t i = 0; i < space->auxv_words; i += 2) {
        uint64_t pair[] = {space->auxv[i],
                           space->auxv[i] == AT_HWCAP2 ? modelled_hwcap2(task->system) : space->auxv[i + 1]};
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

static void print_status(const struct task *task, FILE *stream)
{
    const struct process *process = task->process;
    fprintf(stream,
            "Name:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nVmSize:\t%" PRIu64
            " kB\nThreads:\t%u\nCpus_allowed_list:\t0\n",
            task->name, process->pid, task->tid, process->parent ? process->parent->pid : INIT_PID,
            process->space->mapped_bytes >> 10, task_count(task->system, process));
}

struct visit {
    int32_t pid;
    virtual_visitor *visit;
    void *context;
};

static void visit_node(const struct visit *visit, const char *name, struct virtual_node node)
{
    char path[NAME_MAX];
    snprintf(path, sizeof path, "/proc/%d/%s", visit->pid, name);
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

void virtual_visit_process(const struct task *task, virtual_visitor *visitor, void *context)
{
    static const struct {
        const char *name;
        void (*print)(const struct task *task, FILE *stream);
    } files[] = {{"auxv", print_auxv},           {"maps", print_maps}, {"cmdline", print_arguments},
                 {"environ", print_environment}, {"comm", print_name}, {"status", print_status}};
    const struct process *process = task->process;
    const struct visit visit = {process->pid, visitor, context};
    if (!process->space)
        return;
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        visit_node(&visit, files[i].name,
                   (struct virtual_node){.type = S_IFREG, .print = files[i].print, .task = task});
    visit_node(&visit, "exe", (struct virtual_node){.type = S_IFLNK, .text = process->program});
    visit_node(&visit, "cwd", (struct virtual_node){.type = S_IFLNK, .text = process->folder});
    for (uint32_t i = 0; i < MAX_DESCRIPTORS; i++)
        if (process->descriptors[i].file)
            visit_descriptor(&visit, i, process->descriptors[i].file);
    FOR_EACH_TASK(thread, task->system)
    {
        char name[2 * NAME_BYTES];
        snprintf(name, sizeof name, "task/%d/comm", thread->tid);
        if (thread->process == process)
            visit_node(&visit, name,
                       (struct virtual_node){.type = S_IFREG, .print = print_name, .task = thread});
    }
}
