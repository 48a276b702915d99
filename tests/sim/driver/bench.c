#include "tests/sim/driver/bench.h"

#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#define APPEND(buffer, ...) snprintf(buffer + strlen(buffer), sizeof buffer - strlen(buffer), __VA_ARGS__)

static const char *name_of(uint32_t number)
{
    const char *name = pmu_register_name(number);
    if (!name)
        ck_abort_msg("the driver touched register %#x, which has no name", number);
    return name;
}

static uint64_t read_register(void *context, uint32_t number)
{
    struct bench *bench = context;
    APPEND(bench->accesses, "%s ", name_of(number));
    return bench->registers[number % BENCH_REGISTERS];
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    struct bench *bench = context;
    APPEND(bench->accesses, "%s=%lx ", name_of(number), value);
    bench->registers[number % BENCH_REGISTERS] = value;
}

static uint64_t read_bhrb(void *context, uint32_t index)
{
    return ((struct bench *)context)->bhrb[index];
}

static void clear_bhrb(void *context)
{
    ((struct bench *)context)->bhrb_clears++;
}

static uint8_t *locate(struct bench *bench, uint64_t address, size_t size)
{
    if (address - USER_BASE <= BENCH_MEMORY - size)
        return bench->user_memory + (address - USER_BASE);
    return address - KERNEL_BASE <= BENCH_MEMORY - size ? bench->kernel_memory + (address - KERNEL_BASE)
                                                        : NULL;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const uint8_t *memory = locate(context, address, size);
    return memory && memcpy(bytes, memory, size);
}

static uint64_t clock_ns(void *context)
{
    (void)context;
    return 0;
}

static void log_line(void *context, enum driver_log_level level, const char *line)
{
    struct bench *bench = context;
    APPEND(bench->log, "%d %s\n", level, line);
}

static const void *keep_copy(void *copy, const void *list, size_t size)
{
    return size ? memcpy(copy, list, size) : copy;
}

static bool overflow(void *context, void *cookie, const struct driver_sample *sample)
{
    struct bench *bench = context;
    const struct driver_register_dump *dump = &sample->interrupt_registers;
    bench->samples++;
    bench->cookie = cookie;
    bench->sample = *sample;
    bench->sample.chain = keep_copy(bench->chain, sample->chain, sample->chain_length * sizeof(uint64_t));
    bench->sample.branches =
        keep_copy(bench->branches, sample->branches, sample->branch_count * sizeof *sample->branches);
    bench->sample.raw = keep_copy(bench->raw, sample->raw, sample->raw_size);
    bench->sample.interrupt_registers.values =
        keep_copy(bench->values, dump->values, dump->count * sizeof(uint64_t));
    if (bench->on_sample)
        bench->on_sample(bench);
    return bench->throttle;
}

static bool account_interrupt(void *context, void *cookie)
{
    struct bench *bench = context;
    bench->dropped++;
    bench->cookie = cookie;
    return bench->throttle;
}

struct bench *bench_boot_tree(struct driver_machine machine, const char *kernel, const char *shim_include)
{
    struct bench *bench = allocate(1, sizeof *bench);
    bench->driver = driver_load(driver_kind_for(machine.pvr ? ARCH_POWER : ARCH_X86), kernel, shim_include);
    ck_assert_msg(bench->driver, "%.2000s", failure());
    bench->registers[MMCR0] = 0x80000000; // frozen
    bench->registers[IBS_CTL] = 0x100;    // the interrupt's slot is valid
    machine.kernel_text = (struct driver_range){KERNEL_BASE, KERNEL_BASE + KERNEL_STACK_OFFSET};
    machine.kernel_stack = (struct driver_range){machine.kernel_text.end, KERNEL_BASE + BENCH_MEMORY};
    struct driver_host host = {bench,       read_register, write_register, read_bhrb, clear_bhrb,
                               read_memory, clock_ns,      log_line,       overflow,  account_interrupt,
                               NULL};
    ck_assert_msg(driver_boot(bench->driver, &machine, &host) == 0, "%s", failure());
    bench->task = driver_task_create(bench->driver);
    driver_set_current_task(bench->driver, bench->task);
    return bench;
}

void bench_free(struct bench *bench)
{
    driver_unload(bench->driver);
    free(bench);
}

int32_t bench_try(struct bench *bench, struct perf_event_attr attr, struct driver_event *leader)
{
    struct driver_event *event = NULL;
    return driver_event_create(bench->driver, &attr, sizeof attr, leader, bench->task, bench, &event);
}

struct driver_event *bench_create(struct bench *bench, struct perf_event_attr attr,
                                  struct driver_event *leader)
{
    struct driver_event *event = NULL;
    ck_assert_int_eq(
        driver_event_create(bench->driver, &attr, sizeof attr, leader, bench->task, bench, &event), 0);
    return event;
}

struct driver_event *bench_start(struct bench *bench, struct perf_event_attr attr)
{
    struct driver_event *event = bench_create(bench, attr, NULL);
    driver_event_set(bench->driver, event, DRIVER_FIELD_STATE, DRIVER_STATE_ACTIVE);
    ck_assert_int_eq(driver_event_call(bench->driver, event, DRIVER_EVENT_ADD, DRIVER_FLAG_START), 0);
    return event;
}

int32_t bench_overflow(struct bench *bench, struct driver_event *event, struct driver_registers interrupted,
                       const struct driver_registers *user)
{
    bench->registers[PMC1 - 1 + driver_event_get(bench->driver, event, DRIVER_FIELD_COUNTER)] = OVERFLOWED;
    return driver_interrupt(bench->driver, &interrupted, user);
}

void bench_store(struct bench *bench, uint64_t address, uint64_t value, size_t size)
{
    uint8_t *memory = locate(bench, address, size);
    ck_assert(memory && memcpy(memory, &value, size));
}

const char *bench_attribute(struct bench *bench, const char *pmu, const char *group, const char *name)
{
    size_t count = 0;
    const struct driver_attribute *list = driver_attributes(bench->driver, &count);
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(list[i].pmu, pmu) && !strcmp(list[i].group, group) && !strcmp(list[i].name, name))
            return list[i].text;
    }
    return "(none)";
}

void bench_assert_chain(const struct bench *bench, const uint64_t *expected, size_t length)
{
    for (size_t i = 0; i < length && i < bench->sample.chain_length; i++)
        ck_assert_msg(bench->chain[i] == expected[i], "entry %zu is %#lx, not %#lx", i, bench->chain[i],
                      expected[i]);
    ck_assert_uint_eq(bench->sample.chain_length, length);
}
