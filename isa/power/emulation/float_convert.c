// Conversions between formats and integers, and rounding to integral values.
#include "isa/power/emulation/float.h"

#include <math.h>

enum element {
    AS_BFLOAT,
    AS_HALF,
    AS_SINGLE,
    AS_DOUBLE,
    AS_QUAD,
    AS_ROUNDED_DOUBLE, // single precision in double format
    AS_INT32,
    AS_UINT32,
    AS_INT64,
    AS_UINT64,
    AS_INT128,
    AS_UINT128,
};

static const struct {
    uint8_t size;
    bool is_signed;
    struct float_format format; // none for an integer
} elements[] = {
    [AS_BFLOAT] = {2, false, {8, 8}},   [AS_HALF] = {2, false, {11, 5}},
    [AS_SINGLE] = {4, false, {24, 8}},  [AS_DOUBLE] = {8, false, {53, 11}},
    [AS_QUAD] = {16, false, {113, 15}}, [AS_ROUNDED_DOUBLE] = {8, false, {24, 8}},
    [AS_INT32] = {4, true, {0}},        [AS_UINT32] = {4, false, {0}},
    [AS_INT64] = {8, true, {0}},        [AS_UINT64] = {8, false, {0}},
    [AS_INT128] = {16, true, {0}},      [AS_UINT128] = {16, false, {0}},
};

enum {
    FROM_SHIFT = 4,
    TO_SHIFT = 8,
    ELEMENT_MASK = 15,
    BY_MODE = 1 << 12,      // rounds to an integer by FPSCR[RN], and not toward zero
    EXTENDS_WORD = 1 << 13, // to a doubleword, where others repeat it
    ROUNDING_SHIFT = 4,
};

// The shape gives the lanes, each of which holds one element of either type.
#define CONVERSION(shape, from, to) ((shape) | (from) << FROM_SHIFT | (to) << TO_SHIFT)

static enum element type_from(const struct power_operands *operands)
{
    return operands->form >> FROM_SHIFT & ELEMENT_MASK;
}

static enum element type_to(const struct power_operands *operands)
{
    return operands->form >> TO_SHIFT & ELEMENT_MASK;
}

// A halfword lies at the right of its lane, and anything larger at the left.
static struct real read_element(quadword lane, uint32_t lane_bytes, enum element type)
{
    uint32_t size = elements[type].size;
    quadword bits = size == 2 ? (uint16_t)lane : lane >> 8 * (lane_bytes - size);
    if (type < AS_INT32)
        return real_unpack(bits, elements[type].format);
    bool negative = elements[type].is_signed && lane_is_negative(bits, size, 0);
    return real_from_integer(negative ? -sign_extended(bits, size) : bits, negative);
}

// The hardware puts a word in both halves of its doubleword, and compilers count on it.
static inline quadword placed(quadword bits, uint32_t lane_bytes, const struct power_operands *operands)
{
    uint32_t size = elements[type_to(operands)].size;
    if (size == 4 && lane_bytes > size && !(operands->form & EXTENDS_WORD))
        return (uint64_t)splat_word(bits);
    return lane_bytes == sizeof(quadword) && size < lane_bytes ? bits << 64 : bits;
}

__attribute__((noinline)) static void convert_exactly(struct executor *executor,
                                                      const struct power_operands *operands)
{
    const CPUPPCState *cpu = power_cpu(executor);
    enum shape shape = shape_of(operands);
    enum element to = type_to(operands);
    struct float_environment environment = environment_of(cpu, operands);
    uint32_t size = lane_size(shape);
    uint32_t result_class = 0;
    quadword result = 0;
    if (to >= AS_INT32 && !(operands->form & BY_MODE))
        environment.rounding = TOWARD_ZERO;
    FOR_EACH_FLOAT(lane, shape)
    {
        struct real number =
            read_element(lane_of(source_vsr(cpu, operands, 0), size, lane), size, type_from(operands));
        quadword bits;
        if (to >= AS_INT32) {
            bits = real_to_integer(number, 8 * elements[to].size, elements[to].is_signed, &environment);
        } else {
            number = real_round(number, elements[to].format, &environment);
            bits = real_pack(number, to == AS_ROUNDED_DOUBLE ? BINARY64 : elements[to].format);
            result_class = real_class(number, elements[to].format);
        }
        result |= in_lane(placed(bits, size, operands), size, lane);
    }
    if (is_vector(shape))
        finish_vector(executor, operands, result, environment.raised);
    else
        finish_scalar(executor, operands, result, environment.raised,
                      STATUS_FR | STATUS_FI | (to < AS_INT32 ? STATUS_FPRF : 0), result_class);
}

