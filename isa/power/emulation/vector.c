// Vector arithmetic: that of ISA 3.1, and what Unicorn gets wrong of the older. Also the steps of the C
// library's string functions, which Unicorn takes a byte at a time.
#include "isa/power/emulation/emulation.h"
#include "isa/quadruple.h"

enum {
    REMAINDER = FIRST_OWN_FORM,
    EXTENDED = FIRST_OWN_FORM << 1,
    HIGH_HALF = FIRST_OWN_FORM,
    CARRY_OUT = FIRST_OWN_FORM,
    INSERTS = FIRST_OWN_FORM,
    MASKS = FIRST_OWN_FORM << 1,
    RIGHTWARD = FIRST_OWN_FORM,
    FOR_EQUALITY = FIRST_OWN_FORM,
    EXPONENTIAL = FIRST_OWN_FORM,
    OR_ZERO = FIRST_OWN_FORM << 1,
};

// Extended to 128 bits as the form says.
static inline quadword source_lane(const CPUPPCState *cpu, const struct power_operands *operands,
                                   uint32_t index, uint32_t lane)
{
    quadword value = lane_of(source_vsr(cpu, operands, index), element_size(operands), lane);
    return operands->form & FORM_SIGNED ? sign_extended(value, element_size(operands)) : value;
}

// The low bits of (dividend << width) / divisor.
static quadword extended_quotient(quadword dividend, quadword divisor, uint32_t width)
{
    if (width < 128)
        return (dividend << width) / divisor;
    quadword remainder = dividend % divisor;
    quadword quotient = 0;
    for (uint32_t bit = 0; bit < width; bit++) {
        bool fits = remainder >> 127 || remainder << 1 >= divisor;
        remainder = (remainder << 1) - (fits ? divisor : 0);
        quotient = quotient << 1 | fits;
    }
    return quotient;
}

// Division by zero is undefined, and is division by one here.
EMULATOR(divide)
{
    uint32_t size = element_size(operands);
    quadword result = 0;
    FOR_EACH_LANE(lane, size)
    {
        quadword dividend = source_lane(cpu, operands, 0, lane);
        quadword divisor = source_lane(cpu, operands, 1, lane);
        bool negative = (operands->form & FORM_SIGNED) && dividend >> 127;
        bool negative_divisor = (operands->form & FORM_SIGNED) && divisor >> 127;
        dividend = negative ? -dividend : dividend;
        divisor = !divisor ? 1 : negative_divisor ? -divisor : divisor;
        quadword value = operands->form & REMAINDER  ? dividend % divisor
                         : operands->form & EXTENDED ? extended_quotient(dividend, divisor, 8 * size)
                                                     : dividend / divisor;
        negative ^= negative_divisor && !(operands->form & REMAINDER);
        result |= in_lane(negative ? -value : value, size, lane);
    }
    set_vsr(cpu, operands->target, result);
}

static inline quadword lane_product(const CPUPPCState *cpu, const struct power_operands *operands,
                                    uint32_t lane)
{
    return source_lane(cpu, operands, 0, lane) * source_lane(cpu, operands, 1, lane);
}

EMULATOR(multiply)
{
    uint32_t size = element_size(operands);
    quadword result = 0;
    FOR_EACH_LANE(lane, size)
    result |=
        in_lane(lane_product(cpu, operands, lane) >> (operands->form & HIGH_HALF ? 8 * size : 0), size, lane);
    set_vsr(cpu, operands->target, result);
}

// The even doubleword is the high one.
EMULATOR(multiply_widening)
{
    set_vsr(cpu, operands->target, lane_product(cpu, operands, operands->form & HIGH_HALF ? 1 : 0));
}

EMULATOR(multiply_sum)
{
    quadword sum = source_vsr(cpu, operands, 2);
    uint32_t carries = 0;
    for (uint32_t lane = 0; lane < 2; lane++)
        carries += __builtin_add_overflow(sum, lane_product(cpu, operands, lane), &sum);
    set_vsr(cpu, operands->target, operands->form & CARRY_OUT ? carries : sum);
}

// The low three bytes of the control are the first and last bits of the mask, and the count.
EMULATOR(rotate)
{
    uint32_t size = element_size(operands);
    uint32_t width = 8 * size;
    quadword result = 0;
    FOR_EACH_LANE(lane, size)
    {
        quadword value = source_lane(cpu, operands, 0, lane);
        uint64_t control =
            size == sizeof(quadword) ? source_scalar(cpu, operands, 1) : source_lane(cpu, operands, 1, lane);
        uint32_t first = (control >> 16) % width;
        uint32_t last = (control >> 8) % width;
        quadword mask = (element_mask(size) >> first) ^ (element_mask(size) >> last >> 1);
        mask = !(operands->form & (INSERTS | MASKS)) ? element_mask(size) : first > last ? ~mask : mask;
        value = (value << control % width | value >> (width - control % width) % width) & mask;
        if (operands->form & INSERTS)
            value |= source_lane(cpu, operands, 2, lane) & ~mask;
        result |= in_lane(value, size, lane);
    }
    set_vsr(cpu, operands->target, result);
}

