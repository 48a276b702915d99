// Everything that a module calls in pmusim.
#include "sim/driver/state.h"

#include "sim/base/error.h"

#include <stdlib.h>

enum {
    MAX_BLOCK_SIZE = 4 << 20 // as much as kmalloc gives
};

static uint64_t read_register(void *context, uint32_t number)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    uint64_t value = host->read_register(host->context, number);
    guard_resume(call);
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    host->write_register(host->context, number, value);
    guard_resume(call);
}

static uint64_t read_bhrb(void *context, uint32_t index)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    uint64_t entry = host->read_bhrb(host->context, index);
    guard_resume(call);
    return entry;
}

static void clear_bhrb(void *context)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    host->clear_bhrb(host->context);
    guard_resume(call);
}

// A bad pointer must fault while the guard is on, and not later in the host.
static void touch(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        (void)((const volatile char *)bytes)[i];
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct driver_host *host = context;
    touch(bytes, size != 0);
    struct guarded_call *call = guard_pause();
    bool readable = host->read_memory(host->context, address, bytes, size);
    guard_resume(call);
    return readable;
}

static uint64_t clock_ns(void *context)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    uint64_t now = host->clock_ns(host->context);
    guard_resume(call);
    return now;
}

static void delay_ns(void *context, uint64_t nanoseconds)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    host->delay_ns(host->context, nanoseconds);
    guard_resume(call);
}

static void log_line(void *context, enum driver_log_level level, const char *line)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    host->log(host->context, level, line);
    guard_resume(call);
}

static bool overflow(void *context, void *cookie, const struct driver_sample *sample)
{
    const struct driver_host *host = context;
    touch(sample->raw, sample->raw_size);
    struct guarded_call *call = guard_pause();
    bool throttle = host->overflow(host->context, cookie, sample);
    guard_resume(call);
    return throttle;
}

static bool account_interrupt(void *context, void *cookie)
{
    const struct driver_host *host = context;
    struct guarded_call *call = guard_pause();
    bool throttle = host->account_interrupt(host->context, cookie);
    guard_resume(call);
    return throttle;
}

struct driver_host guarded_host(struct driver *driver)
{
    return (struct driver_host){
        .context = &driver->host,
        .read_register = read_register,
        .write_register = write_register,
        .read_bhrb = read_bhrb,
        .clear_bhrb = clear_bhrb,
        .read_memory = read_memory,
        .clock_ns = clock_ns,
        .log = log_line,
        .overflow = overflow,
        .account_interrupt = account_interrupt,
        .delay_ns = delay_ns,
    };
}

static void *allocate_block(void *context, size_t size)
{
    struct driver *driver = context;
    if (size > MAX_BLOCK_SIZE)
        return NULL;
    struct module_block *block = allocate(1, sizeof *block + size);
    LIST_INSERT_HEAD(&driver->blocks, block, link);
    return block->bytes;
}

static void release_block(void *context, void *memory)
{
    struct driver *driver = context;
    struct module_block *block = LIST_FIRST(&driver->blocks);
    while (block && block->bytes != memory)
        block = LIST_NEXT(block, link);
    if (!block)
        guard_abandon("freed memory that it does not hold");
    LIST_REMOVE(block, link);
    free(block);
}

struct module_services module_services(struct driver *driver)
{
    return (struct module_services){
        .context = driver,
        .steps_left = &driver->guard.steps_left,
        .abandon = guard_abandon,
        .allocate = allocate_block,
        .release = release_block,
    };
}
