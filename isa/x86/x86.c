// x86-64 under Unicorn: start-up, registers and exceptions.
#include "isa/x86/execute.h"

#include <signal.h>

enum {
    FLAGS_ALWAYS_SET = 0x202,
    USER_FLAGS = ARITHMETIC_FLAGS | TF_MASK | DF_MASK | NT_MASK | AC_MASK | ID_MASK,
    USER_PRIVILEGE_LEVEL = 3,
};

// Unicorn takes the flags from `eflags` each time that it starts.
static void settle(struct executor *executor, uint32_t pending_flags)
{
    CPUX86State *cpu = x86_cpu(executor);
    if (pending_flags)
        cpu->cc_op = pending_flags;
    cpu->eflags = x86_flags(cpu);
}

static const char *set_modes(struct executor *executor)
{
    uint64_t flags = x86_cpu(executor)->eflags;
    set_alignment_check(executor, flags & AC_MASK);
    return flags & TF_MASK ? "the trap flag (" X86_NO_SINGLE_STEPS ")" : NULL;
}

static void exception(struct executor *executor, uint32_t number, const struct record *record)
{
    // Unicorn 2.0 and 2.1 would take the next one for a double fault.
    x86_cpu(executor)->old_exception = -1;
    if (number == EXCP0D_GPF)
        x86_raise_protection_fault(executor);
    x86_refuse(executor, record->address);
}

// Through rsp or rbp it is a stack fault, which Linux reports as SIGBUS.
static void check_address(struct executor *executor, uint64_t address)
{
    struct x86_encoding encoding;
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    if (x86_is_canonical(address))
        return;
    size_t size = fetch_code(executor, executor->originals[executor->position].address, bytes, sizeof(bytes));
    if (ZYAN_SUCCESS(x86_read_encoding(&x86_state(executor)->decoder, bytes, size, &encoding))) {
        for (const ZydisDecodedOperand *operand = encoding.operands;
             operand < encoding.operands + encoding.decoded.operand_count; operand++) {
            uint8_t base = operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? x86_register_number(operand->mem.base)
                                                                      : NO_SOURCE;
            if (base && operand->mem.segment == ZYDIS_REGISTER_SS &&
                !x86_is_canonical(x86_cpu(executor)->regs[base - X86_GPR]))
                raise_signal(executor, SIGBUS, SI_KERNEL, 0);
        }
    }
    x86_raise_protection_fault(executor);
}

static void fault_taken_back(struct executor *executor)
{
    struct x86_state *state = x86_state(executor);
    state->fpu.mxcsr |= state->trapped_flags;
    if (state->trapped_flags && state->trapped_in_mmx)
        x87_enter_mmx(&state->fpu.x87);
    state->trapped_flags = 0;
}

static uint64_t *find_register(CPUX86State *cpu, uint32_t guest_register)
{
    switch (guest_register) {
    case REGISTER_RFLAGS:
        return &cpu->eflags;
    case REGISTER_FS_BASE:
        return &cpu->segs[R_FS].base;
    case REGISTER_GS_BASE:
        return &cpu->segs[R_GS].base;
    default:
        return guest_register < 16 ? &cpu->regs[guest_register] : NULL;
    }
}

static uint64_t get(struct executor *executor, uint32_t guest_register)
{
    const uint64_t *found = find_register(x86_cpu(executor), guest_register);
    return found ? *found : 0;
}

static void set(struct executor *executor, uint32_t guest_register, uint64_t value)
{
    uint64_t *found = find_register(x86_cpu(executor), guest_register);
    if (found)
        *found = guest_register == REGISTER_RFLAGS ? (value & USER_FLAGS) | FLAGS_ALWAYS_SET : value;
}

void x86_set_processor(struct executor *executor, const struct x86_processor *processor)
{
    x86_state(executor)->processor = *processor;
}

static void start(struct executor *executor)
{
    x86_decoder_init(&x86_state(executor)->decoder);
    executor_set_xsave(executor, NULL);
    CPUX86State *cpu = x86_cpu(executor);
    cpu->hflags |= USER_PRIVILEGE_LEVEL << HF_CPL_SHIFT;
    cpu->segs[R_CS].selector = USER_CODE_SELECTOR;
    cpu->segs[R_SS].selector = USER_STACK_SELECTOR;
    set(executor, REGISTER_RFLAGS, 0);
    set(executor, REGISTER_GS_BASE, 0);
    memset(cpu->regs, 0, sizeof(cpu->regs));
}

_Static_assert(sizeof(struct x86_instruction) <= MAX_INSTRUCTION_SIZE, "too large");

const struct architecture x86_architecture = {
    .instruction_size = sizeof(struct x86_instruction),
    .translator = &x86_translator,
    .stack_pointer = offsetof(CPUX86State, regs[RSP]),
    .state = {STATE_SPAN(regs, hflags2), STATE_SPAN(segs[R_FS], ldt)},
    .own_size = sizeof(struct x86_state),
    .own_state_size = sizeof(struct x86_fpu),
    .start = start,
    .decode = x86_decode,
    .is_tail = x86_is_tail,
    .perform = x86_perform,
    .exception = exception,
    .get = get,
    .set = set,
    .settle = settle,
    .set_modes = set_modes,
    .recall = x86_recall_fpu,
    .check_address = check_address,
    .fault_taken_back = fault_taken_back,
};