// False unless a double holds the element exactly.
SPECIALIZED bool read_on_host(const CPUPPCState *cpu, const struct power_operands *operands, enum shape shape,
                              uint32_t lane, double *number)
{
    const int64_t exact_limit = INT64_C(1) << 53;
    const ppc_vsr_t *source = &cpu->vsr[operands->sources[0]];
    uint32_t word = shape == VECTOR_SINGLE ? lane : 2 * lane + 1;
    uint32_t doubleword = word / 2;
    switch (type_from(operands)) {
    case AS_SINGLE:
        *number = host_number(cpu, operands->sources[0], VECTOR_SINGLE, word);
        return true;
    case AS_DOUBLE:
        *number = as_double(source->u64[doubleword]);
        return true;
    case AS_INT32:
        *number = source->s32[word];
        return true;
    case AS_UINT32:
        *number = source->u32[word];
        return true;
    case AS_INT64:
    case AS_UINT64:
        *number = (double)source->s64[doubleword];
        return source->s64[doubleword] <= exact_limit &&
               source->s64[doubleword] >= (type_from(operands) == AS_INT64 ? -exact_limit : 0);
    default:
        return false;
    }
}

// False unless the result is in range, and zero or normal.
SPECIALIZED bool write_on_host(const struct power_operands *operands, double exact, double *rounded,
                               uint64_t *bits)
{
    enum element to = type_to(operands);
    if (to >= AS_INT32) {
        double limit = elements[to].size == 4 ? 0x1p31 : 0x1p63;
        if ((operands->form & BY_MODE) || !(exact < limit && exact > (elements[to].is_signed ? -limit : -1)))
            return false;
        *bits = (int64_t)exact;
        *rounded = (double)(int64_t)exact;
        return true;
    }
    if (to < AS_SINGLE || (exact != 0 && !(fabs(exact) >= 0x1p-126 && fabs(exact) <= 0x1p127)))
        return false;
    *rounded = to == AS_DOUBLE ? exact : (float)exact;
    *bits = to == AS_SINGLE ? bits_of_single(exact) : bits_of(*rounded);
    return true;
}

SPECIALIZED bool convert_on_host(CPUPPCState *cpu, const struct power_operands *operands, enum shape shape)
{
    double exact = 0;
    double rounded = 0;
    bool inexact = false;
    quadword result = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        uint64_t bits;
        if (!read_on_host(cpu, operands, shape, lane, &exact) ||
            !write_on_host(operands, exact, &rounded, &bits))
            return false;
        inexact |= rounded != exact;
        result |= in_lane(placed(bits, lane_size(shape), operands), lane_size(shape), lane);
    }
    set_vsr(cpu, operands->target, result);
    if (inexact)
        note_inexact(cpu);
    if (is_vector(shape))
        return true;
    uint32_t status = inexact * STATUS_FI | (fabs(rounded) > fabs(exact)) * STATUS_FR;
    if (type_to(operands) < AS_INT32)
        note_plain_result(cpu, bits_of(rounded), status);
    else
        cpu->fpscr = (cpu->fpscr & ~(uint64_t)(STATUS_FR | STATUS_FI)) | status;
    return true;
}

EMULATOR(convert)
{
    if (!is_in_default_mode(cpu, operands) || !TRY_ON_HOST(convert_on_host))
        convert_exactly(executor, operands);
}

// `reported` is which of XX, FR and FI the instruction may set.
static void round_lanes(struct executor *executor, const struct power_operands *operands,
                        enum rounding rounding, uint32_t reported)
{
    enum shape shape = shape_of(operands);
    struct float_environment environment = {.rounding = rounding};
    struct real number = {0};
    quadword result = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        number = real_round_to_integral(source_real(power_cpu(executor), operands, 0, lane), &environment);
        result |= packed_in_lane(number, shape, lane);
    }
    finish_rounded(executor, operands, result, environment.raised & (reported | ~STATUS_INEXACT), number);
}

SPECIALIZED bool round_on_host(CPUPPCState *cpu, const struct power_operands *operands, enum shape shape)
{
    static double (*const functions[])(double) = {[TOWARD_ZERO] = trunc,
                                                  [TOWARD_POSITIVE] = ceil,
                                                  [TOWARD_NEGATIVE] = floor,
                                                  [TO_NEAREST_AWAY] = round};
    quadword result = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        double number = host_number(cpu, operands->sources[0], shape, lane);
        if (!isfinite(number))
            return false;
        result |= host_number_in_lane(functions[operands->form >> ROUNDING_SHIFT](number), shape, lane);
    }
    set_vsr(cpu, operands->target, result);
    if (!is_vector(shape))
        note_plain_result(cpu, result >> 64, 0);
    return true;
}

