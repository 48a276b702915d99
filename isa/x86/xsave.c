// Saves and restores the floating-point and vector registers, for the guest's instructions and for the
// caller.
#include "isa/x86/execute.h"

#define COMPACTED (1ULL << 63)
#define PART(first, end)                                                                                     \
    offsetof(struct xsave_area, first), offsetof(struct xsave_area, end) - offsetof(struct xsave_area, first)

enum {
    HALF = sizeof(union vector) / 2,
    WITH_MXCSR = COMPONENT_SSE | COMPONENT_AVX,
};

_Static_assert(sizeof(struct xsave_area) == X86_XSAVE_SIZE, "the layout is the hardware's");

// With only three components the compacted format has the same offsets.
static const struct part {
    uint32_t components;
    size_t offset, size;
} parts[] = {
    {COMPONENT_X87, PART(control, mxcsr)},
    {WITH_MXCSR, PART(mxcsr, stack)},
    {COMPONENT_X87, PART(stack, xmm)},
    {COMPONENT_SSE, PART(xmm, reserved)},
    {COMPONENT_AVX, offsetof(struct xsave_area, upper_halves), 16UL * HALF},
    {0},
};

static const struct xsave_area initial = {
    .control = INITIAL_X87_CONTROL, .mxcsr = INITIAL_MXCSR, .mxcsr_mask = MXCSR_WRITABLE};

// A component counts as in use unless it has its initial values.
static struct xsave_area pack(const struct x86_fpu *fpu, bool long_pointers)
{
    // A Zen saves these only while an exception is pending.
    const struct x87_pointers *pointers =
        fpu->x87.status & X87_PENDING ? &fpu->pointers : &(struct x87_pointers){0};
    struct xsave_area area = {
        .control = fpu->x87.control,
        .status = fpu->x87.status,
        .opcode = pointers->opcode,
        .instruction = long_pointers
                           ? pointers->instruction
                           : (uint64_t)pointers->code_segment << 32 | (uint32_t)pointers->instruction,
        .operand = long_pointers ? pointers->operand
                                 : (uint64_t)pointers->data_segment << 32 | (uint32_t)pointers->operand,
        .mxcsr = fpu->mxcsr,
        .mxcsr_mask = MXCSR_WRITABLE,
    };
    for (uint32_t depth = 0; depth < 8; depth++) {
        area.in_use |= !x87_is_empty(&fpu->x87, depth) << (x87_top(&fpu->x87) + depth) % 8;
        memcpy(area.stack[depth], fpu->x87.stack[depth], X87_NUMBER_SIZE);
    }
    for (uint32_t index = 0; index < 16; index++) {
        memcpy(area.xmm[index], fpu->ymm[index].bytes, HALF);
        memcpy(area.upper_halves[index], fpu->ymm[index].bytes + HALF, HALF);
    }
    for (const struct part *part = parts; part->size; part++)
        if (memcmp((uint8_t *)&area + part->offset, (const uint8_t *)&initial + part->offset, part->size) !=
            0)
            area.present |= part->components == WITH_MXCSR ? COMPONENT_SSE : part->components;
    return area;
}

static void unpack_x87(struct x86_fpu *fpu, const struct xsave_area *area, bool long_pointers)
{
    enum {
        OPCODE_BITS = 0x7ff
    };
    fpu->x87 = (struct x87_image){.control = area->control, .status = area->status};
    for (uint32_t index = 0; index < 8; index++) {
        fpu->x87.tags |= (area->in_use >> index & 1 ? 0 : X87_TAG_EMPTY) << 2 * index;
        memcpy(fpu->x87.stack[index], area->stack[index], X87_NUMBER_SIZE);
    }
    x87_normalize(&fpu->x87);
    fpu->pointers =
        long_pointers
            ? (struct x87_pointers){area->instruction, area->operand, 0, 0, area->opcode & OPCODE_BITS}
            : (struct x87_pointers){(uint32_t)area->instruction, (uint32_t)area->operand,
                                    area->instruction >> 32, area->operand >> 32, area->opcode & OPCODE_BITS};
}

static bool has_valid_header(const struct xsave_area *area)
{
    bool compacted = area->compacted & COMPACTED;
    uint64_t allowed = compacted ? area->compacted & ~COMPACTED : ALL_COMPONENTS;
    uint64_t reserved = compacted ? 0 : area->compacted;
    for (size_t index = 0; index < (compacted ? 6 : 1); index++)
        reserved |= area->reserved_header[index];
    return !reserved && !(allowed & ~(uint64_t)ALL_COMPONENTS) && !(area->present & ~allowed);
}

