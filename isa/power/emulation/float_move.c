// Scalar moves that raise no exception, and moves to and from the FPSCR.
#include "isa/power/emulation/float.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define DECIMAL_ROUNDING (UINT64_C(7) << 32)
#define CONTROL_BITS (DECIMAL_ROUNDING | STATUS_ENABLES | STATUS_NI | STATUS_RN)

enum {
    CLEARS_SIGN = 1,
    FLIPS_SIGN = 2,
    FROM_REGISTER = 1,
    OF_DECIMAL = 2,
    LOWEST_NORMAL_SINGLE = 897, // as the biased exponent of a double
};

uint64_t power_single_to_double(uint32_t single)
{
    if (single << 1 >> 24 == UINT8_MAX)
        return (uint64_t)(single >> 31) << 63 | UINT64_C(0x7ff) << 52 | (uint64_t)(single << 9) << 20;
    float number;
    memcpy(&number, &single, sizeof(number));
    return bits_of(number);
}

uint32_t power_double_to_single(uint64_t bits)
{
    uint32_t exponent = bits << 1 >> 53;
    if (exponent >= LOWEST_NORMAL_SINGLE)
        return (uint32_t)(bits >> 62 << 30) | (uint32_t)(bits << 5 >> 34);
    return real_pack(real_unpack(bits, BINARY64), BINARY32);
}

static void finish_move(CPUPPCState *cpu, const struct power_operands *operands, uint64_t value)
{
    set_scalar(cpu, operands, value);
    if (operands->sets_cr1)
        cpu->crf[1] = field(cpu->fpscr, 0, 3);
}

EMULATOR(change_sign)
{
    uint64_t value = source_scalar(cpu, operands, 0) & ~(operands->form & CLEARS_SIGN ? SIGN_BIT : 0);
    finish_move(cpu, operands, value ^ (operands->form & FLIPS_SIGN ? SIGN_BIT : 0));
}

EMULATOR(copy_sign)
{
    finish_move(cpu, operands,
                (source_scalar(cpu, operands, 0) & SIGN_BIT) | (source_scalar(cpu, operands, 1) & ~SIGN_BIT));
}

EMULATOR(select_by_sign)
{
    finish_move(cpu, operands,
                source_scalar(cpu, operands, as_double(source_scalar(cpu, operands, 0)) >= 0 ? 1 : 2));
}

// The form is how far the wanted words lie from the right.
EMULATOR(merge_words)
{
    set_scalar(cpu, operands,
               source_scalar(cpu, operands, 0) >> operands->form << 32 |
                   (uint32_t)(source_scalar(cpu, operands, 1) >> operands->form));
}

EMULATOR(move_from_gpr)
{
    uint64_t value = source_gpr(cpu, operands, 0) & element_mask(element_size(operands));
    set_scalar(cpu, operands, operands->form & FORM_SIGNED ? (uint64_t)(int32_t)value : value);
}

EMULATOR(insert_exponent)
{
    const uint64_t exponent = UINT64_C(0x7ff) << 52;
    set_scalar(cpu, operands,
               (source_gpr(cpu, operands, 0) & ~exponent) | (source_gpr(cpu, operands, 1) << 52 & exponent));
}

EMULATOR(widen_silently)
{
    set_scalar(cpu, operands, power_single_to_double(source_scalar(cpu, operands, 0) >> 32));
}

EMULATOR(narrow_silently)
{
    set_scalar(cpu, operands, splat_word(power_double_to_single(source_scalar(cpu, operands, 0))));
}

EMULATOR(widen_bfloats)
{
    set_vsr(cpu, operands->target, (source_vsr(cpu, operands, 0) & splat_word(UINT16_MAX)) << 16);
}

EMULATOR(load_quad_constant)
{
    enum {
        INFINITY_CODE = 8,
        NAN_CODE = 9,
        NEGATIVE = 16,
    };
    uint32_t code = operands->immediates[0] % NEGATIVE;
    struct real number = real_from_integer(code, operands->immediates[0] & NEGATIVE);
    if (code >= INFINITY_CODE)
        number = (struct real){(quadword)1 << 127, 0, code == NAN_CODE ? REAL_NAN : REAL_INFINITE,
                               number.negative};
    set_vsr(cpu, operands->target, real_pack(number, BINARY128));
}

// ---- The FPSCR

