// The prefixed loads and stores, and most of those of floating-point and vector registers.
#include "isa/power/emulation/access.h"

#include "isa/access.h"

static inline uint64_t effective_address(const CPUPPCState *cpu, const struct power_operands *operands)
{
    return gpr_or_zero(cpu, operands->base) + gpr_or_zero(cpu, operands->index) + operands->displacement;
}

static inline uint64_t load_element(struct executor *executor, const struct power_operands *operands)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint64_t address = effective_address(cpu, operands);
    uint32_t size = element_size(operands);
    uint64_t value = guest_load_sized(executor, address, size);
    if (operands->updates_base)
        cpu->gpr[operands->base] = address;
    value = in_guest_order(executor, value, size);
    if (operands->form & IN_SINGLE_FORMAT)
        return power_single_to_double(value);
    return operands->form & FORM_SIGNED ? (uint64_t)sign_extended(value, size) : value;
}

static inline void store_element(struct executor *executor, const struct power_operands *operands,
                                 uint64_t value)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint64_t address = effective_address(cpu, operands);
    uint32_t size = element_size(operands);
    value = in_guest_order(executor,
                           operands->form & IN_SINGLE_FORMAT ? power_double_to_single(value) : value, size);
    guest_store_sized(executor, address, value, size);
    if (operands->updates_base)
        cpu->gpr[operands->base] = address;
}

EMULATOR(load_gpr)
{
    cpu->gpr[operands->target] = load_element(executor, operands);
}

EMULATOR(store_gpr)
{
    store_element(executor, operands, source_gpr(cpu, operands, 0));
}

// Unlike lq and stq, the prefixed forms give the even register the lower address in either byte order.
EMULATOR(load_gpr_pair)
{
    uint64_t pair[2];
    guest_read(executor, effective_address(cpu, operands), pair, sizeof(pair));
    for (uint32_t index = 0; index < 2; index++)
        cpu->gpr[operands->target + index] = in_guest_order(executor, pair[index], sizeof(uint64_t));
}

EMULATOR(store_gpr_pair)
{
    uint64_t pair[2];
    for (uint32_t index = 0; index < 2; index++)
        pair[index] = in_guest_order(executor, cpu->gpr[operands->sources[0] + index], sizeof(uint64_t));
    guest_write(executor, effective_address(cpu, operands), pair, sizeof(pair));
}

EMULATOR(load_scalar)
{
    set_scalar(cpu, operands, load_element(executor, operands));
}

EMULATOR(store_scalar)
{
    store_element(executor, operands, source_scalar(cpu, operands, 0));
}

EMULATOR(load_rightmost)
{
    set_vsr(cpu, operands->target, load_element(executor, operands));
}

EMULATOR(store_rightmost)
{
    store_element(executor, operands, source_vsr(cpu, operands, 0));
}

EMULATOR(load_and_splat)
{
    set_vsr(cpu, operands->target, splat_word(load_element(executor, operands)));
}

// Between a register and its bytes in memory, either way.
static inline quadword reordered(const struct executor *executor, const struct power_operands *operands,
                                 quadword value)
{
    if (executor->isa == ISA_POWER_BIG || (operands->form & LEFT_JUSTIFIED))
        return bytes_reversed(value);
    return operands->form & BY_DOUBLEWORDS ? value << 64 | value >> 64 : value;
}

static inline uint64_t vector_address(const CPUPPCState *cpu, const struct power_operands *operands)
{
    return effective_address(cpu, operands) &
           (operands->form & ALIGNS_ADDRESS ? -sizeof(quadword) : UINT64_MAX);
}

EMULATOR(load_vector)
{
    quadword bytes;
    guest_read(executor, vector_address(cpu, operands), &bytes, sizeof(bytes));
    set_vsr(cpu, operands->target, reordered(executor, operands, bytes));
}

EMULATOR(store_vector)
{
    quadword bytes = reordered(executor, operands, source_vsr(cpu, operands, 0));
    guest_write(executor, vector_address(cpu, operands), &bytes, sizeof(bytes));
}

EMULATOR(load_vector_pair)
{
    quadword bytes[2];
    guest_read(executor, effective_address(cpu, operands), bytes, sizeof(bytes));
    for (uint32_t index = 0; index < 2; index++)
        set_vsr(cpu, operands->target + (index ^ (executor->isa == ISA_POWER_LITTLE)),
                reordered(executor, operands, bytes[index]));
}