EMULATOR(shift_quadword)
{
    quadword value = source_vsr(cpu, operands, 0);
    uint32_t count = source_scalar(cpu, operands, 1) % 128;
    if (operands->form & FORM_SIGNED)
        value = (quadword)((__int128)value >> count);
    else
        value = operands->form & RIGHTWARD ? value >> count : value << count;
    set_vsr(cpu, operands->target, value);
}

static uint32_t order_of(const CPUPPCState *cpu, const struct power_operands *operands)
{
    quadword bias = (quadword)(operands->form & FORM_SIGNED ? 1 : 0) << 127;
    quadword left = source_vsr(cpu, operands, 0) ^ bias;
    quadword right = source_vsr(cpu, operands, 1) ^ bias;
    return left < right ? CR_LT : left > right ? CR_GT : CR_EQ;
}

EMULATOR(compare_quadwords)
{
    cpu->crf[operands->target] = order_of(cpu, operands);
}

EMULATOR(compare_to_mask)
{
    bool holds = order_of(cpu, operands) == (operands->form & FOR_EQUALITY ? CR_EQ : CR_GT);
    set_vsr(cpu, operands->target, -(quadword)holds);
    if (operands->sets_cr6)
        cpu->crf[6] = holds ? CR_LT : CR_EQ;
}

EMULATOR(compare_bytes)
{
    int8_t __attribute__((vector_size(sizeof(quadword)))) left, right, holds;
    memcpy(&left, &cpu->vsr[operands->sources[0]], sizeof(left));
    memcpy(&right, &cpu->vsr[operands->sources[1]], sizeof(right));
    holds = operands->form & FOR_EQUALITY ? left == right : left != right;
    if (operands->form & OR_ZERO)
        holds |= left == 0;
    memcpy(&cpu->vsr[operands->target], &holds, sizeof(holds));
    quadword mask = get_vsr(cpu, operands->target);
    if (operands->sets_cr6)
        cpu->crf[6] = (~mask ? 0 : CR_LT) | (mask ? 0 : CR_EQ);
}

EMULATOR(shift_pair_by_bytes)
{
    uint32_t count = 8 * operands->immediates[0];
    set_vsr(cpu, operands->target,
            source_vsr(cpu, operands, 0) << count | source_vsr(cpu, operands, 1) >> 1 >> (127 - count));
}

EMULATOR(extend_doubleword)
{
    set_vsr(cpu, operands->target, sign_extended(source_vsr(cpu, operands, 0), sizeof(uint64_t)));
}

EMULATOR(under_mask)
{
    quadword values = source_vsr(cpu, operands, 0);
    quadword masks = source_vsr(cpu, operands, 1);
    set_vsr(cpu, operands->target,
            join(power_under_mask(operands->form, values >> 64, masks >> 64),
                 power_under_mask(operands->form, values, masks)));
}

// The immediate is a truth table, from the left.
EMULATOR(evaluate)
{
    quadword result = 0;
    for (uint32_t row = 0; row < 8; row++) {
        quadword term = -(quadword)(operands->immediates[0] >> (7 - row) & 1);
        for (uint32_t index = 0; index < 3; index++)
            term &= source_vsr(cpu, operands, index) ^ ((quadword)(row >> (2 - index) & 1) - 1);
        result |= term;
    }
    set_vsr(cpu, operands->target, result);
}

EMULATOR(test_low_bits)
{
    quadword low_bits = splat_word(0x01010101);
    quadword found = source_vsr(cpu, operands, 0) & low_bits;
    cpu->crf[operands->target] = found == low_bits ? CR_LT : !found ? CR_EQ : 0;
}

// On overflow the digits are undefined, and are 0 here.
EMULATOR(convert_to_decimal)
{
    enum {
        PLUS = 12,
        MINUS = 13,
        OTHER_PLUS = 15,
    };
    __int128 number = (__int128)source_vsr(cpu, operands, 0);
    quadword magnitude = number < 0 ? -(quadword)number : (quadword)number;
    quadword digits = 0;
    for (uint32_t place = 4; place < 128; place += 4, magnitude /= 10)
        digits |= magnitude % 10 << place;
    uint32_t sign = number < 0 ? MINUS : operands->immediates[0] ? OTHER_PLUS : PLUS;
    set_vsr(cpu, operands->target, (magnitude ? 0 : digits) | sign);
    cpu->crf[6] = (number < 0 ? CR_LT : number > 0 ? CR_GT : CR_EQ) | (magnitude ? CR_SO : 0);
}

static float flushed(const CPUPPCState *cpu, float number)
{
    return (cpu->vscr & VSCR_NON_JAVA) && fpclassify(number) == FP_SUBNORMAL ? copysignf(0, number) : number;
}

