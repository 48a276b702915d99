// 64-bit POWER under Unicorn: start-up, registers, and the instructions that Unicorn is not left to run.
#include "isa/power/cpu.h"
#include "isa/power/decoder.h"

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    ALL_FPSCR_FIELDS = 0xffff,
    XER_BYTE_COUNT_MASK = 0x7f,
};

struct power_instruction {
    struct instruction common;
    const struct correction *correction;
};

static void decode(struct executor *executor, const uint8_t *bytes, size_t size,
                   struct instruction *instruction)
{
    uint32_t word = 0;
    if (size >= sizeof(word))
        memcpy(&word, bytes, sizeof(word));
    power_decode(executor->isa == ISA_POWER_BIG ? be32toh(word) : le32toh(word), instruction);
    if (size < sizeof(word))
        instruction->action = ACTION_UNFETCHABLE;
    if (instruction->action == CORRECT)
        ((struct power_instruction *)instruction)->correction =
            power_find_correction(power_opcode(instruction->record.word)->name);
}

static bool branch_is_taken(const CPUPPCState *cpu, uint32_t word)
{
    uint32_t options = field_rt(word);
    bool cr_bit = cpu->crf[field_ra(word) / 4] & (CR_LT >> field_ra(word) % 4);
    bool cr_agrees = (options & BO_IGNORE_CR) || cr_bit == !!(options & BO_IF_TRUE);
    bool ctr_agrees = (options & BO_KEEP_CTR) || (cpu->ctr == 1) == !!(options & BO_IF_CTR_ZERO);
    return cr_agrees && ctr_agrees;
}

static void stop_for(struct executor *executor, const struct record *record)
{
    enum {
        PRIMARY_SC = 17,
        RFID = 18,
        HRFID = 274,
        RFEBB = 146,
        MFMSR = 83,
        MTMSRD = 178,
        MFBHRBE = 302,
    };
    uint32_t word = record->word;
    if (field(word, 0, 5) == PRIMARY_SC)
        stop_for_system(executor, field(word, 20, 26) == 1 ? SYSTEM_HYPERVISOR_CALL : SYSTEM_CALL, 0, 0);
    switch (field(word, 21, 30)) {
    case RFID:
        stop_for_system(executor, SYSTEM_RETURN, 0, 0);
    case HRFID:
        stop_for_system(executor, SYSTEM_HYPERVISOR_RETURN, 0, 0);
    case RFEBB:
        stop_for_system(executor, SYSTEM_EVENT_RETURN, field(word, 20, 20), 0);
    case MFMSR:
        stop_for_system(executor, SYSTEM_READ_MSR, 0, field_rt(word));
    case MTMSRD:
        stop_for_system(executor, SYSTEM_WRITE_MSR, field(word, 15, 15), field_rt(word));
    case MFBHRBE:
        stop_for_system(executor, SYSTEM_READ_BHRB, field(word, 11, 20), field_rt(word));
    default:
        stop_for_system(executor, SYSTEM_CLEAR_BHRB, 0, 0);
    }
}

static void refuse(struct executor *executor, uint32_t word)
{
    const struct opcode *opcode = power_opcode(word);
    const char *way_out = "not simulated; compile with -mcpu=power8 and leave it out of assembly code";
    if (opcode->action == REFUSE_POWER10)
        way_out = "Power10 instructions are not simulated; compile with -mcpu=power8";
    if (opcode->action == REFUSE_DECIMAL)
        way_out = "decimal floating point is not simulated; compile with -mno-hard-dfp";
    if (opcode->action == REFUSE_TRANSACTION)
        way_out = "transactional memory is not simulated; compile with -mno-htm";
    refuse_instruction(executor, opcode->name, way_out);
}

static void perform(struct executor *executor, const struct instruction *instruction, struct record *record)
{
    uint32_t word = instruction->record.word;
    const uint64_t *gpr = power_cpu(executor)->gpr;
    if (record->decoded.instruction_class == CLASS_DIVIDE)
        record->decoded.quotient_bits = power_quotient_bits(word, gpr[field_ra(word)], gpr[field_rb(word)]);
    switch (instruction->action) {
    case DIVIDE:
        break;
    case BRANCH:
        record->taken = branch_is_taken(power_cpu(executor), word);
        break;
    case CORRECT:
        power_correct(power_cpu(executor), word, ((const struct power_instruction *)instruction)->correction);
        break;
    case SYSTEM:
        stop_for(executor, record);
        break;
    case READ_SPR:
        stop_for_system(executor, SYSTEM_READ_SPR, field_spr(word), field_rt(word));
    case WRITE_SPR:
        stop_for_system(executor, SYSTEM_WRITE_SPR, field_spr(word), field_rt(word));
    case LOAD_AND_RESERVE ... FLUSH_CODE_BLOCK:
        power_perform_storage(executor, instruction, record);
        break;
    default:
        refuse(executor, word);
    }
}