EMULATOR(store_vector_pair)
{
    quadword bytes[2];
    for (uint32_t index = 0; index < 2; index++)
        bytes[index] =
            reordered(executor, operands,
                      get_vsr(cpu, operands->sources[0] + (index ^ (executor->isa == ISA_POWER_LITTLE))));
    guest_write(executor, effective_address(cpu, operands), bytes, sizeof(bytes));
}

// The length is in the top byte of a register.
static uint32_t length_in(uint64_t gpr)
{
    return gpr >> 56 < sizeof(quadword) ? gpr >> 56 : sizeof(quadword);
}

EMULATOR(load_with_length)
{
    uint64_t address = effective_address(cpu, operands);
    uint32_t length = length_in(source_gpr(cpu, operands, 0));
    uint64_t low = length ? guest_load(executor, address, length < 8 ? length : 8) : 0;
    uint64_t high = length > 8 ? guest_load(executor, address + 8, length - 8) : 0;
    set_vsr(cpu, operands->target, reordered(executor, operands, join(high, low)));
}

EMULATOR(store_with_length)
{
    uint64_t address = effective_address(cpu, operands);
    uint32_t length = length_in(source_gpr(cpu, operands, 1));
    quadword bytes = reordered(executor, operands, source_vsr(cpu, operands, 0));
    if (length)
        guest_store(executor, address, bytes, length < 8 ? length : 8);
    if (length > 8)
        guest_store(executor, address + 8, bytes >> 64, length - 8);
}

enum moved_register power_moved_register(const struct instruction *instruction)
{
    emulator *execute = instruction->execute;
    return execute == load_gpr || execute == store_gpr         ? MOVES_GPR
           : execute == load_scalar || execute == store_scalar ? MOVES_SCALAR
           : execute == load_vector || execute == store_vector ? MOVES_VECTOR
                                                               : MOVES_OTHER;
}

const struct emulation access_emulations[] = {
    {"lfd* lxsd* plfd plxsd", load_scalar, 8},
    {"lfs* lxssp* plfs plxssp", load_scalar, 4 | IN_SINGLE_FORMAT},
    {"lfiwax lxsiwax", load_scalar, 4 | FORM_SIGNED},
    {"lfiwzx lxsiwzx", load_scalar, 4},
    {"lxsihzx", load_scalar, 2},
    {"lxsibzx", load_scalar, 1},
    {"stfd* stxsd* pstfd pstxsd", store_scalar, 8},
    {"stfs* stxssp* pstfs pstxssp", store_scalar, 4 | IN_SINGLE_FORMAT},
    {"lxv lxvx plxv", load_vector, 0},
    {"lxvd2x", load_vector, BY_DOUBLEWORDS},
    {"lxvb16x", load_vector, LEFT_JUSTIFIED},
    {"lvx lvxl", load_vector, ALIGNS_ADDRESS},
    {"stxv stxvx pstxv", store_vector, 0},
    {"stxvd2x", store_vector, BY_DOUBLEWORDS},
    {"stxvb16x", store_vector, LEFT_JUSTIFIED},
    {"stvx stvxl", store_vector, ALIGNS_ADDRESS},
    {"lxvp lxvpx plxvp", load_vector_pair, 0},
    {"stxvp stxvpx pstxvp", store_vector_pair, 0},
    {"lxvl", load_with_length, 0},
    {"lxvll", load_with_length, LEFT_JUSTIFIED},
    {"stxvl", store_with_length, 0},
    {"stxvll", store_with_length, LEFT_JUSTIFIED},
    {"lxvwsx", load_and_splat, 4},
    {"lxvrbx", load_rightmost, 1},
    {"lxvrhx", load_rightmost, 2},
    {"lxvrwx", load_rightmost, 4},
    {"lxvrdx", load_rightmost, 8},
    {"stxvrbx", store_rightmost, 1},
    {"stxvrhx", store_rightmost, 2},
    {"stxvrwx", store_rightmost, 4},
    {"stxvrdx", store_rightmost, 8},
    {"plbz", load_gpr, 1},
    {"plhz", load_gpr, 2},
    {"plha", load_gpr, 2 | FORM_SIGNED},
    {"plwz", load_gpr, 4},
    {"plwa", load_gpr, 4 | FORM_SIGNED},
    {"pld", load_gpr, 8},
    {"plq", load_gpr_pair, 0},
    {"pstb", store_gpr, 1},
    {"psth", store_gpr, 2},
    {"pstw", store_gpr, 4},
    {"pstd", store_gpr, 8},
    {"pstq", store_gpr_pair, 0},
    {0},
};
