// Unicorn 2.0 and 2.1 pick between two NaNs in SSE arithmetic by x87's rule, where SSE takes the first, and
// do not quieten a NaN that x87 loads or stores.
#include "isa/unicorn/internals.h"

#define FLOAT32_QUIET (1U << 22)
#define FLOAT64_QUIET (1ULL << 51)
#define EXTENDED_QUIET (1ULL << 62)

static floatx80 quietened(floatx80 number)
{
    if (floatx80_is_any_nan(number))
        number.low |= EXTENDED_QUIET;
    return number;
}

#define FIRST_NAN_WINS(width, operation)                                                                     \
    WRAPPER(float##width, float##width##_##operation, float##width left, float##width right,                 \
            float_status *status)                                                                            \
    {                                                                                                        \
        if (float##width##_is_any_nan(left))                                                                 \
            return left | FLOAT##width##_QUIET;                                                              \
        return float##width##_##operation(left, right, status);                                              \
    }

#define QUIET_LOAD_AND_STORE(width, load)                                                                    \
    WRAPPER(void, load, CPUX86State *cpu, uint##width##_t number)                                            \
    {                                                                                                        \
        load(cpu, number | (float##width##_is_any_nan(number) ? FLOAT##width##_QUIET : 0));                  \
    }                                                                                                        \
    WRAPPER(float##width, floatx80_to_float##width, floatx80 number, float_status *status)                   \
    {                                                                                                        \
        return floatx80_to_float##width(quietened(number), status);                                          \
    }

FIRST_NAN_WINS(32, add)
FIRST_NAN_WINS(32, sub)
FIRST_NAN_WINS(32, mul)
FIRST_NAN_WINS(32, div)
FIRST_NAN_WINS(64, add)
FIRST_NAN_WINS(64, sub)
FIRST_NAN_WINS(64, mul)
FIRST_NAN_WINS(64, div)
QUIET_LOAD_AND_STORE(32, helper_flds_ST0)
QUIET_LOAD_AND_STORE(64, helper_fldl_ST0)