static void exception(struct executor *executor, uint32_t number, const struct record *record)
{
    if (number == POWERPC_EXCP_PROGRAM && power_opcode(record->word)->action == TRAP)
        raise_signal(executor, SIGTRAP, TRAP_BRKPT, record->address);
    else if (number == POWERPC_EXCP_ALIGN)
        refuse_instruction(executor, power_opcode(record->word)->name,
                           "not simulated in little-endian mode; compile with -mno-multiple");
    else
        refuse(executor, record->word);
}

static uint64_t get_cr(const CPUPPCState *cpu)
{
    uint64_t value = 0;
    for (uint32_t index = 0; index < 8; index++)
        value = value << 4 | cpu->crf[index];
    return value;
}

static uint64_t get(struct executor *executor, uint32_t guest_register)
{
    CPUPPCState *cpu = power_cpu(executor);
    switch (guest_register) {
    case REGISTER_LR:
        return cpu->lr;
    case REGISTER_CTR:
        return cpu->ctr;
    case REGISTER_CR:
        return get_cr(cpu);
    case REGISTER_XER:
        return cpu->xer | cpu->so << XER_SO | cpu->ov << XER_OV | cpu->ca << XER_CA | cpu->ov32 << XER_OV32 |
               cpu->ca32 << XER_CA32;
    case REGISTER_FPSCR:
        return cpu->fpscr;
    case REGISTER_VSCR:
        return helper_mfvscr(cpu);
    case REGISTER_VRSAVE:
        return cpu->spr[USER_SPR_VRSAVE];
    default:
        return guest_register < 32 ? cpu->gpr[guest_register] : 0;
    }
}

static void set_xer(CPUPPCState *cpu, uint64_t value)
{
    cpu->xer = value & XER_BYTE_COUNT_MASK;
    cpu->so = value >> XER_SO & 1;
    cpu->ov = value >> XER_OV & 1;
    cpu->ca = value >> XER_CA & 1;
    cpu->ov32 = value >> XER_OV32 & 1;
    cpu->ca32 = value >> XER_CA32 & 1;
}

static void set(struct executor *executor, uint32_t guest_register, uint64_t value)
{
    CPUPPCState *cpu = power_cpu(executor);
    switch (guest_register) {
    case REGISTER_LR:
        cpu->lr = value;
        break;
    case REGISTER_CTR:
        cpu->ctr = value;
        break;
    case REGISTER_CR:
        for (uint32_t index = 0; index < 8; index++)
            cpu->crf[index] = field(value, 4 * index, 4 * index + 3);
        break;
    case REGISTER_XER:
        set_xer(cpu, value);
        break;
    case REGISTER_FPSCR:
        store_fpscr(cpu, value, ALL_FPSCR_FIELDS);
        break;
    case REGISTER_VSCR:
        power_set_vscr(cpu, value);
        break;
    case REGISTER_VRSAVE:
        cpu->spr[USER_SPR_VRSAVE] = value;
        break;
    default:
        if (guest_register < 32)
            cpu->gpr[guest_register] = value;
    }
}

void executor_get_vsr(struct executor *executor, uint32_t index, uint64_t halves[2])
{
    halves[0] = power_cpu(executor)->vsr[index].u64[1];
    halves[1] = power_cpu(executor)->vsr[index].u64[0];
}

void executor_set_vsr(struct executor *executor, uint32_t index, const uint64_t halves[2])
{
    power_cpu(executor)->vsr[index] = (ppc_vsr_t){.u64 = {halves[1], halves[0]}};
}

static void drop_reservation(struct executor *executor)
{
    power_cpu(executor)->reserve_val2 = 0;
}

static int32_t start(struct executor *executor)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint64_t msr = 1ULL << MSR_SF | 1 << MSR_VR | 1 << MSR_VSX | 1 << MSR_FP;
    if (executor->isa == ISA_POWER_LITTLE)
        msr |= 1 << MSR_LE;
    uc_reg_write(executor->unicorn, UC_PPC_REG_MSR, &msr);
    power_set_vscr(cpu, VSCR_NON_JAVA);
    cpu->spr[SPR_FSCR] = 1 << FSCR_TAR;
    drop_reservation(executor);
    return 0;
}

const struct architecture power_architecture = {
    .alignment_bits = 2,
    .instruction_size = sizeof(struct power_instruction),
    .translator = &power_translator,
    .stack_pointer = offsetof(CPUPPCState, gpr[1]),
    .state =
        {
            STATE_SPAN(gpr, gprh),
            STATE_SPAN(lr, msr),
            STATE_SPAN(spr[SPR_VRSAVE], spr[SPR_VRSAVE + 1]),
            STATE_SPAN(spr[SPR_TAR], spr[SPR_TAR + 1]),
            STATE_SPAN(vscr, tb_env),
        },
    .start = start,
    .decode = decode,
    .perform = perform,
    .exception = exception,
    .get = get,
    .set = set,
    .context_loaded = drop_reservation,
};
