// Runs x87 instructions on the host. The condition codes and the pointers to the last instruction are kept
// in software, as makers differ in them.
#include "isa/x86/execute.h"

enum {
    ENVIRONMENT_SIZE = offsetof(struct x87_image, stack),
    STACK_FAULT = 1 << 6,
    OPCODE_BITS = 0x7ff,
};

void x87_wait(struct executor *executor, const struct x86_instruction *instruction)
{
    struct x86_fpu *fpu = &x86_state(executor)->fpu;
    if (!(fpu->x87.status & X87_PENDING))
        return;
    x86_recall_fpu(executor);
    x86_raise_float_signal(executor, fpu->x87.status & ~fpu->x87.control, instruction->common.record.address);
}

void x87_note_pointers(struct x86_fpu *fpu, const struct x86_instruction *instruction)
{
    fpu->pointers.instruction = instruction->common.record.address;
    fpu->pointers.code_segment = USER_CODE_SELECTOR;
    fpu->pointers.opcode = instruction->opcode & OPCODE_BITS;
    if (instruction->uses & (X86_LOADS | X86_STORES)) {
        fpu->pointers.operand = x86_address(instruction) - *instruction->address.segment;
        fpu->pointers.data_segment = 0;
    }
}

static void read_status(struct x87_image *x87, uint32_t uses)
{
    uint16_t kept = (uses & X86_SETS_C1 ? 0 : X87_C1) | (uses & X86_SETS_C2 ? 0 : X87_C2) |
                    (uses & X86_SETS_C0_C3 ? 0 : X87_C0 | X87_C3);
    uint16_t status;
    __asm__ volatile("fnstsw %0" : "=a"(status) : : "memory");
    // The flag is sticky, so after a program's first stack fault only the host can tell.
    if ((uses & X86_FAULT_CLEARS_C1) && (status & STACK_FAULT))
        kept &= ~X87_C1;
    x87->status = ((status & ~kept) | (x87->status & kept)) & ~(uses & X86_CLEARS_C1 ? X87_C1 : 0);
}

// Any unmasked exception but an inexact result keeps a store from changing memory, though it can still fault.
static bool store_is_suppressed(const struct x87_image *x87)
{
    uint16_t control;
    if (!(x87->status & X87_PENDING))
        return false;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return x87->status & ~control & FLOAT_EXCEPTIONS & ~FLOAT_INEXACT;
}

void x87_run_stub(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    struct x86_state *state = x86_state(executor);
    uint32_t uses = instruction->uses;
    uint8_t memory[X87_NUMBER_SIZE];
    if (!(uses & X86_NO_WAIT))
        x87_wait(executor, instruction);
    if (uses & X86_LOADS)
        guest_read(executor, x86_address(instruction), memory, instruction->memory_size);
    if (!state->x87_lent)
        x86_lend_x87(state);
    uint32_t flags = uses & X86_READS_FLAGS ? x86_flags_for_stub(x86_flags(x86_cpu(executor))) : 0;
    flags = instruction->stub(instruction->operands, memory, flags);
    read_status(&state->fpu.x87, uses);
    if (!(uses & X86_CONTROL))
        x87_note_pointers(&state->fpu, instruction);
    if ((uses & X86_STORES) && !(uses & X86_CONTROL) && store_is_suppressed(&state->fpu.x87))
        guest_read(executor, x86_address(instruction), memory, instruction->memory_size);
    if (uses & X86_STORES)
        guest_write(executor, x86_address(instruction), memory, instruction->memory_size);
    if (uses & X86_WRITES_FLAGS)
        set_arithmetic_flags(x86_cpu(executor), x86_flags_from_stub(flags) & ARITHMETIC_FLAGS);
}

// How much one step reduces is up to the maker, so this goes on to the end.
void x87_remainder(struct executor *executor, const struct instruction *instruction)
{
    const struct x87_image *x87 = &x86_state(executor)->fpu.x87;
    do
        x87_run_stub(executor, instruction);
    while ((x87->status & X87_C2) && !(x87->status & X87_PENDING));
}

void x87_store_status(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    uint16_t status = x86_state(executor)->fpu.x87.status;
    if (instruction->uses & X86_STORES)
        guest_store(executor, x86_address(instruction), status, sizeof(status));
    else
        memcpy(instruction->operands[0], &status, sizeof(status));
}

void x87_initialize(struct executor *executor, __attribute__((unused)) const struct instruction *instruction)
{
    struct x86_fpu *fpu = &x86_state(executor)->fpu;
    x86_recall_fpu(executor);
    x87_set_top(&fpu->x87, 0);
    fpu->x87.status = 0;
    fpu->x87.control = INITIAL_X87_CONTROL;
    fpu->x87.tags = UINT16_MAX;
    fpu->pointers = (struct x87_pointers){0};
}

// fnsave and fnstenv.
void x87_save(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    struct x86_fpu *fpu = &x86_state(executor)->fpu;
    x86_recall_fpu(executor);
    struct x87_image image = fpu->x87;
    x87_normalize(&image);
    image.reserved_control = image.reserved_status = image.reserved_tags = image.reserved_segment =
        UINT16_MAX;
    image.instruction = fpu->pointers.instruction;
    image.code_segment = fpu->pointers.code_segment;
    image.opcode = fpu->pointers.opcode;
    image.operand = fpu->pointers.operand;
    image.data_segment = fpu->pointers.data_segment;
    guest_write(executor, x86_address(instruction), &image, instruction->memory_size);
    if (instruction->memory_size > ENVIRONMENT_SIZE) {
        x87_initialize(executor, common);
        return;
    }
    fpu->x87.control |= FLOAT_EXCEPTIONS;
    x87_normalize(&fpu->x87);
}

// frstor and fldenv.
void x87_restore(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    struct x86_fpu *fpu = &x86_state(executor)->fpu;
    struct x87_image image;
    x87_wait(executor, instruction);
    guest_read(executor, x86_address(instruction), &image, instruction->memory_size);
    x86_recall_fpu(executor);
    x87_set_top(&fpu->x87, x87_top(&image));
    memcpy(&fpu->x87, &image, instruction->memory_size);
    x87_normalize(&fpu->x87);
    fpu->pointers = (struct x87_pointers){image.instruction, image.operand, image.code_segment,
                                          image.data_segment, image.opcode & OPCODE_BITS};
}
