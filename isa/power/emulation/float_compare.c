// Floating-point comparisons, minimum and maximum, and tests of class.
#include "isa/power/emulation/float.h"

enum {
    WANTED_SHIFT = 4, // the outcomes that make a mask true, or that pick the first operand
    WANTS_EQUAL = RESULT_EQUAL << WANTED_SHIFT,
    WANTS_GREATER = RESULT_GREATER << WANTED_SHIFT,
    WANTS_LESS = RESULT_LESS << WANTED_SHIFT,
    ORDERED = 1 << 8,
    C_RULES = 1 << 9,
    JAVA_RULES = 1 << 10,
};

static bool is_wanted(const struct power_operands *operands, uint32_t outcome)
{
    return operands->form & outcome << WANTED_SHIFT;
}

static uint32_t exceptions_of(const CPUPPCState *cpu, const struct power_operands *operands, struct real left,
                              struct real right)
{
    bool signalling = real_is_signalling(left) || real_is_signalling(right);
    bool unordered = (operands->form & ORDERED) && (left.kind == REAL_NAN || right.kind == REAL_NAN);
    return (signalling ? STATUS_VXSNAN : 0) |
           (unordered && !(signalling && (cpu->fpscr & STATUS_VE)) ? STATUS_VXVC : 0);
}

static void set_condition(CPUPPCState *cpu, const struct power_operands *operands, uint32_t outcome)
{
    cpu->crf[operands->target] = outcome;
    cpu->fpscr = (cpu->fpscr & ~(uint64_t)STATUS_FPCC) | outcome << STATUS_FPRF_SHIFT;
}

static struct real scalar_real(const CPUPPCState *cpu, const struct power_operands *operands, uint32_t index)
{
    return source_real(cpu, operands, index, shape_of(operands) != SCALAR_QUAD);
}

EMULATOR(compare)
{
    struct real left = scalar_real(cpu, operands, 0);
    struct real right = scalar_real(cpu, operands, 1);
    set_condition(cpu, operands, real_compare(left, right));
    finish_with_exceptions(executor, operands, exceptions_of(cpu, operands, left, right));
}

// 0 if there is a NaN.
SPECIALIZED uint32_t host_outcome(const CPUPPCState *cpu, const struct power_operands *operands,
                                  enum shape shape, uint32_t lane)
{
    double left = host_number(cpu, operands->sources[0], shape, lane);
    double right = host_number(cpu, operands->sources[1], shape, lane);
    return (left < right) * RESULT_LESS | (left > right) * RESULT_GREATER | (left == right) * RESULT_EQUAL;
}

// Sets the lanes of `mask` that have a wanted outcome. False if there is a NaN.
SPECIALIZED bool mask_on_host(const CPUPPCState *cpu, const struct power_operands *operands, enum shape shape,
                              quadword *mask)
{
    bool ordered = true;
    *mask = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        uint32_t outcome = host_outcome(cpu, operands, shape, lane);
        ordered &= outcome != 0;
        *mask |= in_lane(-(quadword)is_wanted(operands, outcome), lane_size(shape), lane);
    }
    return ordered;
}

static void compare_doubles(struct executor *executor, const struct instruction *instruction)
{
    CPUPPCState *cpu = power_cpu(executor);
    const struct power_operands *operands = operands_of(instruction);
    uint32_t outcome = host_outcome(cpu, operands, SCALAR_DOUBLE, 1);
    if (outcome)
        set_condition(cpu, operands, outcome);
    else
        compare(executor, instruction);
}

EMULATOR(compare_exponents)
{
    struct float_format format = stored_format(shape_of(operands));
    quadword left = source_vsr(cpu, operands, 0) << 1 >> (128 - format.exponent_bits);
    quadword right = source_vsr(cpu, operands, 1) << 1 >> (128 - format.exponent_bits);
    if (scalar_real(cpu, operands, 0).kind == REAL_NAN || scalar_real(cpu, operands, 1).kind == REAL_NAN)
        set_condition(cpu, operands, RESULT_UNORDERED);
    else
        set_condition(cpu, operands,
                      left < right   ? RESULT_LESS
                      : left > right ? RESULT_GREATER
                                     : RESULT_EQUAL);
}