EMULATOR(round_in_direction)
{
    if (!is_in_default_mode(cpu, operands) || !TRY_ON_HOST(round_on_host))
        round_lanes(executor, operands, operands->form >> ROUNDING_SHIFT, 0);
}

EMULATOR(round_by_mode)
{
    round_lanes(executor, operands, cpu->fpscr & STATUS_RN, STATUS_INEXACT);
}

// By the R and RMC fields.
static enum rounding quad_rounding(const CPUPPCState *cpu, const struct power_operands *operands)
{
    if (operands->immediates[0])
        return operands->immediates[1];
    return operands->immediates[1] ? cpu->fpscr & STATUS_RN : TO_NEAREST_AWAY;
}

EMULATOR(round_quad)
{
    round_lanes(executor, operands, quad_rounding(cpu, operands), operands->form & STATUS_INEXACT);
}

EMULATOR(round_to_extended)
{
    struct float_environment environment = environment_of(cpu, operands);
    environment.rounding = quad_rounding(cpu, operands);
    struct real number = real_round(source_real(cpu, operands, 0, 0), EXTENDED80, &environment);
    finish_rounded(executor, operands, real_pack(number, BINARY128), environment.raised, number);
}

#define DIRECTED(shape, rounding) ((shape) | (rounding) << ROUNDING_SHIFT)

