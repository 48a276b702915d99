// The maths library in each precision and rounding mode, with the exceptions that it raises.
#include "common.h"

#include <complex.h>
#include <fenv.h>
#include <math.h>

enum {
    POINTS = 24
};

static double (*volatile doubles[])(double) = {sin,  cos,   tan,  exp,   log,  log2,  log1p,     expm1,
                                               cbrt, sqrt,  atan, tanh,  erf,  floor, ceil,      round,
                                               rint, trunc, exp2, asinh, logb, acos,  nearbyint, tgamma};
static float (*volatile singles[])(float) = {sinf,  cosf,   expf,  logf,  exp2f,
                                             sqrtf, roundf, rintf, cbrtf, atanf};
static double (*volatile pairs[])(double, double) = {pow, hypot, atan2, fmod, remainder, fdim, nextafter};

#define EACH(function, table)                                                                                \
    for (size_t function = 0; (function) < sizeof(table) / sizeof((table)[0]); (function)++)

static double draw_scaled(void)
{
    return ldexp(draw_real(), (int32_t)(draw() % 16) - 5);
}

KERNEL void try_library(void)
{
    static struct {
        double value;
        uint64_t raised;
    } results[48][POINTS];
    for (size_t point = 0; point < POINTS; point++) {
        size_t row = 0;
        EACH(function, doubles)
        {
            double operand = draw_scaled();
            feclearexcept(FE_ALL_EXCEPT);
            results[row][point].value = doubles[function](operand);
            results[row++][point].raised =
                fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
        }
        EACH(function, singles)
        results[row++][point].value = singles[function]((float)draw_scaled());
        EACH(function, pairs)
        results[row++][point].value = pairs[function](fabs(draw_scaled()), draw_scaled());
    }
    SHOW(results);
}

KERNEL void try_rounding(void)
{
    static const int32_t modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    static volatile double left = 1.1, right = -3.3;
    EACH(mode, modes)
    {
        fesetround(modes[mode]);
        volatile double quotient = left / right;
        volatile float narrow = (float)(left * right);
        volatile int64_t whole = llrint(right * 1e9);
        fesetround(FE_TONEAREST);
        printf("%a %a %" PRId64 "\n", quotient, narrow, whole);
    }
}

KERNEL void try_wide_types(void)
{
    __float128 quad = 1;
    long double extended = 1;
    double complex turning = 1;
    for (int32_t step = 1; step < 200; step++) {
        quad = (quad * draw_real() + step) / ((__float128)draw() + 3) * (float)(draw() >> 40) * 1e12;
        quad = quad < 0 ? (__float128)(int64_t)-quad + 0.1 : quad;
        extended = extended * draw_real() + sqrtl(step) / 3;
        turning = turning * cexp(I * draw_real()) / (1 + 0.01 * I * draw_real());
    }
    SHOW(quad);
    printf("%a %.15Lg %a %a\n", (double)quad, extended, creal(turning), cimag(turning));
}

int main(void)
{
    try_library();
    try_rounding();
    try_wide_types();
    return 0;
}
