// x87's transcendental instructions. Makers differ in their last bit, so they are worked out in quadruple
// precision and rounded. The host is left only the special operands, whose results the manuals fix.
#include "isa/quadruple.h"
#include "isa/x86/execute.h"

#include <fenv.h>
#include <float.h>

// The 66 bits of it with which the hardware reduces an angle.
#define HALF_PI ((__float128)0x1.921fb54442d18468p0L + (__float128)0x1.8p-64L)

static long double get(const struct x87_image *x87, uint32_t depth)
{
    long double number = 0;
    memcpy(&number, x87->stack[depth], X87_NUMBER_SIZE);
    // The library misreads a pseudo-denormal, which any arithmetic makes normal.
    volatile long double one = 1;
    return number * one;
}

static void push(struct x87_image *x87)
{
    x87_set_top(x87, x87_top(x87) - 1);
    x87->tags &= ~(X87_TAG_EMPTY << 2 * x87_top(x87));
}

static void pop(struct x87_image *x87)
{
    x87->tags |= X87_TAG_EMPTY << 2 * x87_top(x87);
    x87_set_top(x87, x87_top(x87) + 1);
}

// Puts the product on the top of the stack, in place of what is there, and returns the flags that this
// raises.
static uint16_t replace(struct x87_image *x87, __float128 left, __float128 right)
{
    enum {
        ROUNDING = 0xc00 // where both the control word and fenv.h have it
    };
    volatile __float128 product = left;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(x87->control & ROUNDING);
    product *= right;
    volatile long double rounded = (long double)product;
    fesetround(FE_TONEAREST);
    long double number = rounded;
    memcpy(x87->stack[0], &number, X87_NUMBER_SIZE);
    return FLOAT_INEXACT | (fetestexcept(FE_OVERFLOW) ? FLOAT_OVERFLOW : 0) |
           (fabsl(number) < LDBL_MIN ? FLOAT_UNDERFLOW : 0) |
           (fabsf128(number) > fabsf128(product) ? X87_C1 : 0);
}

// Of the angle plus so many right angles.
static __float128 sine(__float128 angle, uint32_t quarters)
{
    int32_t quotient;
    __float128 rest = remquof128(angle, HALF_PI, &quotient);
    quarters += quotient;
    return (quarters & 1 ? cosf128(rest) : sinf128(rest)) * (quarters & 2 ? -1 : 1);
}

static uint16_t compute(struct x87_image *x87, uint16_t name, long double x, long double y)
{
    uint16_t status;
    switch (name) {
    case ZYDIS_MNEMONIC_F2XM1:
        return replace(x87, fabsl(x) > 1 ? x : expm1f128(x * logf128(2)), 1);
    case ZYDIS_MNEMONIC_FYL2X:
        pop(x87);
        return replace(x87, y, log2f128(x));
    case ZYDIS_MNEMONIC_FYL2XP1:
        pop(x87);
        // Scaled, as the logarithm of a tiny number would itself lose bits.
        if (fabsl(x) < 0x1p-9000L)
            return replace(x87, y * (__float128)0x1p-200, x * (__float128)0x1p200 / logf128(2));
        return x <= -1 ? replace(x87, x, 1) : replace(x87, y, log1pf128(x) / logf128(2));
    case ZYDIS_MNEMONIC_FPATAN:
        pop(x87);
        return replace(x87, atan2f128(y, x), 1);
    case ZYDIS_MNEMONIC_FSIN:
    case ZYDIS_MNEMONIC_FCOS:
        return replace(x87, sine(x, name == ZYDIS_MNEMONIC_FCOS), 1);
    case ZYDIS_MNEMONIC_FSINCOS:
        status = replace(x87, sine(x, 0), 1) & ~X87_C1;
        push(x87);
        return status | replace(x87, sine(x, 1), 1);
    default:
        status = replace(x87, sine(x, 0) / sine(x, 1), 1);
        push(x87);
        replace(x87, 1, 1);
        return status;
    }
}

static bool is_ordinary(long double number)
{
    return isfinite(number) && number != 0;
}

static bool is_denormal(const struct x87_image *x87, uint32_t depth)
{
    return !x87->stack[depth][8] && !(x87->stack[depth][9] & 0x7f) && get(x87, depth) != 0;
}

static bool takes_two(uint16_t name)
{
    return name == ZYDIS_MNEMONIC_FYL2X || name == ZYDIS_MNEMONIC_FYL2XP1 || name == ZYDIS_MNEMONIC_FPATAN;
}

static bool has_special_operands(const struct x87_image *x87, uint16_t name)
{
    long double x = get(x87, 0);
    long double y = takes_two(name) ? get(x87, 1) : 1;
    bool pushes = name == ZYDIS_MNEMONIC_FPTAN || name == ZYDIS_MNEMONIC_FSINCOS;
    if (x87_is_empty(x87, 0) || (takes_two(name) && x87_is_empty(x87, 1)) ||
        (pushes && !x87_is_empty(x87, 7)) || isunordered(x, y))
        return true;
    switch (name) {
    case ZYDIS_MNEMONIC_FPATAN:
        return !signbit(x) && (y == 0 || (isinf(x) && isfinite(y)));
    case ZYDIS_MNEMONIC_FYL2X:
        return !is_ordinary(x) || !is_ordinary(y) || x < 0 || x == 1;
    case ZYDIS_MNEMONIC_FYL2XP1:
        return !is_ordinary(x) || (!is_ordinary(y) && x > -1);
    case ZYDIS_MNEMONIC_F2XM1:
        return !is_ordinary(x);
    default:
        return !is_ordinary(x) || fabsl(x) >= 0x1p63L;
    }
}

void x87_transcendental(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    struct x86_fpu *fpu = &x86_state(executor)->fpu;
    struct x87_image *x87 = &fpu->x87;
    uint16_t name = instruction->mnemonic;
    x87_wait(executor, instruction);
    x86_recall_fpu(executor);
    if (has_special_operands(x87, name)) {
        x87_run_stub(executor, common);
        return;
    }
    uint16_t raised = is_denormal(x87, 0) || (takes_two(name) && is_denormal(x87, 1)) ? FLOAT_DENORMAL : 0;
    if (!(raised & ~x87->control))
        raised |= compute(x87, name, get(x87, 0), get(x87, 1));
    // The result would have to be scaled into range.
    if (raised & ~x87->control & (FLOAT_OVERFLOW | FLOAT_UNDERFLOW))
        refuse_instruction(executor, ZydisMnemonicGetString(name),
                           "an overflow or underflow that traps is not simulated; mask that exception");
    x87->status = (x87->status & ~(X87_C1 | (instruction->uses & X86_SETS_C2 ? X87_C2 : 0))) | raised;
    x87_normalize(x87);
    x87_note_pointers(fpu, instruction);
}
