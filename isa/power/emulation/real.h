// Binary floating point of any precision up to quadruple, by POWER's rules, in integer arithmetic.
// An operation gives its result unrounded, with a sticky lowest bit, so that it is rounded only once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef unsigned __int128 quadword;

// The low word of the FPSCR. FX is the sign bit, which an enumerator cannot be.
#define STATUS_FX (UINT64_C(1) << 31)
enum {
    STATUS_FEX = 1 << 30,
    STATUS_VX = 1 << 29,
    STATUS_OX = 1 << 28,
    STATUS_UX = 1 << 27,
    STATUS_ZX = 1 << 26,
    STATUS_XX = 1 << 25,
    STATUS_VXSNAN = 1 << 24,
    STATUS_VXISI = 1 << 23,
    STATUS_VXIDI = 1 << 22,
    STATUS_VXZDZ = 1 << 21,
    STATUS_VXIMZ = 1 << 20,
    STATUS_VXVC = 1 << 19,
    STATUS_FR = 1 << 18,
    STATUS_FI = 1 << 17,
    STATUS_FPRF_SHIFT = 12,
    STATUS_FPRF = 31 << STATUS_FPRF_SHIFT,
    STATUS_FPCC = 15 << STATUS_FPRF_SHIFT,
    STATUS_VXSOFT = 1 << 10,
    STATUS_VXSQRT = 1 << 9,
    STATUS_VXCVI = 1 << 8,
    STATUS_VE = 1 << 7,
    STATUS_OE = 1 << 6,
    STATUS_UE = 1 << 5,
    STATUS_ZE = 1 << 4,
    STATUS_XE = 1 << 3,
    STATUS_NI = 1 << 2,
    STATUS_RN = 3,
    STATUS_ENABLES = STATUS_VE | STATUS_OE | STATUS_UE | STATUS_ZE | STATUS_XE,
    STATUS_ENABLE_SHIFT = 22, // from VX, OX, UX, ZX and XX down to their enable bits
    STATUS_INVALID = STATUS_VXSNAN | STATUS_VXISI | STATUS_VXIDI | STATUS_VXZDZ | STATUS_VXIMZ | STATUS_VXVC |
                     STATUS_VXSOFT | STATUS_VXSQRT | STATUS_VXCVI,
    STATUS_EXCEPTIONS = STATUS_INVALID | STATUS_OX | STATUS_UX | STATUS_ZX | STATUS_XX,
    STATUS_INEXACT = STATUS_XX | STATUS_FR | STATUS_FI,
};

// The values of FPRF. The low four bits are also the outcomes of a comparison.
enum {
    RESULT_UNORDERED = 1,
    RESULT_EQUAL = 2,
    RESULT_GREATER = 4,
    RESULT_LESS = 8,
    RESULT_CLASS = 16,
};

// The first four are the values of FPSCR[RN].
enum rounding {
    TO_NEAREST_EVEN,
    TOWARD_ZERO,
    TOWARD_POSITIVE,
    TOWARD_NEGATIVE,
    TO_NEAREST_AWAY,
    TO_ODD,
};

struct float_environment {
    enum rounding rounding;
    uint32_t enables;
    uint32_t raised; // exceptions, FR and FI
};

struct float_format {
    uint8_t precision;
    uint8_t exponent_bits;
};

#define BFLOAT16 ((struct float_format){8, 8})
#define BINARY16 ((struct float_format){11, 5})
#define BINARY32 ((struct float_format){24, 8})
#define BINARY64 ((struct float_format){53, 11})
#define EXTENDED80 ((struct float_format){64, 15})
#define BINARY128 ((struct float_format){113, 15})

enum real_kind {
    REAL_ZERO,
    REAL_FINITE,
    REAL_INFINITE,
    REAL_NAN,
};

struct real {
    quadword significand; // its top bit is set and is worth 2^exponent; of a NaN, the fraction
    int32_t exponent;
    uint8_t kind;
    bool negative;
};

static inline bool real_is_signalling(struct real number)
{
    return number.kind == REAL_NAN && !(number.significand >> 127);
}

static inline struct real real_negated(struct real number)
{
    number.negative ^= number.kind != REAL_NAN;
    return number;
}

struct real real_unpack(quadword bits, struct float_format format);
struct real real_from_integer(quadword magnitude, bool negative);

// `number` must have been rounded to this format or a narrower one.
quadword real_pack(struct real number, struct float_format format);
uint32_t real_class(struct real number, struct float_format format);
bool real_is_denormal(struct real number, struct float_format format);

// These two also quieten a NaN.
struct real real_round(struct real number, struct float_format format, struct float_environment *environment);
struct real real_round_to_integral(struct real number, struct float_environment *environment);

// Saturates. The result is extended to 128 bits by its sign.
quadword real_to_integer(struct real number, uint32_t width, bool is_signed,
                         struct float_environment *environment);

uint32_t real_compare(struct real left, struct real right);
struct real real_add(struct real left, struct real right, struct float_environment *environment);
struct real real_multiply(struct real left, struct real right, struct float_environment *environment);
struct real real_multiply_add(struct real left, struct real right, struct real addend,
                              struct float_environment *environment);
struct real real_divide(struct real dividend, struct real divisor, struct float_environment *environment);
struct real real_square_root(struct real number, struct float_environment *environment);
