#include "sim/machine/driver_link.h"

#include "models/power/registers.h"
#include "sim/error.h"
#include "sim/linux/kernel/layout.h"
#include "sim/machine/machine.h"

#include <endian.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPR_PVR = 287
};

void driver_link_note(const struct driver_link *link, const char *format, ...)
{
    if (!link->trace)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(link->trace, "%12" PRIu64 "  ", chip_cycle(link->machine->chip));
    vfprintf(link->trace, format, arguments);
    fputc('\n', link->trace);
    va_end(arguments);
}

static uint64_t peek(const struct driver_link *link, uint32_t number)
{
    uint64_t value = 0;
    chip_peek_register(link->machine->chip, number, &value);
    return value;
}

void driver_link_note_interrupt(const struct driver_link *link, uint64_t nip)
{
    if (link->trace && link->machine->isa == ISA_X86_64)
        driver_link_note(link, "interrupt at 0x%" PRIx64, nip);
    else if (link->trace)
        driver_link_note(
            link, "interrupt at 0x%" PRIx64 ", with MMCR0=0x%" PRIx64 " MMCR1=0x%" PRIx64 " MMCRA=0x%" PRIx64,
            nip, peek(link, SPR_MMCR0), peek(link, SPR_MMCR1), peek(link, SPR_MMCRA));
}

void driver_link_complain(struct driver_link *link, const char *complaint)
{
    driver_link_note(link, "driver: %s", complaint);
    if (link->complaints++)
        return;
    link->first_complaint = format_text("%s", complaint);
    if (!link->quiet)
        warning("driver: %s (--trace-driver FILE shows this and any more)", complaint);
}

const char *driver_link_register_name(const struct driver_link *link, uint32_t number)
{
    return driver_register_name(link->machine->isa == ISA_X86_64 ? DRIVER_IBS : DRIVER_POWER, number);
}

static void note_access(struct driver_link *link, const char *verb, uint32_t number, uint64_t value,
                        bool exists)
{
    if (exists && !link->trace)
        return;
    struct machine *machine = link->machine;
    const char *name = driver_link_register_name(link, number);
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
    bool exists = number == SPR_PVR || chip_read_register(link->machine->chip, number, &value);
    note_access(link, "read", number, value, exists);
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    struct driver_link *link = context;
    bool exists = chip_write_register(link->machine->chip, number, value);
    note_access(link, "write", number, value, exists);
    if (exists)
        control_report_write(link->machine, "the driver", number, value);
}

static uint64_t read_bhrb(void *context, uint32_t index)
{
    const struct driver_link *link = context;
    uint64_t entry = chip_read_bhrb(link->machine->chip, index);
    driver_link_note(link, "read  BHRB[%" PRIu32 "] 0x%" PRIx64, index, entry);
    return entry;
}

static void clear_bhrb(void *context)
{
    const struct driver_link *link = context;
    chip_clear_bhrb(link->machine->chip);
    driver_link_note(link, "clrbhrb");
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct machine *machine = ((const struct driver_link *)context)->machine;
    struct executor *executor =
        address >= KERNEL_TEXT ? machine->kernel.image.executor : linux_current_executor(machine->system);
    return executor && memory_read(executor_memory(executor), address, bytes, size) == 0;
}

bool driver_link_read_word(void *context, uint64_t address, uint32_t *word)
{
    const struct driver_link *link = context;
    if (!read_memory(context, address, word, sizeof *word))
        return false;
    if (link->machine->isa == ISA_POWER_BIG && address < KERNEL_TEXT)
        *word = be32toh(*word);
    return true;
}

static uint64_t clock_ns(void *context)
{
    return machine_now_ns(((const struct driver_link *)context)->machine);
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
    return perf_overflow(&link->machine->perf, cookie, sample);
}

static bool account_interrupt(void *context, void *cookie)
{
    const struct driver_link *link = context;
    driver_link_note(link, "no sample");
    return perf_account_drop(&link->machine->perf, cookie);
}

int32_t driver_link_boot(struct driver_link *link)
{
    const struct machine *machine = link->machine;
    const struct chip_config *chip = &machine->config->chip;
    struct driver_machine description = {
        .pvr = (uint32_t)chip->cpu.pvr,
        .family = (uint32_t)chip->cpu.family,
        .model = (uint32_t)chip->cpu.model,
        .stepping = (uint32_t)chip->cpu.stepping,
        .ibs_capabilities = (uint32_t)chip->cpu.ibs_caps,
        .kernel_text = {KERNEL_TEXT, KERNEL_TEXT + KERNEL_TEXT_SIZE},
        .kernel_stack = {KERNEL_STACK, KERNEL_STACK + KERNEL_STACK_SIZE},
        .signal_trampoline = LINUX_SIGNAL_TRAMPOLINE,
        .big_endian = machine->isa == ISA_POWER_BIG,
        .ip_source = machine->recipe->ip_source,
    };
    struct driver_host host = {link,        read_register, write_register, read_bhrb, clear_bhrb,
                               read_memory, clock_ns,      log_line,       overflow,  account_interrupt};
    return driver_boot(machine->driver, &description, &host) || machine->state == MACHINE_FAILED ? -1 : 0;
}

void driver_link_free(struct driver_link *link)
{
    free(link->first_complaint);
}