// Unicorn's series diverge.
EMULATOR(estimate)
{
    const uint32_t quiet_bit = 1 << 22;
    for (uint32_t lane = 0; lane < 4; lane++) {
        uint32_t bits = cpu->vsr[operands->sources[0]].u32[lane];
        float number;
        memcpy(&number, &bits, sizeof(number));
        number = flushed(cpu, number);
        if (isnan(number)) {
            bits |= quiet_bit;
        } else {
            number = operands->form & EXPONENTIAL ? flushed(cpu, (float)exp2f128(number))
                     : number < 0                 ? NAN
                                                  : (float)log2f128(number);
            memcpy(&bits, &number, sizeof(bits));
        }
        cpu->vsr[operands->target].u32[lane] = bits;
    }
}

EMULATOR(move_to_vscr)
{
    power_set_vscr(cpu, source_vsr(cpu, operands, 0));
}

const struct emulation vector_emulations[] = {
    {"vdivsw", divide, 4 | FORM_SIGNED},
    {"vdivsd", divide, 8 | FORM_SIGNED},
    {"vdivsq", divide, 16 | FORM_SIGNED},
    {"vdivuw", divide, 4},
    {"vdivud", divide, 8},
    {"vdivuq", divide, 16},
    {"vdivesw", divide, 4 | EXTENDED | FORM_SIGNED},
    {"vdivesd", divide, 8 | EXTENDED | FORM_SIGNED},
    {"vdivesq", divide, 16 | EXTENDED | FORM_SIGNED},
    {"vdiveuw", divide, 4 | EXTENDED},
    {"vdiveud", divide, 8 | EXTENDED},
    {"vdiveuq", divide, 16 | EXTENDED},
    {"vmodsw", divide, 4 | REMAINDER | FORM_SIGNED},
    {"vmodsd", divide, 8 | REMAINDER | FORM_SIGNED},
    {"vmodsq", divide, 16 | REMAINDER | FORM_SIGNED},
    {"vmoduw", divide, 4 | REMAINDER},
    {"vmodud", divide, 8 | REMAINDER},
    {"vmoduq", divide, 16 | REMAINDER},
    {"vmulld", multiply, 8},
    {"vmulhsw", multiply, 4 | HIGH_HALF | FORM_SIGNED},
    {"vmulhsd", multiply, 8 | HIGH_HALF | FORM_SIGNED},
    {"vmulhuw", multiply, 4 | HIGH_HALF},
    {"vmulhud", multiply, 8 | HIGH_HALF},
    {"vmulesd", multiply_widening, 8 | HIGH_HALF | FORM_SIGNED},
    {"vmuleud", multiply_widening, 8 | HIGH_HALF},
    {"vmulosd", multiply_widening, 8 | FORM_SIGNED},
    {"vmuloud", multiply_widening, 8},
    {"vmsumudm", multiply_sum, 8},
    {"vmsumcud", multiply_sum, 8 | CARRY_OUT},
    {"vrlq", rotate, 16},
    {"vrlwmi", rotate, 4 | INSERTS},
    {"vrldmi", rotate, 8 | INSERTS},
    {"vrlqmi", rotate, 16 | INSERTS},
    {"vrlwnm", rotate, 4 | MASKS},
    {"vrldnm", rotate, 8 | MASKS},
    {"vrlqnm", rotate, 16 | MASKS},
    {"vslq", shift_quadword, 0},
    {"vsrq", shift_quadword, RIGHTWARD},
    {"vsraq", shift_quadword, FORM_SIGNED},
    {"vcmpsq", compare_quadwords, FORM_SIGNED},
    {"vcmpuq", compare_quadwords, 0},
    {"vcmpequq", compare_to_mask, FOR_EQUALITY},
    {"vcmpgtsq", compare_to_mask, FORM_SIGNED},
    {"vcmpgtuq", compare_to_mask, 0},
    {"vcmpequb", compare_bytes, FOR_EQUALITY},
    {"vcmpneb", compare_bytes, 0},
    {"vcmpnezb", compare_bytes, OR_ZERO},
    {"vsldoi", shift_pair_by_bytes, 0},
    {"vextsd2q", extend_doubleword, 0},
    {"vpdepd", under_mask, MASKED_DEPOSIT},
    {"vpextd", under_mask, MASKED_EXTRACT},
    {"vcfuged", under_mask, MASKED_CENTRIFUGE},
    {"vclzdm", under_mask, MASKED_LEADING_ZEROS},
    {"vctzdm", under_mask, MASKED_TRAILING_ZEROS},
    {"xxeval", evaluate, 0},
    {"xvtlsbb", test_low_bits, 0},
    {"bcdcfsq.", convert_to_decimal, 0},
    {"vexptefp", estimate, EXPONENTIAL},
    {"vlogefp", estimate, 0},
    {"mtvscr", move_to_vscr, 0},
    {0},
};