static void summarize_mask(CPUPPCState *cpu, const struct power_operands *operands, quadword mask)
{
    if (operands->sets_cr6)
        cpu->crf[6] = !~mask ? CR_LT : !mask ? CR_EQ : 0;
}

SPECIALIZED bool compare_on_host(CPUPPCState *cpu, const struct power_operands *operands, enum shape shape)
{
    quadword mask;
    if (!mask_on_host(cpu, operands, shape, &mask))
        return false;
    summarize_mask(cpu, operands, mask);
    set_vsr(cpu, operands->target, mask);
    return true;
}

EMULATOR(compare_to_mask)
{
    if (TRY_ON_HOST(compare_on_host))
        return;
    enum shape shape = shape_of(operands);
    uint32_t raised = 0;
    quadword result = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        struct real left = source_real(cpu, operands, 0, lane);
        struct real right = source_real(cpu, operands, 1, lane);
        raised |= exceptions_of(cpu, operands, left, right);
        result |= in_lane(-(quadword)is_wanted(operands, real_compare(left, right)), lane_size(shape), lane);
    }
    summarize_mask(cpu, operands, result);
    finish_vector(executor, operands, result, raised);
}

static struct real extreme_of(const struct power_operands *operands, struct real left, struct real right)
{
    uint32_t outcome = real_compare(left, right);
    if (operands->form & C_RULES)
        return is_wanted(operands, outcome) ? left : right;
    if (outcome == RESULT_EQUAL)
        outcome = left.negative ? RESULT_LESS : RESULT_GREATER;
    if (outcome != RESULT_UNORDERED)
        return is_wanted(operands, outcome) ? left : right;
    struct real first_nan = left.kind == REAL_NAN ? left : right;
    if (operands->form & JAVA_RULES)
        return first_nan;
    if (real_is_signalling(first_nan))
        return real_round_to_integral(first_nan, &(struct float_environment){0});
    return right.kind == REAL_NAN ? left : right;
}

// Equal numbers differ at most in the sign of a zero, which the maximum clears and the minimum keeps.
SPECIALIZED bool pick_on_host(CPUPPCState *cpu, const struct power_operands *operands, enum shape shape)
{
    quadword first_wins;
    if (!mask_on_host(cpu, operands, shape, &first_wins))
        return false;
    quadword left = source_vsr(cpu, operands, 0);
    quadword result = (left & first_wins) | (source_vsr(cpu, operands, 1) & ~first_wins);
    quadword signs = shape == VECTOR_SINGLE ? splat_word(1U << 31) : join(1ULL << 63, 1ULL << 63);
    if (!(operands->form & C_RULES))
        result = operands->form & WANTS_LESS ? result | (left & signs) : result & (left | ~signs);
    set_vsr(cpu, operands->target, is_vector(shape) ? result : result >> 64 << 64);
    return true;
}

EMULATOR(pick_extreme)
{
    if (TRY_ON_HOST(pick_on_host))
        return;
    enum shape shape = shape_of(operands);
    uint32_t raised = 0;
    quadword result = 0;
    FOR_EACH_FLOAT(lane, shape)
    {
        struct real left = source_real(cpu, operands, 0, lane);
        struct real right = source_real(cpu, operands, 1, lane);
        raised |= exceptions_of(cpu, operands, left, right);
        result |= packed_in_lane(extreme_of(operands, left, right), shape, lane);
    }
    finish_vector(executor, operands, result, raised);
}

EMULATOR(test_class)
{
    // The bits of DCMX. That of a positive number is the next higher.
    enum {
        NEGATIVE_DENORMAL = 1,
        NEGATIVE_ZERO = 4,
        NEGATIVE_INFINITY = 16,
        NOT_A_NUMBER = 64,
    };
    struct real number = scalar_real(cpu, operands, 0);
    uint32_t negative_class = real_is_denormal(number, rounded_format(shape_of(operands))) ? NEGATIVE_DENORMAL
                              : number.kind == REAL_ZERO                                   ? NEGATIVE_ZERO
                              : number.kind == REAL_INFINITE                               ? NEGATIVE_INFINITY
                                                                                           : 0;
    uint32_t its_class = number.kind == REAL_NAN ? NOT_A_NUMBER : negative_class << !number.negative;
    uint64_t bits = source_scalar(cpu, operands, 0);
    bool not_single =
        shape_of(operands) == SCALAR_SINGLE && power_single_to_double(power_double_to_single(bits)) != bits;
    set_condition(cpu, operands,
                  (number.negative ? CR_LT : 0) | (its_class & operands->immediates[0] ? CR_EQ : 0) |
                      not_single);
}

