// Unicorn 2.0.1 picks between two NaNs in SSE arithmetic by x87's rule, where SSE takes the first, and does
// not quieten a NaN that x87 loads or stores.
#include "isa/unicorn/internals.h"

#define FLOAT32_QUIET (1U << 22)
#define FLOAT64_QUIET (1ULL << 51)
#define EXTENDED_QUIET (1ULL << 62)

struct extended {
    uint64_t significand;
    uint16_t exponent;
};

static bool float32_is_nan(uint32_t bits)
{
    return bits << 1 > (uint32_t)UINT8_MAX << 24;
}

static bool float64_is_nan(uint64_t bits)
{
    return bits << 1 > UINT64_MAX << 53;
}

static struct extended quietened(struct extended number)
{
    if ((number.exponent & INT16_MAX) == INT16_MAX && number.significand << 1)
        number.significand |= EXTENDED_QUIET;
    return number;
}

#define FIRST_NAN_WINS(width, operation)                                                                     \
    uint##width##_t float##width##_##operation##_x86_64(uint##width##_t left, uint##width##_t right,         \
                                                        void *status);                                       \
    STAND_IN(uint##width##_t, float##width##_##operation##_x86_64, uint##width##_t left,                     \
             uint##width##_t right, void *status)                                                            \
    {                                                                                                        \
        if (float##width##_is_nan(left))                                                                     \
            return left | FLOAT##width##_QUIET;                                                              \
        return float##width##_##operation##_x86_64(left, right, status);                                     \
    }

#define QUIET_LOAD_AND_STORE(width, load)                                                                    \
    void load(void *cpu, uint##width##_t number);                                                            \
    uint##width##_t floatx80_to_float##width##_x86_64(struct extended number, void *status);                 \
    STAND_IN(void, load, void *cpu, uint##width##_t number)                                                  \
    {                                                                                                        \
        load(cpu, number | (float##width##_is_nan(number) ? FLOAT##width##_QUIET : 0));                      \
    }                                                                                                        \
    STAND_IN(uint##width##_t, floatx80_to_float##width##_x86_64, struct extended number, void *status)       \
    {                                                                                                        \
        return floatx80_to_float##width##_x86_64(quietened(number), status);                                 \
    }

FIRST_NAN_WINS(32, add)
FIRST_NAN_WINS(32, sub)
FIRST_NAN_WINS(32, mul)
FIRST_NAN_WINS(32, div)
FIRST_NAN_WINS(64, add)
FIRST_NAN_WINS(64, sub)
FIRST_NAN_WINS(64, mul)
FIRST_NAN_WINS(64, div)
QUIET_LOAD_AND_STORE(32, helper_flds_ST0_x86_64)
QUIET_LOAD_AND_STORE(64, helper_fldl_ST0_x86_64)