const struct emulation float_convert_emulations[] = {
    {"fcfid xscvsxddp", convert, CONVERSION(SCALAR_DOUBLE, AS_INT64, AS_DOUBLE)},
    {"fcfidu xscvuxddp", convert, CONVERSION(SCALAR_DOUBLE, AS_UINT64, AS_DOUBLE)},
    {"fcfids xscvsxdsp", convert, CONVERSION(SCALAR_DOUBLE, AS_INT64, AS_ROUNDED_DOUBLE)},
    {"fcfidus xscvuxdsp", convert, CONVERSION(SCALAR_DOUBLE, AS_UINT64, AS_ROUNDED_DOUBLE)},
    {"frsp xsrsp", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_ROUNDED_DOUBLE)},
    {"fctidz xscvdpsxds", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_INT64)},
    {"fctiduz xscvdpuxds", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_UINT64)},
    {"fctiwz", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_INT32) | EXTENDS_WORD},
    {"fctiwuz", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_UINT32) | EXTENDS_WORD},
    {"xscvdpsxws", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_INT32)},
    {"xscvdpuxws", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_UINT32)},
    {"fctid", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_INT64) | BY_MODE},
    {"fctidu", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_UINT64) | BY_MODE},
    {"fctiw", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_INT32) | BY_MODE | EXTENDS_WORD},
    {"fctiwu", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_UINT32) | BY_MODE | EXTENDS_WORD},
    {"xscvdpsp", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_SINGLE)},
    {"xscvspdp", convert, CONVERSION(SCALAR_DOUBLE, AS_SINGLE, AS_DOUBLE)},
    {"xscvdphp", convert, CONVERSION(SCALAR_DOUBLE, AS_DOUBLE, AS_HALF)},
    {"xscvhpdp", convert, CONVERSION(SCALAR_DOUBLE, AS_HALF, AS_DOUBLE)},

    {"xscvdpqp", convert, CONVERSION(SCALAR_QUAD, AS_DOUBLE, AS_QUAD)},
    {"xscvsdqp", convert, CONVERSION(SCALAR_QUAD, AS_INT64, AS_QUAD)},
    {"xscvudqp", convert, CONVERSION(SCALAR_QUAD, AS_UINT64, AS_QUAD)},
    {"xscvsqqp", convert, CONVERSION(SCALAR_QUAD, AS_INT128, AS_QUAD)},
    {"xscvuqqp", convert, CONVERSION(SCALAR_QUAD, AS_UINT128, AS_QUAD)},
    {"xscvqpdp", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_DOUBLE)},
    {"xscvqpswz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_INT32) | EXTENDS_WORD},
    {"xscvqpuwz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_UINT32) | EXTENDS_WORD},
    {"xscvqpsdz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_INT64)},
    {"xscvqpudz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_UINT64)},
    {"xscvqpsqz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_INT128)},
    {"xscvqpuqz", convert, CONVERSION(SCALAR_QUAD, AS_QUAD, AS_UINT128)},

    {"xvcvdpsp", convert, CONVERSION(VECTOR_DOUBLE, AS_DOUBLE, AS_SINGLE)},
    {"xvcvdpsxds", convert, CONVERSION(VECTOR_DOUBLE, AS_DOUBLE, AS_INT64)},
    {"xvcvdpsxws", convert, CONVERSION(VECTOR_DOUBLE, AS_DOUBLE, AS_INT32)},
    {"xvcvdpuxds", convert, CONVERSION(VECTOR_DOUBLE, AS_DOUBLE, AS_UINT64)},
    {"xvcvdpuxws", convert, CONVERSION(VECTOR_DOUBLE, AS_DOUBLE, AS_UINT32)},
    {"xvcvspdp", convert, CONVERSION(VECTOR_DOUBLE, AS_SINGLE, AS_DOUBLE)},
    {"xvcvspsxds", convert, CONVERSION(VECTOR_DOUBLE, AS_SINGLE, AS_INT64)},
    {"xvcvspuxds", convert, CONVERSION(VECTOR_DOUBLE, AS_SINGLE, AS_UINT64)},
    {"xvcvsxddp", convert, CONVERSION(VECTOR_DOUBLE, AS_INT64, AS_DOUBLE)},
    {"xvcvsxdsp", convert, CONVERSION(VECTOR_DOUBLE, AS_INT64, AS_SINGLE)},
    {"xvcvsxwdp", convert, CONVERSION(VECTOR_DOUBLE, AS_INT32, AS_DOUBLE)},
    {"xvcvuxddp", convert, CONVERSION(VECTOR_DOUBLE, AS_UINT64, AS_DOUBLE)},
    {"xvcvuxdsp", convert, CONVERSION(VECTOR_DOUBLE, AS_UINT64, AS_SINGLE)},
    {"xvcvuxwdp", convert, CONVERSION(VECTOR_DOUBLE, AS_UINT32, AS_DOUBLE)},
    {"xvcvspsxws", convert, CONVERSION(VECTOR_SINGLE, AS_SINGLE, AS_INT32)},
    {"xvcvspuxws", convert, CONVERSION(VECTOR_SINGLE, AS_SINGLE, AS_UINT32)},
    {"xvcvsxwsp", convert, CONVERSION(VECTOR_SINGLE, AS_INT32, AS_SINGLE)},
    {"xvcvuxwsp", convert, CONVERSION(VECTOR_SINGLE, AS_UINT32, AS_SINGLE)},
    {"xvcvhpsp", convert, CONVERSION(VECTOR_SINGLE, AS_HALF, AS_SINGLE)},
    {"xvcvsphp", convert, CONVERSION(VECTOR_SINGLE, AS_SINGLE, AS_HALF)},
    {"xvcvspbf16", convert, CONVERSION(VECTOR_SINGLE, AS_SINGLE, AS_BFLOAT)},

    {"frin xsrdpi", round_in_direction, DIRECTED(SCALAR_DOUBLE, TO_NEAREST_AWAY)},
    {"friz xsrdpiz", round_in_direction, DIRECTED(SCALAR_DOUBLE, TOWARD_ZERO)},
    {"frip xsrdpip", round_in_direction, DIRECTED(SCALAR_DOUBLE, TOWARD_POSITIVE)},
    {"frim xsrdpim", round_in_direction, DIRECTED(SCALAR_DOUBLE, TOWARD_NEGATIVE)},
    {"xvrdpi", round_in_direction, DIRECTED(VECTOR_DOUBLE, TO_NEAREST_AWAY)},
    {"xvrdpiz", round_in_direction, DIRECTED(VECTOR_DOUBLE, TOWARD_ZERO)},
    {"xvrdpip", round_in_direction, DIRECTED(VECTOR_DOUBLE, TOWARD_POSITIVE)},
    {"xvrdpim", round_in_direction, DIRECTED(VECTOR_DOUBLE, TOWARD_NEGATIVE)},
    {"xvrspi", round_in_direction, DIRECTED(VECTOR_SINGLE, TO_NEAREST_AWAY)},
    {"xvrspiz", round_in_direction, DIRECTED(VECTOR_SINGLE, TOWARD_ZERO)},
    {"xvrspip", round_in_direction, DIRECTED(VECTOR_SINGLE, TOWARD_POSITIVE)},
    {"xvrspim", round_in_direction, DIRECTED(VECTOR_SINGLE, TOWARD_NEGATIVE)},
    {"xsrdpic", round_by_mode, SCALAR_DOUBLE},
    {"xvrdpic", round_by_mode, VECTOR_DOUBLE},
    {"xvrspic", round_by_mode, VECTOR_SINGLE},
    {"xsrqpi", round_quad, SCALAR_QUAD},
    {"xsrqpix", round_quad, SCALAR_QUAD | STATUS_XX | STATUS_FI},
    {"xsrqpxp", round_to_extended, SCALAR_QUAD},
    {0},
};