// The components that are wanted but not present get their initial values. False if the area is invalid.
static bool unpack(struct x86_fpu *fpu, const struct xsave_area *area, uint32_t wanted, bool long_pointers)
{
    const struct xsave_area *x87 = area->present & COMPONENT_X87 ? area : &initial;
    const struct xsave_area *sse = area->present & COMPONENT_SSE ? area : &initial;
    const struct xsave_area *avx = area->present & COMPONENT_AVX ? area : &initial;
    uint32_t mxcsr = area->compacted ? (wanted & COMPONENT_SSE ? sse->mxcsr : fpu->mxcsr)
                                     : (wanted & WITH_MXCSR ? area->mxcsr : fpu->mxcsr);
    if (!has_valid_header(area) || (mxcsr & ~MXCSR_WRITABLE))
        return false;
    fpu->mxcsr = mxcsr;
    if (wanted & COMPONENT_X87)
        unpack_x87(fpu, x87, long_pointers);
    for (uint32_t index = 0; index < 16; index++) {
        if (wanted & COMPONENT_SSE)
            memcpy(fpu->ymm[index].bytes, sse->xmm[index], HALF);
        if (wanted & COMPONENT_AVX)
            memcpy(fpu->ymm[index].bytes + HALF, avx->upper_halves[index], HALF);
    }
    return true;
}

void executor_get_xsave(struct executor *executor, uint8_t bytes[X86_XSAVE_SIZE])
{
    struct xsave_area area = pack(&x86_state(executor)->fpu, true);
    memcpy(bytes, &area, sizeof(area));
}

bool executor_set_xsave(struct executor *executor, const uint8_t *bytes)
{
    struct xsave_area area = initial;
    if (bytes)
        memcpy(&area, bytes, sizeof(area));
    return unpack(&x86_state(executor)->fpu, &area, ALL_COMPONENTS, true);
}

// fxsave and fxrstor have no header, and take no mask in eax.
static bool is_legacy(const struct x86_instruction *instruction)
{
    return !instruction->operands[1];
}

static uint32_t wanted_components(struct executor *executor, const struct x86_instruction *instruction)
{
    return is_legacy(instruction) ? COMPONENT_X87 | COMPONENT_SSE
                                  : x86_cpu(executor)->regs[RAX] & ALL_COMPONENTS;
}

static uint64_t area_address(struct executor *executor, const struct x86_instruction *instruction)
{
    uint64_t address = x86_address(instruction);
    if (address % (is_legacy(instruction) ? 16 : 64))
        x86_raise_protection_fault(executor);
    return address;
}

void x86_save(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    bool compacts =
        instruction->mnemonic == ZYDIS_MNEMONIC_XSAVEC || instruction->mnemonic == ZYDIS_MNEMONIC_XSAVEC64;
    uint64_t address = area_address(executor, instruction);
    uint64_t header = address + offsetof(struct xsave_area, present);
    uint64_t wanted = wanted_components(executor, instruction);
    x86_recall_fpu(executor);
    struct xsave_area area = pack(&x86_state(executor)->fpu, instruction->operand_size == sizeof(uint64_t));
    uint64_t present = area.present & wanted;
    for (const struct part *part = parts; part->size; part++) {
        uint32_t components = compacts && part->components == WITH_MXCSR ? COMPONENT_SSE : part->components;
        if (components & (compacts ? present : wanted))
            guest_write(executor, address + part->offset, (uint8_t *)&area + part->offset, part->size);
    }
    if (compacts)
        guest_write(executor, header, (uint64_t[]){present, wanted | COMPACTED}, 2 * sizeof(uint64_t));
    else if (!is_legacy(instruction))
        guest_store(executor, header, present | (guest_load(executor, header, sizeof(present)) & ~wanted),
                    sizeof(present));
}

void x86_restore(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    const size_t header = offsetof(struct xsave_area, present);
    uint64_t address = area_address(executor, instruction);
    uint32_t wanted = wanted_components(executor, instruction);
    struct xsave_area area = {.present = wanted};
    if (!is_legacy(instruction))
        guest_read(executor, address + header, (uint8_t *)&area + header,
                   offsetof(struct xsave_area, upper_halves) - header);
    for (const struct part *part = parts; part->size; part++)
        if (part->components & wanted & (part->components == WITH_MXCSR ? ALL_COMPONENTS : area.present))
            guest_read(executor, address + part->offset, (uint8_t *)&area + part->offset, part->size);
    x86_recall_fpu(executor);
    if (!unpack(&x86_state(executor)->fpu, &area, wanted, instruction->operand_size == sizeof(uint64_t)))
        x86_raise_protection_fault(executor);
}

void x86_read_xcr(struct executor *executor, __attribute__((unused)) const struct instruction *instruction)
{
    CPUX86State *cpu = x86_cpu(executor);
    uint32_t number = cpu->regs[RCX];
    if (number > 1)
        x86_raise_protection_fault(executor);
    x86_recall_fpu(executor);
    cpu->regs[RAX] = number ? pack(&x86_state(executor)->fpu, true).present : ALL_COMPONENTS;
    cpu->regs[RDX] = 0;
}

void x86_move_mxcsr(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    uint32_t *mxcsr = &x86_state(executor)->fpu.mxcsr;
    x86_recall_fpu(executor);
    if (instruction->uses & X86_STORES) {
        guest_store(executor, x86_address(instruction), *mxcsr, sizeof(*mxcsr));
        return;
    }
    uint32_t value = guest_load(executor, x86_address(instruction), sizeof(value));
    if (value & ~MXCSR_WRITABLE)
        x86_raise_protection_fault(executor);
    *mxcsr = value;
}
