// A driver in front of plain registers and memory, which hold whatever was last put in them.
#pragma once

#include "sim/base/error.h"
#include "sim/driver/driver.h"
#include "sim/pmu/pmu.h"

#include <linux/perf_event.h>

// The numbers are written out here, so that the tests do not take them from the code that they test.
enum {
    SIER = 784,
    MMCR2 = 785,
    MMCRA = 786,
    PMC1 = 787,
    PMC5 = 791,
    PMC6 = 792,
    MMCR0 = 795,
    SIAR = 796,
    SDAR = 797,
    MMCR1 = 798,
    // The low bits of MSRs C001_10xx.
    FETCH_CTL = 0x30,
    FETCH_LINEAR = 0x31,
    OP_CTL = 0x33,
    OP_RIP = 0x34,
    OP_DATA = 0x35,
    OP_DATA2 = 0x36,
    OP_DATA3 = 0x37,
    OP_LINEAR = 0x38,
    OP_PHYSICAL = 0x39,
    IBS_CTL = 0x3a,
};

enum {
    PVR_970 = 0x00390202,
    PVR_POWER5P = 0x003b0201,
    PVR_POWER6 = 0x003e0301,
    PVR_POWER7 = 0x003f0201,
    PVR_POWER7P = 0x004a0201,
    PVR_POWER8E = 0x004b0201,
    PVR_POWER8 = 0x004d0200,
    PVR_POWER9 = 0x004e1203,
    PVR_POWER10 = 0x00800200,
};

enum {
    BENCH_REGISTERS = 1024,
    BENCH_MEMORY = 0x4000,
    BENCH_LIST = 160,
    USER_BASE = 0x10000000,
    KERNEL_STACK_OFFSET = 0x2000, // text lies below it
};

#define KERNEL_BASE UINT64_C(0xc000000000000000)
#define OVERFLOWED UINT64_C(0x80000000)

struct bench {
    struct driver *driver;
    struct driver_task *task;
    uint64_t registers[BENCH_REGISTERS];
    uint64_t bhrb[32];
    uint8_t user_memory[BENCH_MEMORY];
    uint8_t kernel_memory[BENCH_MEMORY];
    bool throttle;
    void (*on_sample)(struct bench *bench);

    // What the driver did. The sample's lists point to the copies beside it.
    char accesses[4096]; // as "MMCR0=80 PMC5 ", until it is full
    char log[4096];      // each line starts with its level's number
    int32_t bhrb_clears, samples, dropped;
    void *cookie;
    struct driver_sample sample;
    uint64_t chain[BENCH_LIST], values[BENCH_LIST];
    struct driver_branch branches[BENCH_LIST];
    uint8_t raw[BENCH_LIST];
};

// Loads a driver (POWER if the machine has a PVR), boots it, and makes a task current. `kernel` may be NULL.
struct bench *bench_boot_tree(struct driver_machine machine, const char *kernel, const char *shim_include);
#define bench_boot(...) bench_boot_tree((struct driver_machine){__VA_ARGS__}, NULL, NULL)
void bench_free(struct bench *bench);

// Creates an event of the task's, whose cookie is the bench, and returns the errno.
int32_t bench_try(struct bench *bench, struct perf_event_attr attr, struct driver_event *leader);
struct driver_event *bench_create(struct bench *bench, struct perf_event_attr attr,
                                  struct driver_event *leader);
// Creates an event and starts it.
struct driver_event *bench_start(struct bench *bench, struct perf_event_attr attr);
#define ATTR(...) ((struct perf_event_attr){.size = sizeof(struct perf_event_attr), __VA_ARGS__})

// Overflows the POWER event's counter and runs the handler.
int32_t bench_overflow(struct bench *bench, struct driver_event *event, struct driver_registers interrupted,
                       const struct driver_registers *user);
#define AT(...) ((struct driver_registers){__VA_ARGS__})

void bench_store(struct bench *bench, uint64_t address, uint64_t value, size_t size);
const char *bench_attribute(struct bench *bench, const char *pmu, const char *group, const char *name);
void bench_assert_chain(const struct bench *bench, const uint64_t *expected, size_t length);
#define assert_chain(bench, ...)                                                                             \
    bench_assert_chain(bench, (const uint64_t[]){__VA_ARGS__},                                               \
                       sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
