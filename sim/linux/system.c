// Starts and stops the simulated Linux.
#include "sim/linux/system.h"

#include "sim/base/splitmix.h"
#include "sim/linux/abi/abi.h"
#include "sim/linux/files/files.h"
#include "sim/linux/files/paths.h"
#include "sim/linux/files/virtual.h"
#include "sim/linux/host_signals.h"
#include "sim/linux/memory/program.h"
#include "sim/linux/tasks/tasks.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const fixed_environment[] = {"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/nonexistent",
                                                "LANG=C", "TZ=UTC0", NULL};

void random_bytes(struct linux_system *system, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = splitmix_next(&system->random_state);
        memcpy((uint8_t *)bytes + done, &word, smaller(sizeof word, size - done));
    }
}

uint64_t linux_random(struct linux_system *system)
{
    uint64_t number;
    random_bytes(system, &number, sizeof number);
    return number;
}

void warn_once(struct linux_system *system, const char *format, ...)
{
    enum {
        MAX_WARNINGS = 100
    };
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < system->warning_count; i++)
        if (strcmp(system->warnings[i], text) == 0)
            return;
    if (system->warning_count == MAX_WARNINGS)
        return;
    system->warnings = reallocate(system->warnings, system->warning_count + 1, sizeof(char *));
    system->warnings[system->warning_count++] = copy_text(text);
    warning("%s", text);
}

static void set_variable(struct strings *environment, const char *setting)
{
    size_t name_length = strcspn(setting, "=") + 1;
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], setting, name_length) == 0) {
            strings_remove(environment, i);
            break;
        }
    }
    strings_insert(environment, environment->count, setting);
}

static int32_t start_program(struct task *task, const struct linux_options *options)
{
    struct command command = {.shown_name = options->arguments[0]};
    char *path = paths_name_program(task, options->arguments[0]);
    strings_insert(&command.arguments, 0, *options->arguments[0] == '/' ? path : options->arguments[0]);
    for (const char *const *argument = options->arguments + 1; *argument; argument++)
        strings_insert(&command.arguments, command.arguments.count, *argument);
    for (const char *const *setting = fixed_environment; *setting; setting++)
        set_variable(&command.environment, *setting);
    for (const char *const *setting = options->environment; setting && *setting; setting++)
        set_variable(&command.environment, *setting);
    int32_t result = program_execute(task, path, &command);
    command_free(&command);
    free(path);
    return result;
}

static int32_t boot(struct linux_system *system, const struct linux_options *options)
{
    system->jail = options->jail;
    if (paths_start(system, options->jail ? options->jail->sysroot : options->sysroot) < 0)
        return -1;
    virtual_start(system);
    virtual_add_process_files(system);
    struct task *task = task_create(system, process_create_first(system));
    if (open_standard_files(task, options) < 0)
        return -1;
    return start_program(task, options);
}

struct linux_system *linux_start(const struct linux_options *options, const struct linux_hooks *hooks)
{
    enum isa isa;
    if (linux_identify_program(options->arguments[0], &isa) < 0)
        return NULL;
    struct linux_system *system = allocate(1, sizeof *system);
    system->abi = abi_of(isa);
    system->hooks = *hooks;
    system->x86 = options->x86;
    system->fault_size = options->fault_size;
    system->pvr = options->pvr;
    system->cpus = options->cpus;
    system->cpus.page_size = smaller(options->cpus.page_size, system->abi->largest_page);
    snprintf(system->release, sizeof system->release, "%s", options->release);
    system->random_state = options->seed;
    system->next_pid = FIRST_PID;
    system->foreground_group = FIRST_PID;
    FOR_EACH_LINUX_CPU (cpu, system)
        *cpu = (struct linux_cpu){.number = (uint32_t)(cpu - system->each_cpu), .next_timer_ns = NEVER};
    system->cpu = system->each_cpu;
    system->first_ended_ns = NEVER;
    system->need_resched = true;
    snprintf(system->platform, sizeof system->platform, "%s",
             system->abi->is_power && options->platform ? options->platform : system->abi->platform);
    host_signals_guard();
    if (boot(system, options) < 0) {
        linux_stop(system);
        return NULL;
    }
    return system;
}

void linux_stop(struct linux_system *system)
{
    if (!system)
        return;
    tasks_free_all(system);
    inodes_free(system);
    paths_stop(system);
    virtual_stop(system);
    terminal_restore(system);
    host_signals_release();
    for (size_t i = 0; i < system->warning_count; i++)
        free(system->warnings[i]);
    free(system->warnings);
    free(system);
}

void linux_extend(struct linux_system *system, const struct linux_extension *extension)
{
    system->extension = *extension;
}

struct linux_ending linux_ending(const struct linux_system *system)
{
    return system->ending;
}

void linux_protect_files(struct linux_system *system, bool protect)
{
    system->protects_files = protect;
}

bool linux_has_refused_a_change(const struct linux_system *system)
{
    return system->has_refused_a_change;
}