// The form is the bits that are then cleared.
EMULATOR(read_status)
{
    set_scalar(cpu, operands, cpu->fpscr);
    finish_with_status(executor, operands, cpu->fpscr & ~(uint64_t)operands->form);
}

EMULATOR(read_status_lightly)
{
    set_scalar(cpu, operands, cpu->fpscr & (CONTROL_BITS | STATUS_FR | STATUS_FI | STATUS_FPRF));
}

EMULATOR(swap_rounding)
{
    uint64_t mask = operands->form & OF_DECIMAL ? DECIMAL_ROUNDING : STATUS_RN;
    uint64_t value = operands->form & FROM_REGISTER
                         ? source_scalar(cpu, operands, 0)
                         : (uint64_t)operands->immediates[0] << __builtin_ctzll(mask);
    set_scalar(cpu, operands, cpu->fpscr & CONTROL_BITS);
    cpu->fpscr = (cpu->fpscr & ~mask) | (value & mask);
}

EMULATOR(move_status_to_cr)
{
    uint32_t shift = 28 - 4 * operands->immediates[0];
    cpu->crf[operands->target] = cpu->fpscr >> shift & 15;
    finish_with_status(executor, operands,
                       cpu->fpscr & ~(UINT64_C(15) << shift & (STATUS_FX | STATUS_EXCEPTIONS)));
}

EMULATOR(clear_status_bit)
{
    finish_with_status(executor, operands, cpu->fpscr & ~(STATUS_FX >> operands->immediates[0]));
}

EMULATOR(set_status_bit)
{
    uint64_t bit = STATUS_FX >> operands->immediates[0];
    finish_with_status(executor, operands,
                       cpu->fpscr | bit | (bit & STATUS_EXCEPTIONS & ~cpu->fpscr ? STATUS_FX : 0));
}

// The immediates are FLM, L and W.
EMULATOR(write_status_fields)
{
    uint64_t mask = operands->immediates[1] ? UINT64_MAX : 0;
    for (uint32_t index = 0; index < 8; index++)
        if (operands->immediates[0] >> index & 1)
            mask |= UINT64_C(15) << (4 * index + 32 * operands->immediates[2]);
    finish_with_status(executor, operands, (cpu->fpscr & ~mask) | (source_scalar(cpu, operands, 0) & mask));
}

// The immediates are BF, U and W.
EMULATOR(write_status_field)
{
    uint32_t shift = 28 - 4 * operands->immediates[0] + 32 * operands->immediates[2];
    finish_with_status(executor, operands,
                       (cpu->fpscr & ~(UINT64_C(15) << shift)) | (uint64_t)operands->immediates[1] << shift);
}

const struct emulation float_move_emulations[] = {
    {"fmr", change_sign, 0},
    {"fabs xsabsdp", change_sign, CLEARS_SIGN},
    {"fneg xsnegdp", change_sign, FLIPS_SIGN},
    {"fnabs xsnabsdp", change_sign, CLEARS_SIGN | FLIPS_SIGN},
    {"fcpsgn xscpsgndp", copy_sign, 0},
    {"fsel", select_by_sign, 0},
    {"fmrgew", merge_words, 32},
    {"fmrgow", merge_words, 0},
    {"mtvsrd", move_from_gpr, 8},
    {"mtvsrwa", move_from_gpr, 4 | FORM_SIGNED},
    {"mtvsrwz", move_from_gpr, 4},
    {"xsiexpdp", insert_exponent, 0},
    {"xscvspdpn", widen_silently, 0},
    {"xscvdpspn", narrow_silently, 0},
    {"xvcvbf16spn", widen_bfloats, 0},
    {"lxvkq", load_quad_constant, 0},
    {"mffs", read_status, 0},
    {"mffsce", read_status, STATUS_ENABLES},
    {"mffsl", read_status_lightly, 0},
    {"mffscrn", swap_rounding, FROM_REGISTER},
    {"mffscrni", swap_rounding, 0},
    {"mffscdrn", swap_rounding, OF_DECIMAL | FROM_REGISTER},
    {"mffscdrni", swap_rounding, OF_DECIMAL},
    {"mcrfs", move_status_to_cr, 0},
    {"mtfsb0", clear_status_bit, 0},
    {"mtfsb1", set_status_bit, 0},
    {"mtfsf", write_status_fields, 0},
    {"mtfsfi", write_status_field, 0},
    {0},
};