const struct emulation float_compare_emulations[] = {
    {"fcmpu xscmpudp", compare_doubles, SCALAR_DOUBLE},
    {"fcmpo xscmpodp", compare_doubles, SCALAR_DOUBLE | ORDERED},
    {"xscmpuqp", compare, SCALAR_QUAD},
    {"xscmpoqp", compare, SCALAR_QUAD | ORDERED},
    {"xscmpexpdp", compare_exponents, SCALAR_DOUBLE},
    {"xscmpexpqp", compare_exponents, SCALAR_QUAD},
    {"xscmpeqdp", compare_to_mask, SCALAR_DOUBLE | WANTS_EQUAL},
    {"xscmpeqqp", compare_to_mask, SCALAR_QUAD | WANTS_EQUAL},
    {"xvcmpeqdp", compare_to_mask, VECTOR_DOUBLE | WANTS_EQUAL},
    {"xvcmpeqsp", compare_to_mask, VECTOR_SINGLE | WANTS_EQUAL},
    {"xscmpgedp", compare_to_mask, SCALAR_DOUBLE | ORDERED | WANTS_GREATER | WANTS_EQUAL},
    {"xscmpgeqp", compare_to_mask, SCALAR_QUAD | ORDERED | WANTS_GREATER | WANTS_EQUAL},
    {"xvcmpgedp", compare_to_mask, VECTOR_DOUBLE | ORDERED | WANTS_GREATER | WANTS_EQUAL},
    {"xvcmpgesp", compare_to_mask, VECTOR_SINGLE | ORDERED | WANTS_GREATER | WANTS_EQUAL},
    {"xscmpgtdp", compare_to_mask, SCALAR_DOUBLE | ORDERED | WANTS_GREATER},
    {"xscmpgtqp", compare_to_mask, SCALAR_QUAD | ORDERED | WANTS_GREATER},
    {"xvcmpgtdp", compare_to_mask, VECTOR_DOUBLE | ORDERED | WANTS_GREATER},
    {"xvcmpgtsp", compare_to_mask, VECTOR_SINGLE | ORDERED | WANTS_GREATER},
    {"xsmaxdp", pick_extreme, SCALAR_DOUBLE | WANTS_GREATER},
    {"xsmindp", pick_extreme, SCALAR_DOUBLE | WANTS_LESS},
    {"xvmaxdp", pick_extreme, VECTOR_DOUBLE | WANTS_GREATER},
    {"xvmindp", pick_extreme, VECTOR_DOUBLE | WANTS_LESS},
    {"xvmaxsp", pick_extreme, VECTOR_SINGLE | WANTS_GREATER},
    {"xvminsp", pick_extreme, VECTOR_SINGLE | WANTS_LESS},
    {"xsmaxcdp", pick_extreme, SCALAR_DOUBLE | C_RULES | WANTS_GREATER},
    {"xsmincdp", pick_extreme, SCALAR_DOUBLE | C_RULES | WANTS_LESS},
    {"xsmaxcqp", pick_extreme, SCALAR_QUAD | C_RULES | WANTS_GREATER},
    {"xsmincqp", pick_extreme, SCALAR_QUAD | C_RULES | WANTS_LESS},
    {"xsmaxjdp", pick_extreme, SCALAR_DOUBLE | JAVA_RULES | WANTS_GREATER},
    {"xsminjdp", pick_extreme, SCALAR_DOUBLE | JAVA_RULES | WANTS_LESS},
    {"xststdcdp", test_class, SCALAR_DOUBLE},
    {"xststdcsp", test_class, SCALAR_SINGLE},
    {"xststdcqp", test_class, SCALAR_QUAD},
    {0},
};
