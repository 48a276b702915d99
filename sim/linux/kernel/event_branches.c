#include "sim/linux/kernel/event_branches.h"

#include "models/power/generation.h"
#include "sim/machine/machine.h"

#include <inttypes.h>

enum {
    SPR_BESCR_SET = 800,
    SPR_BESCR_SET_UPPER = 801,
    SPR_BESCR_RESET = 802,
    SPR_BESCR_RESET_UPPER = 803,
    SPR_EBBHR = 804, // the handler
    SPR_EBBRR = 805, // where it returns to
};

#define INSTRUCTION_ADDRESS (~UINT64_C(3))

static bool has_event_branches(const struct machine *machine)
{
    return machine->isa != ISA_X86_64 &&
           power_generation_of((enum pmu_generation)machine->config->chip.cpu.pmu)->has_isa207;
}

// The running task's. It lives where the driver's workaround for POWER8E looks for it.
static uint64_t *bescr_of(struct machine *machine)
{
    return driver_task_bescr(machine->driver, machine->perf.driver_task);
}

static bool has_in_program(struct machine *machine, uint64_t bescr_bits)
{
    return machine->kernel.privilege == PRIVILEGE_USER && machine->kernel.used_event_branches &&
           (*bescr_of(machine) & bescr_bits) == bescr_bits;
}

bool event_branches_take_alerts(const struct machine *machine)
{
    uint64_t mmcr0 = 0;
    return has_event_branches(machine) && chip_peek_register(machine->chip, SPR_MMCR0, &mmcr0) &&
           mmcr0 & MMCR0_EBE;
}

bool event_branch_armed(struct machine *machine)
{
    return has_in_program(machine, BESCR_GE | BESCR_PME);
}

bool event_branch_due(struct machine *machine)
{
    return has_in_program(machine, BESCR_GE | BESCR_PMEO);
}

void event_branch_note_alert(struct machine *machine)
{
    if (has_in_program(machine, BESCR_PME) && chip_interrupt_pending(machine->chip) &&
        event_branches_take_alerts(machine))
        *bescr_of(machine) = (*bescr_of(machine) & ~BESCR_PME) | BESCR_PMEO;
}

static void jump(struct machine *machine, struct executor *executor, enum transfer_kind kind, uint64_t from,
                 uint64_t to)
{
    chip_transfer(machine->chip, &(struct transfer){kind, from, to, PRIVILEGE_USER, PRIVILEGE_USER});
    executor_set(executor, REGISTER_PC, to);
}

void event_branch_take(struct machine *machine, struct executor *executor)
{
    event_branch_note_alert(machine);
    if (!event_branch_due(machine))
        return;
    struct machine_task *task = machine->tasks.running;
    *bescr_of(machine) &= ~BESCR_GE;
    task->ebbrr = executor_get(executor, REGISTER_PC);
    driver_link_note(&machine->link, "event-based branch, EBBRR 0x%" PRIx64, task->ebbrr);
    jump(machine, executor, TRANSFER_INTERRUPT, task->ebbrr, task->ebbhr);
}

bool event_branch_return(struct machine *machine, struct executor *executor, bool enable)
{
    if (!has_event_branches(machine))
        return false;
    machine->kernel.used_event_branches = true;
    *bescr_of(machine) = (*bescr_of(machine) & ~BESCR_GE) | (enable ? BESCR_GE : 0);
    jump(machine, executor, TRANSFER_RETURN, executor_get(executor, REGISTER_PC) - sizeof(uint32_t),
         machine->tasks.running->ebbrr);
    return true;
}

static bool begin_access(struct machine *machine, uint32_t number)
{
    if (number < SPR_BESCR_SET || number > SPR_BESCR || !has_event_branches(machine))
        return false;
    machine->kernel.used_event_branches = true;
    event_branch_note_alert(machine);
    return true;
}

static uint32_t shift_of(uint32_t number)
{
    return number == SPR_BESCR_SET_UPPER || number == SPR_BESCR_RESET_UPPER ? 32 : 0;
}

bool event_branch_read(struct machine *machine, uint32_t number, uint64_t *value)
{
    if (!begin_access(machine, number))
        return false;
    if (number == SPR_EBBHR)
        *value = machine->tasks.running->ebbhr;
    else if (number == SPR_EBBRR)
        *value = machine->tasks.running->ebbrr;
    else
        *value = *bescr_of(machine) >> shift_of(number);
    return true;
}

bool event_branch_write(struct machine *machine, uint32_t number, uint64_t value)
{
    if (!begin_access(machine, number))
        return false;
    if (number == SPR_EBBHR)
        machine->tasks.running->ebbhr = value & INSTRUCTION_ADDRESS;
    else if (number == SPR_EBBRR)
        machine->tasks.running->ebbrr = value & INSTRUCTION_ADDRESS;
    else if (number == SPR_BESCR)
        *bescr_of(machine) = value;
    else if (number == SPR_BESCR_SET || number == SPR_BESCR_SET_UPPER)
        *bescr_of(machine) |= value << shift_of(number);
    else
        *bescr_of(machine) &= ~(value << shift_of(number));
    control_report_write(machine, "the program", SPR_BESCR, *bescr_of(machine));
    return true;
}
