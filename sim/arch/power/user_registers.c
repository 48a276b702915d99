// A program's own reads and writes of special registers.
#include "models/pmu/power/generation.h"
#include "sim/arch/power/event_branches.h"
#include "sim/arch/power/power.h"

enum {
    SPR_USER_DSCR = 3,
    SPR_USER_AMR = 13,
    SPR_DSCR = 17,
    SPR_USER_CTRL = 136,
    SPR_USER_SPRG3 = 259, // the CPU's number
    SPR_TIME_BASE = 268,
    SPR_TIME_BASE_UPPER = 269,
    SPR_PVR = 287,
    CTRL_RUN_LATCH = 1,
};

static uint64_t time_base(const struct cpu *cpu)
{
    return (uint64_t)((unsigned __int128)chip_cycle(cpu->chip) * LINUX_TIME_BASE_HZ /
                      cpu->config->chip.core.frequency);
}

// ---- The PMU, whose registers a program names by a number 16 lower than the kernel's

enum {
    USER_SPR_OFFSET = 16,
    SPR_PMC5 = SPR_PMC1 + 4,
    SPR_PMC6 = SPR_PMC1 + 5,
};

// The values of MMCR0[PMCC].
enum {
    PMCC_READ_ONLY,
    PMCC_NO_ACCESS,
    PMCC_SIX_COUNTERS,
    PMCC_FOUR_COUNTERS,
};

#define MMCR0_USER_BITS (MMCR0_FC | MMCR0_PMXE | MMCR0_PMAO)
#define MMCR2_USER_BITS UINT64_C(0x4020100804020000) // each counter's freeze in problem state

static const struct power_generation *generation_of(const struct cpu *cpu)
{
    return power_generation_of((enum pmu_generation)cpu->config->chip.cpu.pmu);
}

static uint64_t peek(const struct cpu *cpu, uint32_t number)
{
    uint64_t value = 0;
    chip_peek_register(cpu->chip, number, &value);
    return value;
}

// The ISA's group A, which a program can be allowed to write. The other registers are group B.
static bool is_in_group_a(uint32_t number)
{
    return number >= SPR_MMCR2 && number <= SPR_MMCR0;
}

static bool may_access(const struct cpu *cpu, uint32_t number, bool writes)
{
    uint64_t unused = 0;
    bool is_pmu = (number >= SPR_SIER && number <= SPR_MMCR1) || (number >= SPR_SIER2 && number <= SPR_MMCR3);
    if (!is_pmu || !chip_peek_register(cpu->chip, number, &unused))
        return false;
    if (!generation_of(cpu)->has_isa207)
        return !writes;
    uint64_t mmcr0 = peek(cpu, SPR_MMCR0);
    uint64_t level = field_get(mmcr0, MMCR0_PMCC);
    if (level == PMCC_READ_ONLY)
        return !writes &&
               (is_in_group_a(number) || !generation_of(cpu)->has_isa31 || !(mmcr0 & MMCR0_PMCCEXT));
    if (level == PMCC_NO_ACCESS ||
        (level == PMCC_FOUR_COUNTERS && (number == SPR_PMC5 || number == SPR_PMC6)))
        return false;
    return is_in_group_a(number) || (!writes && number != SPR_MMCR1 && number != SPR_MMCR3);
}

static uint64_t user_bits(const struct cpu *cpu, uint32_t number)
{
    if (number == SPR_MMCR0 && generation_of(cpu)->has_isa207)
        return MMCR0_USER_BITS;
    return number == SPR_MMCR2 ? MMCR2_USER_BITS : UINT64_MAX;
}

static bool read_pmu(struct cpu *cpu, uint32_t number, uint64_t *value)
{
    if (!may_access(cpu, number, false))
        return false;
    chip_read_register(cpu->chip, number, value);
    *value &= user_bits(cpu, number);
    return true;
}

static bool write_pmu(struct cpu *cpu, uint32_t number, uint64_t value)
{
    if (!may_access(cpu, number, true))
        return false;
    uint64_t bits = user_bits(cpu, number);
    event_branch_note_alert(cpu);
    cpu->host->program_wrote(cpu->host->context, number, value & bits);
    return chip_write_register(cpu->chip, number, (peek(cpu, number) & ~bits) | (value & bits));
}

static bool use_bhrb(struct cpu *cpu, struct executor *executor, const struct batch *batch)
{
    if (!generation_of(cpu)->has_isa207 || !(peek(cpu, SPR_MMCR0) & MMCR0_BHRBA))
        return false;
    if (batch->system.operation == SYSTEM_CLEAR_BHRB)
        chip_clear_bhrb(cpu->chip);
    else
        executor_set(executor, batch->system.gpr, chip_read_bhrb(cpu->chip, batch->system.number));
    return true;
}

// ---- All registers

static bool read_spr(struct cpu *cpu, uint32_t number, uint64_t *value)
{
    switch (number) {
    case SPR_TIME_BASE:
        *value = time_base(cpu);
        return true;
    case SPR_TIME_BASE_UPPER:
        *value = time_base(cpu) >> 32;
        return true;
    case SPR_PVR:
        *value = cpu->config->chip.cpu.pvr;
        return true;
    case SPR_USER_DSCR:
    case SPR_DSCR:
        *value = cpu->task->dscr;
        return true;
    case SPR_USER_CTRL:
        *value = CTRL_RUN_LATCH;
        return true;
    case SPR_USER_AMR:
        *value = 0;
        return true;
    case SPR_USER_SPRG3:
        *value = cpu->number;
        return true;
    default:
        return event_branch_read(cpu, number, value) || read_pmu(cpu, number + USER_SPR_OFFSET, value);
    }
}

static bool write_spr(struct cpu *cpu, uint32_t number, uint64_t value)
{
    // With no protection key allocated, UAMOR lets a program change no bit.
    if (number == SPR_USER_AMR)
        return true;
    if (number != SPR_USER_DSCR && number != SPR_DSCR)
        return event_branch_write(cpu, number, value) || write_pmu(cpu, number + USER_SPR_OFFSET, value);
    cpu->task->dscr = value;
    return true;
}

bool power_perform_in_program(struct cpu *cpu, struct executor *executor, const struct batch *batch)
{
    uint64_t value = 0;
    switch (batch->system.operation) {
    case SYSTEM_READ_SPR:
        if (!read_spr(cpu, batch->system.number, &value))
            return false;
        executor_set(executor, batch->system.gpr, value);
        return true;
    case SYSTEM_WRITE_SPR:
        return write_spr(cpu, batch->system.number, executor_get(executor, batch->system.gpr));
    case SYSTEM_READ_BHRB:
    case SYSTEM_CLEAR_BHRB:
        return use_bhrb(cpu, executor, batch);
    case SYSTEM_EVENT_RETURN:
        return event_branch_return(cpu, executor, batch->system.number);
    case SYSTEM_READ_RANDOM:
        executor_set(executor, batch->system.gpr,
                     linux_random(cpu->host->system) >> (64 - 8 * batch->system.number));
        return true;
    default:
        return false;
    }
}
