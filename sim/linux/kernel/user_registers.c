#include "sim/linux/kernel/user_registers.h"

#include "sim/machine/machine.h"

#include <signal.h>

enum {
    SPR_USER_DSCR = 3,
    SPR_DSCR = 17,
    SPR_USER_SPRG3 = 259, // the CPU's number
    SPR_TIME_BASE = 268,
    SPR_TIME_BASE_UPPER = 269,
    SPR_PVR = 287,
};

enum {
    RAX = 0,
    RCX = 1,
    RDX = 2
};

#define TIME_BASE_HZ UINT64_C(512000000)

static uint64_t time_base(const struct machine *machine)
{
    return (uint64_t)((unsigned __int128)chip_cycle(machine->chip) * TIME_BASE_HZ /
                      machine->config->chip.core.frequency);
}

static bool read_spr(struct machine *machine, uint32_t number, uint64_t *value)
{
    switch (number) {
    case SPR_TIME_BASE:
        *value = time_base(machine);
        return true;
    case SPR_TIME_BASE_UPPER:
        *value = time_base(machine) >> 32;
        return true;
    case SPR_PVR:
        *value = machine->config->chip.cpu.pvr;
        return true;
    case SPR_USER_DSCR:
    case SPR_DSCR:
        *value = machine->tasks.running->dscr;
        return true;
    default:
        *value = 0;
        return number == SPR_USER_SPRG3;
    }
}

static bool write_spr(struct machine *machine, uint32_t number, uint64_t value)
{
    if (number != SPR_USER_DSCR && number != SPR_DSCR)
        return false;
    machine->tasks.running->dscr = value;
    return true;
}

static void read_time_stamp(const struct machine *machine, struct executor *executor)
{
    executor_set(executor, RAX, (uint32_t)chip_cycle(machine->chip));
    executor_set(executor, RDX, chip_cycle(machine->chip) >> 32);
}

bool user_register_access(struct machine *machine, struct executor *executor, const struct batch *batch)
{
    uint64_t value = 0;
    switch (batch->system.operation) {
    case SYSTEM_READ_SPR:
        if (!read_spr(machine, batch->system.number, &value))
            return false;
        executor_set(executor, batch->system.gpr, value);
        return true;
    case SYSTEM_WRITE_SPR:
        return write_spr(machine, batch->system.number, executor_get(executor, batch->system.gpr));
    case SYSTEM_READ_TSCP:
        executor_set(executor, RCX, 0);
        read_time_stamp(machine, executor);
        return true;
    case SYSTEM_READ_TSC:
        read_time_stamp(machine, executor);
        return true;
    default:
        return false;
    }
}

void user_register_refuse(struct machine *machine, struct executor *executor, uint64_t address)
{
    executor_set(executor, REGISTER_PC, address);
    kernel_fault(machine, SIGILL, ILL_PRVOPC, address);
}
