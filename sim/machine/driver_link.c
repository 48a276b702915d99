#include "sim/machine/driver_link.h"

#include "sim/base/error.h"
#include "sim/machine/machine.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPR_PVR = 287
};

// The one that the driver is running on.
static struct cpu *cpu_of(const struct driver_link *link)
{
    return &link->machine->cpus[driver_cpu(link->machine->driver)];
}

// A CPU that is between turns is interrupted for the access.
static struct chip *begin_access(const struct driver_link *link)
{
    struct cpu *cpu = cpu_of(link);
    if (cpu != link->machine->cpu) {
        cpu_clear(cpu);
        chip_set_privilege(cpu->chip, PRIVILEGE_KERNEL);
    }
    return cpu->chip;
}

static void end_access(const struct driver_link *link)
{
    const struct cpu *cpu = cpu_of(link);
    if (cpu != link->machine->cpu && link->machine->system)
        chip_set_privilege(cpu->chip, cpu->kernel.privilege);
}

// Adds a line to the trace.
__attribute__((format(printf, 2, 3))) static void driver_link_note(const struct driver_link *link,
                                                                   const char *format, ...)
{
    if (!link->trace)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(link->trace, "%12" PRIu64 "  ", chip_cycle(cpu_of(link)->chip));
    if (link->machine->cpu_count > 1)
        fprintf(link->trace, "cpu%" PRIu32 "  ", cpu_of(link)->number);
    vfprintf(link->trace, format, arguments);
    fputc('\n', link->trace);
    va_end(arguments);
}

static void note_interrupt(const struct driver_link *link, uint64_t nip)
{
    char *line = format_text("interrupt at 0x%" PRIx64, nip);
    const char *separator = ", with ";
    FOR_EACH_PMU (pmu, link->machine->config) {
        for (const struct pmu_register *entry = pmu->registers; entry->name; entry++) {
            uint64_t value = 0;
            if (!entry->traced || !chip_peek_register(link->machine->cpu->chip, entry->number, &value))
                continue;
            char *shorter = line;
            line = format_text("%s%s%s=0x%" PRIx64, shorter, separator, entry->name, value);
            free(shorter);
            separator = " ";
        }
    }
    driver_link_note(link, "%s", line);
    free(line);
}

static void driver_link_complain(struct driver_link *link, const char *complaint)
{
    driver_link_note(link, "driver: %s", complaint);
    if (link->complaints++)
        return;
    link->first_complaint = format_text("%s", complaint);
    if (!link->quiet)
        warning("driver: %s (--trace-driver FILE shows this and any more)", complaint);
}

static void note_access(struct driver_link *link, const char *verb, uint32_t number, uint64_t value,
                        bool exists)
{
    if (exists && !link->trace)
        return;
    struct machine *machine = link->machine;
    const char *name = pmu_register_name(number);
    char unnamed[sizeof "register 0xffffffff"];
    snprintf(unnamed, sizeof unnamed, "register 0x%" PRIx32, number);
    driver_link_note(link, "%-5s %-8s 0x%" PRIx64, verb, name ? name : unnamed, value);
    if (!exists && machine->state == MACHINE_RUNNING) {
        fail("the driver tried to %s %s, which %s does not have", verb, name ? name : unnamed,
             machine->config->name);
        machine->state = MACHINE_FAILED;
    }
}

static uint64_t read_register(void *context, uint32_t number)
{
    struct driver_link *link = context;
    uint64_t value = link->machine->config->chip.cpu.pvr;
    bool exists = number == SPR_PVR || chip_read_register(begin_access(link), number, &value);
    end_access(link);
    note_access(link, "read", number, value, exists);
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    struct driver_link *link = context;
    bool exists = chip_write_register(begin_access(link), number, value);
    end_access(link);
    note_access(link, "write", number, value, exists);
    if (exists)
        control_report_write(link->machine, "the driver", number, value);
}

static uint64_t read_bhrb(void *context, uint32_t index)
{
    const struct driver_link *link = context;
    uint64_t entry = chip_read_bhrb(begin_access(link), index);
    end_access(link);
    driver_link_note(link, "read  BHRB[%" PRIu32 "] 0x%" PRIx64, index, entry);
    return entry;
}

static void clear_bhrb(void *context)
{
    const struct driver_link *link = context;
    chip_clear_bhrb(begin_access(link));
    end_access(link);
    driver_link_note(link, "clrbhrb");
}

static bool is_in_kernel(const struct machine *machine, uint64_t address)
{
    return address >= machine->cpu->arch->kernel_text.start;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct machine *machine = ((const struct driver_link *)context)->machine;
    struct executor *executor = is_in_kernel(machine, address) ? machine->cpu->kernel.image.executor
                                                               : linux_current_executor(machine->system);
    return executor && memory_read(executor_memory(executor), address, bytes, size) == 0;
}

