// 64-bit POWER under Unicorn: start-up, registers, and the instructions that Unicorn is not left to run.
#include "isa/power/decode_cache.h"
#include "isa/power/emulation/emulation.h"

#include <signal.h>

enum {
    XER_BYTE_COUNT_MASK = 0x7f,
    PREFIX_BOUNDARY = 64, // that an instruction may not cross
    LINUX_PRIORITY = 3,
};

// What executor->own_state holds.
struct chip {
    enum power_level level;
    enum power_level level_run; // the highest that has been let through
    power_newer_handler *on_newer;
    void *context;
    struct power_decode_cache decode_cache;
};

_Static_assert(sizeof(struct power_instruction) <= MAX_INSTRUCTION_SIZE, "too large");

static struct chip *chip_of(struct executor *executor)
{
    return (struct chip *)executor->own_state;
}

void power_set_level(struct executor *executor, enum power_level level, power_newer_handler *on_newer,
                     void *context)
{
    struct chip *chip = chip_of(executor);
    chip->level = chip->level_run = level;
    chip->on_newer = on_newer;
    chip->context = context;
}

static void replace_action(struct instruction *instruction, uint8_t action)
{
    instruction->action = action;
    instruction->hidden = true;
}

static void decode(struct executor *executor, const uint8_t *bytes, size_t size, struct instruction *common)
{
    struct chip *chip = chip_of(executor);
    struct power_instruction *instruction = (struct power_instruction *)common;
    bool ends_block = (common->record.address + sizeof(uint32_t)) % PREFIX_BOUNDARY == 0;
    bool has_prefix =
        size >= sizeof(uint32_t) && bytes[executor->isa == ISA_POWER_BIG ? 0 : 3] >> 2 == PRIMARY_PREFIX;
    power_decode_with_cache(&chip->decode_cache,
                            has_prefix && ends_block ? 0 : power_encoding(executor->isa, bytes, size),
                            instruction);
    if (size < sizeof(uint32_t))
        replace_action(common, ACTION_UNFETCHABLE);
    else if (has_prefix && ends_block && chip->level == LEVEL_POWER10)
        replace_action(common, MISPLACED_PREFIX);
    else if (instruction->level == LEVEL_POWER10 && chip->level < LEVEL_POWER10)
        replace_action(common, REFUSE_POWER10);
    if (common->action == EMULATE)
        power_bind_emulation(instruction);
    if (common->action >= LOAD_AND_RESERVE && common->action <= FLUSH_BLOCK) {
        common->action = RUN;
        common->execute = power_perform_storage;
        common->touches = WRITES_REGISTERS;
    }
    if (common->action == RUN && instruction->level > chip->level_run)
        common->action = REPORT_NEWER;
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
        DARN = 755,
    };
    uint32_t word = record->word;
    bool vectored = field(word, 31, 31);
    // Linux has only the first of the vectors of scv.
    if (field(word, 0, 5) == PRIMARY_SC && vectored && field(word, 20, 26))
        raise_signal(executor, SIGILL, ILL_ILLOPC, record->address);
    if (field(word, 0, 5) == PRIMARY_SC)
        stop_for_system(executor, field(word, 20, 26) == 1 ? SYSTEM_HYPERVISOR_CALL : SYSTEM_CALL, vectored,
                        0);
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
    case DARN:
        stop_for_system(executor, SYSTEM_READ_RANDOM, field(word, 14, 15) ? 8 : 4, field_rt(word));
    case MFBHRBE:
        stop_for_system(executor, SYSTEM_READ_BHRB, field(word, 11, 20), field_rt(word));
    default:
        stop_for_system(executor, SYSTEM_CLEAR_BHRB, 0, 0);
    }
}

static void refuse(struct executor *executor, const struct power_instruction *instruction)
{
    const char *advice = "not simulated; leave it out of assembly code";
    if (instruction->common.action == REFUSE_POWER10)
        advice = "a Power10 instruction, which this CPU lacks; use --cpu power10";
    if (instruction->common.action == REFUSE_DECIMAL)
        advice = "decimal floating point is not simulated; compile with -mno-hard-dfp";
    if (instruction->common.action == REFUSE_TRANSACTION)
        advice = "transactional memory is not simulated; compile with -mno-htm";
    refuse_instruction(executor, instruction->opcode->name, advice);
}

