#include "isa/power/emulation/real.h"

#define TOP_BIT ((quadword)1 << 127)

enum {
    RESULT_BITS = 116 // of a quotient or a root: quadruple precision and guard bits
};

// A significand of 256 bits.
struct wide {
    quadword high;
    quadword low;
};

static int32_t leading_zeros(quadword value)
{
    uint64_t high = value >> 64;
    return high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)value);
}

static int32_t bias_of(struct float_format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

static struct real special(enum real_kind kind, bool negative)
{
    return (struct real){.kind = kind, .negative = negative};
}

// integer * 2^scale
static struct real scaled(quadword integer, int32_t scale, bool negative)
{
    if (!integer)
        return special(REAL_ZERO, negative);
    int32_t shift = leading_zeros(integer);
    return (struct real){integer << shift, scale + 127 - shift, REAL_FINITE, negative};
}

struct real real_from_integer(quadword magnitude, bool negative)
{
    return scaled(magnitude, 0, negative);
}

// ---- Formats

struct real real_unpack(quadword bits, struct float_format format)
{
    int32_t fraction_bits = format.precision - 1;
    int32_t all_ones = (1 << format.exponent_bits) - 1;
    int32_t biased = (int32_t)(bits >> fraction_bits) & all_ones;
    bool negative = bits >> (fraction_bits + format.exponent_bits) & 1;
    quadword fraction = bits << (128 - fraction_bits);
    if (biased == all_ones)
        return (struct real){fraction, 0, fraction ? REAL_NAN : REAL_INFINITE, negative};
    if (!biased)
        return scaled(fraction, 1 - bias_of(format) - 128, negative);
    return (struct real){TOP_BIT | fraction >> 1, biased - bias_of(format), REAL_FINITE, negative};
}

quadword real_pack(struct real number, struct float_format format)
{
    int32_t fraction_bits = format.precision - 1;
    int32_t all_ones = (1 << format.exponent_bits) - 1;
    int32_t biased = number.exponent + bias_of(format);
    quadword sign = (quadword)number.negative << (fraction_bits + format.exponent_bits);
    quadword infinity = sign | (quadword)all_ones << fraction_bits;
    if (number.kind == REAL_NAN)
        return infinity | number.significand >> (128 - fraction_bits);
    if (number.kind == REAL_ZERO)
        return sign;
    if (number.kind == REAL_INFINITE || biased >= all_ones)
        return infinity;
    if (biased > 0)
        return sign | (quadword)biased << fraction_bits | number.significand << 1 >> (128 - fraction_bits);
    return biased <= -fraction_bits ? sign : sign | number.significand >> (128 - fraction_bits - biased);
}

bool real_is_denormal(struct real number, struct float_format format)
{
    return number.kind == REAL_FINITE && number.exponent < 1 - bias_of(format);
}

uint32_t real_class(struct real number, struct float_format format)
{
    uint32_t side = number.negative ? RESULT_LESS : RESULT_GREATER;
    switch (number.kind) {
    case REAL_NAN:
        return RESULT_CLASS | RESULT_UNORDERED;
    case REAL_INFINITE:
        return side | RESULT_UNORDERED;
    case REAL_ZERO:
        return RESULT_EQUAL | (number.negative ? RESULT_CLASS : 0);
    default:
        return side | (real_is_denormal(number, format) ? RESULT_CLASS : 0);
    }
}

// ---- Rounding

static bool rounds_up(enum rounding rounding, bool negative, bool odd, bool half, bool rest)
{
    switch (rounding) {
    case TO_NEAREST_EVEN:
        return half && (rest || odd);
    case TO_NEAREST_AWAY:
        return half;
    case TOWARD_POSITIVE:
        return !negative;
    case TOWARD_NEGATIVE:
        return negative;
    case TO_ODD:
        return !odd;
    default:
        return false;
    }
}

// `count` may be 0 or less, for a number below the last place that is kept.
static struct real keep_bits(struct real number, int32_t count, struct float_environment *environment)
{
    if (count >= 128)
        return number;
    quadword kept = count > 0 ? number.significand >> (128 - count) : 0;
    quadword lost = count >= 0 ? number.significand << count : 1;
    if (!lost)
        return number;
    bool up = rounds_up(environment->rounding, number.negative, kept & 1, lost >> 127, lost << 1);
    environment->raised |= STATUS_XX | STATUS_FI | (up ? STATUS_FR : 0);
    return scaled(kept + up, number.exponent - count + 1, number.negative);
}

static struct real quietened(struct real number, struct float_environment *environment)
{
    if (real_is_signalling(number))
        environment->raised |= STATUS_VXSNAN;
    number.significand |= TOP_BIT;
    return number;
}

static struct real overflowed(bool negative, struct float_format format,
                              struct float_environment *environment)
{
    environment->raised |= STATUS_XX | STATUS_FI;
    if (rounds_up(environment->rounding, negative, true, true, true))
        return special(REAL_INFINITE, negative);
    return (struct real){~(quadword)0 << (128 - format.precision), bias_of(format), REAL_FINITE, negative};
}

// POWER looks for a tiny result before rounding. If overflow or underflow is enabled, the result keeps its
// precision and has its exponent wrapped into range.
struct real real_round(struct real number, struct float_format format, struct float_environment *environment)
{
    if (number.kind == REAL_NAN) {
        number = quietened(number, environment);
        number.significand &= ~(quadword)0 << (129 - format.precision);
    }
    if (number.kind != REAL_FINITE)
        return number;
    int32_t wrap = 3 << (format.exponent_bits - 2);
    int32_t below_normal = 1 - bias_of(format) - number.exponent;
    if (below_normal > 0 && !(environment->enables & STATUS_UE)) {
        struct real rounded = keep_bits(number, format.precision - below_normal, environment);
        if (real_compare(rounded, number) != RESULT_EQUAL)
            environment->raised |= STATUS_UX;
        return rounded;
    }
    number = keep_bits(number, format.precision, environment);
    if (below_normal > 0) {
        environment->raised |= STATUS_UX;
        number.exponent += wrap;
    } else if (number.exponent > bias_of(format)) {
        environment->raised |= STATUS_OX;
        if (!(environment->enables & STATUS_OE))
            return overflowed(number.negative, format, environment);
        number.exponent -= wrap;
    }
    return number;
}

struct real real_round_to_integral(struct real number, struct float_environment *environment)
{
    if (number.kind == REAL_NAN)
        return quietened(number, environment);
    return number.kind == REAL_FINITE ? keep_bits(number, number.exponent + 1, environment) : number;
}

quadword real_to_integer(struct real number, uint32_t width, bool is_signed,
                         struct float_environment *environment)
{
    quadword highest = ~(quadword)0 >> (128 - width + is_signed);
    quadword lowest = is_signed ? ~highest : 0;
    struct float_environment trial = {.rounding = environment->rounding};
    number = real_round_to_integral(number, &trial);
    bool in_reach = number.kind == REAL_FINITE && number.exponent >= 0 && number.exponent < 128;
    quadword magnitude = in_reach ? number.significand >> (127 - number.exponent) : 0;
    if (number.kind == REAL_ZERO || (in_reach && magnitude <= (number.negative ? -lowest : highest))) {
        environment->raised |= trial.raised;
        return number.negative ? -magnitude : magnitude;
    }
    environment->raised |= STATUS_VXCVI | (trial.raised & STATUS_VXSNAN);
    return number.kind == REAL_NAN || number.negative ? lowest : highest;
}

// ---- Arithmetic

uint32_t real_compare(struct real left, struct real right)
{
    if (left.kind == REAL_NAN || right.kind == REAL_NAN)
        return RESULT_UNORDERED;
    if (left.kind == REAL_ZERO && right.kind == REAL_ZERO)
        return RESULT_EQUAL;
    if (left.negative != right.negative)
        return left.negative ? RESULT_LESS : RESULT_GREATER;
    bool larger = left.significand > right.significand;
    if (left.kind != right.kind)
        larger = left.kind > right.kind;
    else if (left.exponent != right.exponent)
        larger = left.exponent > right.exponent;
    else if (left.significand == right.significand)
        return RESULT_EQUAL;
    return larger != left.negative ? RESULT_GREATER : RESULT_LESS;
}

static struct real invalid(uint32_t cause, struct float_environment *environment)
{
    environment->raised |= cause;
    return (struct real){.significand = TOP_BIT, .kind = REAL_NAN};
}

static bool either_is_nan(struct real left, struct real right)
{
    return left.kind == REAL_NAN || right.kind == REAL_NAN;
}

static struct real first_nan(struct real first, struct real second, struct float_environment *environment)
{
    if (real_is_signalling(second))
        environment->raised |= STATUS_VXSNAN;
    return quietened(first.kind == REAL_NAN ? first : second, environment);
}

static struct wide shift_right_sticky(struct wide value, int32_t count)
{
    if (count >= 256)
        return (struct wide){0, value.high || value.low};
    if (count >= 128) {
        value = (struct wide){0, value.high | (value.low != 0)};
        count -= 128;
    }
    if (!count)
        return value;
    bool lost = value.low << (128 - count);
    return (struct wide){value.high >> count, value.high << (128 - count) | value.low >> count | lost};
}

// The top bit of `value` would be worth 2^exponent.
static struct real narrowed(struct wide value, int32_t exponent, bool negative)
{
    if (!value.high)
        return scaled(value.low, exponent - 255, negative);
    int32_t shift = leading_zeros(value.high);
    quadword significand = value.high << shift | value.low >> 1 >> (127 - shift) | (value.low << shift != 0);
    return (struct real){significand, exponent - shift, REAL_FINITE, negative};
}

static struct wide wide_product(quadword left, quadword right)
{
    quadword outer = (left >> 64) * (uint64_t)right;
    quadword inner = (right >> 64) * (uint64_t)left;
    quadword low = (quadword)(uint64_t)left * (uint64_t)right;
    quadword middle = (low >> 64) + (uint64_t)outer + (uint64_t)inner;
    return (struct wide){(left >> 64) * (right >> 64) + (outer >> 64) + (inner >> 64) + (middle >> 64),
                         middle << 64 | (uint64_t)low};
}

static struct real exact_zero(const struct float_environment *environment)
{
    return special(REAL_ZERO, environment->rounding == TOWARD_NEGATIVE);
}

// The first term is given as to `narrowed`. Neither is zero.
static struct real wide_sum(struct wide first, int32_t first_exponent, bool negative, struct real addend,
                            const struct float_environment *environment)
{
    int32_t exponent = (first_exponent > addend.exponent ? first_exponent : addend.exponent) + 1;
    struct wide left = shift_right_sticky(first, exponent - first_exponent);
    struct wide right = shift_right_sticky((struct wide){addend.significand, 0}, exponent - addend.exponent);
    if (negative == addend.negative) {
        quadword low = left.low + right.low;
        return narrowed((struct wide){left.high + right.high + (low < left.low), low}, exponent, negative);
    }
    if (left.high == right.high && left.low == right.low)
        return exact_zero(environment);
    bool swap = left.high != right.high ? left.high < right.high : left.low < right.low;
    struct wide larger = swap ? right : left;
    struct wide smaller = swap ? left : right;
    struct wide difference = {larger.high - smaller.high - (larger.low < smaller.low),
                              larger.low - smaller.low};
    return narrowed(difference, exponent, negative != swap);
}

struct real real_add(struct real left, struct real right, struct float_environment *environment)
{
    if (either_is_nan(left, right))
        return first_nan(left, right, environment);
    if (left.kind != right.kind)
        return left.kind > right.kind ? left : right;
    if (left.kind == REAL_FINITE)
        return wide_sum((struct wide){left.significand, 0}, left.exponent, left.negative, right, environment);
    if (left.negative == right.negative)
        return left;
    return left.kind == REAL_ZERO ? exact_zero(environment) : invalid(STATUS_VXISI, environment);
}

static bool is_infinity_times_zero(struct real left, struct real right)
{
    return (left.kind == REAL_INFINITE && right.kind == REAL_ZERO) ||
           (left.kind == REAL_ZERO && right.kind == REAL_INFINITE);
}

struct real real_multiply(struct real left, struct real right, struct float_environment *environment)
{
    bool negative = left.negative != right.negative;
    if (either_is_nan(left, right))
        return first_nan(left, right, environment);
    if (is_infinity_times_zero(left, right))
        return invalid(STATUS_VXIMZ, environment);
    if (left.kind != REAL_FINITE || right.kind != REAL_FINITE)
        return special(left.kind != REAL_FINITE ? left.kind : right.kind, negative);
    return narrowed(wide_product(left.significand, right.significand), left.exponent + right.exponent + 1,
                    negative);
}

struct real real_multiply_add(struct real left, struct real right, struct real addend,
                              struct float_environment *environment)
{
    if (left.kind == REAL_FINITE && right.kind == REAL_FINITE && addend.kind == REAL_FINITE)
        return wide_sum(wide_product(left.significand, right.significand), left.exponent + right.exponent + 1,
                        left.negative != right.negative, addend, environment);
    struct real product = real_multiply(left, right, environment);
    // Among NaNs, the addend ranks between the two factors.
    if (addend.kind == REAL_NAN && left.kind != REAL_NAN)
        return quietened(addend, environment);
    return real_add(product, addend, environment);
}

struct real real_divide(struct real dividend, struct real divisor, struct float_environment *environment)
{
    bool negative = dividend.negative != divisor.negative;
    if (either_is_nan(dividend, divisor))
        return first_nan(dividend, divisor, environment);
    if (dividend.kind == divisor.kind && dividend.kind != REAL_FINITE)
        return invalid(dividend.kind == REAL_ZERO ? STATUS_VXZDZ : STATUS_VXIDI, environment);
    if (dividend.kind == REAL_FINITE && divisor.kind == REAL_ZERO)
        environment->raised |= STATUS_ZX;
    if (dividend.kind != divisor.kind)
        return special(dividend.kind > divisor.kind ? REAL_INFINITE : REAL_ZERO, negative);
    quadword remainder = dividend.significand >> 1;
    quadword step = divisor.significand >> 1;
    quadword quotient = 0;
    for (int32_t bit = 0; bit < RESULT_BITS; bit++) {
        bool fits = remainder >= step;
        quotient = quotient << 1 | fits;
        remainder = (remainder - (step & -(quadword)fits)) << 1;
    }
    return scaled(quotient << 1 | (remainder != 0), dividend.exponent - divisor.exponent - RESULT_BITS,
                  negative);
}

struct real real_square_root(struct real number, struct float_environment *environment)
{
    if (number.kind == REAL_NAN)
        return quietened(number, environment);
    if (number.negative && number.kind != REAL_ZERO)
        return invalid(STATUS_VXSQRT, environment);
    if (number.kind != REAL_FINITE)
        return number;
    int32_t odd = number.exponent & 1;
    quadword digits = number.significand >> !odd;
    quadword remainder = 0;
    quadword root = 0;
    for (int32_t bit = 0; bit < RESULT_BITS; bit++, digits <<= 2) {
        quadword step = root << 2 | 1;
        remainder = remainder << 2 | digits >> 126;
        bool fits = remainder >= step;
        remainder -= step & -(quadword)fits;
        root = root << 1 | fits;
    }
    return scaled(root << 1 | (remainder != 0), (number.exponent - odd) / 2 - RESULT_BITS, false);
}