bool driver_link_read_word(void *context, uint64_t address, uint32_t *word)
{
    const struct driver_link *link = context;
    if (!read_memory(context, address, word, sizeof *word))
        return false;
    if (link->machine->isa == ISA_POWER_BIG && !is_in_kernel(link->machine, address))
        *word = be32toh(*word);
    return true;
}

static uint64_t clock_ns(void *context)
{
    const struct cpu *cpu = cpu_of(context);
    return perf_cycles_to_ns(&cpu->perf, chip_cycle(cpu->chip));
}

static void log_line(void *context, enum driver_log_level level, const char *line)
{
    struct driver_link *link = context;
    if (level < DRIVER_LOG_ERROR) {
        driver_link_note(link, "driver: %s", line);
    } else if (strncmp(line, "oops", strlen("oops")) == 0) {
        // The driver goes on without having programmed the counters, which would read as counts of 0.
        driver_link_note(link, "driver: %s", line);
        fail("the driver gave up on these events: \"%s\"; see docs/events.md", line);
        link->machine->state = MACHINE_FAILED;
    } else {
        driver_link_complain(link, line);
    }
}

static bool overflow(void *context, void *cookie, const struct driver_sample *sample)
{
    const struct driver_link *link = context;
    driver_link_note(link, "sample, ip 0x%" PRIx64, sample->ip);
    bool throttled = perf_overflow(&cpu_of(link)->perf, cookie, sample);
    const struct pmu_ops *pmu = pmu_of_event(&cpu_of(link)->perf, cookie);
    kernel_wrote_sample(cpu_of(link), !pmu || !pmu->counts);
    return throttled;
}

static void delay_ns(void *context, uint64_t nanoseconds)
{
    struct cpu *cpu = cpu_of(context);
    kernel_delay(cpu, perf_ns_to_cycles(&cpu->perf, nanoseconds));
}

static bool account_interrupt(void *context, void *cookie)
{
    const struct driver_link *link = context;
    driver_link_note(link, "no sample");
    return perf_account_drop(&cpu_of(link)->perf, cookie);
}

int32_t driver_link_boot(struct driver_link *link)
{
    const struct machine *machine = link->machine;
    const struct chip_config *chip = &machine->config->chip;
    struct driver_machine description = {
        .secondary_cpus = machine->cpu_count - 1,
        .pvr = (uint32_t)chip->cpu.pvr,
        .bare_metal = chip->machine.bare_metal,
        .family = (uint32_t)chip->cpu.family,
        .model = (uint32_t)chip->cpu.model,
        .stepping = (uint32_t)chip->cpu.stepping,
        .ibs_capabilities = (uint32_t)chip->cpu.ibs_caps,
        .starts_every_pmu = true,
        .kernel_text = machine->cpu->arch->kernel_text,
        .kernel_stack = machine->cpu->arch->kernel_stack,
        .signal_trampoline = LINUX_SIGNAL_TRAMPOLINE,
        .big_endian = machine->isa == ISA_POWER_BIG,
        .ip_source = machine->recipe->ip_source,
    };
    struct driver_host host = {link,       read_register,     write_register, read_bhrb,
                               clear_bhrb, read_memory,       clock_ns,       log_line,
                               overflow,   account_interrupt, delay_ns};
    return driver_boot(machine->driver, &description, &host) || machine->state == MACHINE_FAILED ? -1 : 0;
}

// ---- For the CPUs

static void run_handler(void *context, const struct driver_registers *interrupted,
                        const struct driver_registers *user)
{
    struct driver_link *link = context;
    const struct machine *machine = link->machine;
    driver_set_cpu(machine->driver, machine->cpu->number);
    if (link->trace)
        note_interrupt(link, interrupted->ip);
    if (driver_interrupt(machine->driver, interrupted, user) == ENOENT)
        driver_link_complain(link, "the driver did not claim an NMI");
    if (machine->listener.interrupt_handled)
        machine->listener.interrupt_handled(machine->listener.context);
}

static void program_wrote(void *context, uint32_t number, uint64_t value)
{
    control_report_write(((struct driver_link *)context)->machine, "the program", number, value);
}

static void trace_value(void *context, const char *what, uint64_t value)
{
    const struct driver_link *link = context;
    driver_set_cpu(link->machine->driver, link->machine->cpu->number);
    driver_link_note(link, "%s 0x%" PRIx64, what, value);
}

struct cpu_host driver_link_cpu_host(struct driver_link *link)
{
    return (struct cpu_host){
        .context = link, .pmu_interrupt = run_handler, .program_wrote = program_wrote, .trace = trace_value};
}

void driver_link_free(struct driver_link *link)
{
    free(link->first_complaint);
}
