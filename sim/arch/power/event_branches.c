#include "sim/arch/power/event_branches.h"

#include "models/pmu/power/generation.h"

enum {
    SPR_BESCR_SET = 800,
    SPR_BESCR_SET_UPPER = 801,
    SPR_BESCR_RESET = 802,
    SPR_BESCR_RESET_UPPER = 803,
    SPR_EBBHR = 804, // the handler
    SPR_EBBRR = 805, // where it returns to
};

#define INSTRUCTION_ADDRESS (~UINT64_C(3))

static bool has_event_branches(const struct cpu *cpu)
{
    return power_generation_of((enum pmu_generation)cpu->config->chip.cpu.pmu)->has_isa207;
}

// The running task's. It lives where the driver's workaround for POWER8E looks for it.
static uint64_t *bescr_of(struct cpu *cpu)
{
    return driver_task_bescr(cpu->perf.driver, cpu->perf.driver_task);
}

static bool has_in_program(struct cpu *cpu, uint64_t bescr_bits)
{
    return cpu->kernel.privilege == PRIVILEGE_USER && cpu->host->used_event_branches &&
           (*bescr_of(cpu) & bescr_bits) == bescr_bits;
}

// MMCR0[EBE]: alerts are the program's, and never interrupt the kernel.
static bool event_branches_take_alerts(const struct cpu *cpu)
{
    uint64_t mmcr0 = 0;
    return has_event_branches(cpu) && chip_peek_register(cpu->chip, SPR_MMCR0, &mmcr0) && mmcr0 & MMCR0_EBE;
}

static bool event_branch_armed(struct cpu *cpu)
{
    return has_in_program(cpu, BESCR_GE | BESCR_PME);
}

static bool event_branch_due(struct cpu *cpu)
{
    return has_in_program(cpu, BESCR_GE | BESCR_PMEO);
}

void event_branch_note_alert(struct cpu *cpu)
{
    if (has_in_program(cpu, BESCR_PME) && chip_interrupt_pending(cpu->chip) &&
        event_branches_take_alerts(cpu))
        *bescr_of(cpu) = (*bescr_of(cpu) & ~BESCR_PME) | BESCR_PMEO;
}

static void jump(struct cpu *cpu, struct executor *executor, enum transfer_kind kind, uint64_t from,
                 uint64_t to)
{
    chip_transfer(cpu->chip, &(struct transfer){kind, from, to, PRIVILEGE_USER, PRIVILEGE_USER});
    executor_set(executor, REGISTER_PC, to);
}

static void event_branch_take(struct cpu *cpu, struct executor *executor)
{
    event_branch_note_alert(cpu);
    if (!event_branch_due(cpu))
        return;
    struct cpu_task *task = cpu->task;
    *bescr_of(cpu) &= ~BESCR_GE;
    task->ebbrr = executor_get(executor, REGISTER_PC);
    cpu->host->trace(cpu->host->context, "event-based branch, EBBRR", task->ebbrr);
    jump(cpu, executor, TRANSFER_INTERRUPT, task->ebbrr, task->ebbhr);
}

const struct user_interrupt_ops event_branch_ops = {event_branches_take_alerts, event_branch_armed,
                                                    event_branch_due, event_branch_take};

bool event_branch_return(struct cpu *cpu, struct executor *executor, bool enable)
{
    if (!has_event_branches(cpu))
        return false;
    cpu->host->used_event_branches = true;
    *bescr_of(cpu) = (*bescr_of(cpu) & ~BESCR_GE) | (enable ? BESCR_GE : 0);
    jump(cpu, executor, TRANSFER_RETURN, executor_get(executor, REGISTER_PC) - sizeof(uint32_t),
         cpu->task->ebbrr);
    return true;
}

static bool begin_access(struct cpu *cpu, uint32_t number)
{
    if (number < SPR_BESCR_SET || number > SPR_BESCR || !has_event_branches(cpu))
        return false;
    cpu->host->used_event_branches = true;
    event_branch_note_alert(cpu);
    return true;
}

static uint32_t shift_of(uint32_t number)
{
    return number == SPR_BESCR_SET_UPPER || number == SPR_BESCR_RESET_UPPER ? 32 : 0;
}

bool event_branch_read(struct cpu *cpu, uint32_t number, uint64_t *value)
{
    if (!begin_access(cpu, number))
        return false;
    if (number == SPR_EBBHR)
        *value = cpu->task->ebbhr;
    else if (number == SPR_EBBRR)
        *value = cpu->task->ebbrr;
    else
        *value = *bescr_of(cpu) >> shift_of(number);
    return true;
}

bool event_branch_write(struct cpu *cpu, uint32_t number, uint64_t value)
{
    if (!begin_access(cpu, number))
        return false;
    if (number == SPR_EBBHR)
        cpu->task->ebbhr = value & INSTRUCTION_ADDRESS;
    else if (number == SPR_EBBRR)
        cpu->task->ebbrr = value & INSTRUCTION_ADDRESS;
    else if (number == SPR_BESCR)
        *bescr_of(cpu) = value;
    else if (number == SPR_BESCR_SET || number == SPR_BESCR_SET_UPPER)
        *bescr_of(cpu) |= value << shift_of(number);
    else
        *bescr_of(cpu) &= ~(value << shift_of(number));
    cpu->host->program_wrote(cpu->host->context, SPR_BESCR, *bescr_of(cpu));
    return true;
}