static void report_if_newer(struct executor *executor, const struct power_instruction *instruction)
{
    struct chip *chip = chip_of(executor);
    if (instruction->level <= chip->level_run)
        return;
    if (chip->on_newer(chip->context, instruction->level))
        raise_signal(executor, SIGILL, ILL_ILLOPC, instruction->common.record.address);
    if (instruction->level == LEVEL_POWER9)
        chip->level_run = LEVEL_POWER9;
}

static void perform(struct executor *executor, const struct instruction *instruction, struct record *record)
{
    uint32_t word = instruction->record.word;
    const uint64_t *gpr = power_cpu(executor)->gpr;
    report_if_newer(executor, (const struct power_instruction *)instruction);
    switch (instruction->action) {
    case REPORT_NEWER:
        break;
    case MISPLACED_PREFIX:
        raise_signal(executor, SIGBUS, BUS_ADRALN, record->address);
    case DIVIDE:
        record->decoded.quotient_bits = power_quotient_bits(word, gpr[field_ra(word)], gpr[field_rb(word)]);
        break;
    case BRANCH:
        record->taken = branch_is_taken(power_cpu(executor), word);
        break;
    case SYSTEM:
        stop_for(executor, record);
        break;
    case READ_SPR:
        stop_for_system(executor, SYSTEM_READ_SPR, field_spr(word), field_rt(word));
    case WRITE_SPR:
        stop_for_system(executor, SYSTEM_WRITE_SPR, field_spr(word), field_rt(word));
    case FLUSH_CODE_BLOCK:
        power_perform_storage(executor, instruction);
        break;
    default:
        refuse(executor, (const struct power_instruction *)instruction);
    }
}

static void exception(struct executor *executor, uint32_t number, const struct record *record)
{
    const struct power_instruction *instruction =
        (const struct power_instruction *)instruction_at(executor, record->address);
    if (number == POWERPC_EXCP_PROGRAM && instruction->opcode->action == TRAP)
        raise_signal(executor, SIGTRAP, TRAP_BRKPT, record->address);
    else if (number == POWERPC_EXCP_ALIGN)
        refuse_instruction(executor, instruction->opcode->name,
                           "not simulated in little-endian mode; compile with -mno-multiple");
    else
        refuse(executor, instruction);
}

// Outside Java mode Unicorn 2.1 flushes tiny results to zero, but not tiny operands.
void power_set_vscr(CPUPPCState *cpu, uint32_t value)
{
    helper_mtvscr(cpu, value);
    set_flush_inputs_to_zero(!!(value & VSCR_NON_JAVA), &cpu->vec_status);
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
        power_set_fpscr(cpu, value);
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

static void start(struct executor *executor)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint64_t msr = 1ULL << MSR_SF | 1 << MSR_VR | 1 << MSR_VSX | 1 << MSR_FP;
    if (executor->isa == ISA_POWER_LITTLE)
        msr |= 1 << MSR_LE;
    uc_reg_write(executor->unicorn, UC_PPC_REG_MSR, &msr);
    power_set_vscr(cpu, VSCR_NON_JAVA);
    cpu->spr[SPR_FSCR] = 1 << FSCR_TAR;
    cpu->spr[USER_SPR_PPR] = (uint64_t)LINUX_PRIORITY << PRIORITY_SHIFT;
    drop_reservation(executor);
    power_set_level(executor, LEVEL_POWER10, NULL, NULL);
    cpu->flags &= ~POWERPC_FLAG_CFAR; // or every branch would store its address
}

const struct architecture power_architecture = {
    .alignment_bits = 2,
    .instruction_size = sizeof(struct power_instruction),
    .translator = &power_translator,
    .stack_pointer = offsetof(CPUPPCState, gpr[1]),
    .state =
        {
            STATE_SPAN(gpr, gprh),
            STATE_SPAN(lr, tgpr),
            STATE_SPAN(spr[SPR_VRSAVE], spr[SPR_VRSAVE + 1]),
            STATE_SPAN(spr[SPR_TAR], spr[SPR_TAR + 1]),
            STATE_SPAN(spr[SPR_PPR], spr[SPR_PPR + 1]),
            STATE_SPAN(vscr, tb_env),
        },
    .own_size = sizeof(struct chip),
    .start = start,
    .decode = decode,
    .perform = perform,
    .exception = exception,
    .get = get,
    .set = set,
    .context_loaded = drop_reservation,
};
