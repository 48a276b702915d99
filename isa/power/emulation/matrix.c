// Matrix-Multiply Assist. An accumulator is kept in the four VSRs that it is tied to, which a program may not
// use while it is primed. So moving one in or out changes nothing, and signal frames save it with the rest.
#include "isa/power/emulation/float.h"

#include <math.h>

// The low bits of a form are the width of an element, in units of four bits.
enum {
    ACCUMULATES = FIRST_OWN_FORM,
    NEGATES_PRODUCT = FIRST_OWN_FORM << 1,
    NEGATES_ACCUMULATOR = FIRST_OWN_FORM << 2,
    SATURATES = FIRST_OWN_FORM << 3,
    OF_BFLOATS = FIRST_OWN_FORM << 4,
    ROWS = 4,
};

// The masks of a prefixed form, which are its immediates.
enum mask {
    ROW_MASK,
    COLUMN_MASK,
    PRODUCT_MASK,
};

// Rows, columns and products are counted from the right here, as are the bits of their masks.
static bool is_enabled(const struct power_operands *operands, enum mask mask, uint32_t index)
{
    return !operands->prefixed || operands->immediates[mask] >> index & 1;
}

static ppc_vsr_t *row_of(CPUPPCState *cpu, const struct power_operands *operands, uint32_t row)
{
    return &cpu->vsr[ROWS * operands->target + ROWS - 1 - row];
}

static int64_t signed_part(uint32_t word, uint32_t width, uint32_t index)
{
    return (int32_t)(word << (32 - width * (index + 1))) >> (32 - width);
}

static int64_t dot_product(const struct power_operands *operands, uint32_t left, uint32_t right)
{
    uint32_t width = 4 * element_size(operands);
    int64_t sum = 0;
    for (uint32_t index = 0; index < 32 / width; index++) {
        int64_t factor = signed_part(right, width, index);
        if (is_enabled(operands, PRODUCT_MASK, index))
            sum += signed_part(left, width, index) * (width == 8 ? (uint8_t)factor : factor);
    }
    return sum;
}

EMULATOR(integer_product)
{
    ppc_vsr_t left = cpu->vsr[operands->sources[0]];
    ppc_vsr_t right = cpu->vsr[operands->sources[1]];
    for (uint32_t row = 0; row < ROWS; row++) {
        for (uint32_t column = 0; column < 4; column++) {
            uint32_t *cell = &row_of(cpu, operands, row)->u32[column];
            int64_t sum = dot_product(operands, left.u32[row], right.u32[column]) +
                          (operands->form & ACCUMULATES ? (int32_t)*cell : 0);
            if (!is_enabled(operands, ROW_MASK, row) || !is_enabled(operands, COLUMN_MASK, column))
                sum = 0;
            if ((operands->form & SATURATES) && sum != (int32_t)sum) {
                sum = sum < 0 ? INT32_MIN : INT32_MAX;
                cpu->vscr_sat.u32[0] = 1;
            }
            *cell = (uint32_t)sum;
        }
    }
}

static struct real negated_if(bool condition, struct real number)
{
    return condition ? real_negated(number) : number;
}

static struct real half_of(const struct power_operands *operands, uint32_t word, uint32_t index)
{
    uint16_t bits = is_enabled(operands, PRODUCT_MASK, index) ? word >> 16 * index : 0;
    return real_unpack(bits, operands->form & OF_BFLOATS ? BFLOAT16 : BINARY16);
}

// The sum of two products is rounded before it is accumulated.
static struct real rank_two_cell(const struct power_operands *operands, uint32_t left, uint32_t right,
                                 struct real old, struct float_environment *environment)
{
    struct real first = real_multiply(half_of(operands, left, 1), half_of(operands, right, 1), environment);
    struct real sum =
        real_multiply_add(half_of(operands, left, 0), half_of(operands, right, 0), first, environment);
    if (!(operands->form & ACCUMULATES))
        return sum;
    sum = real_round(sum, BINARY32, environment);
    return real_add(negated_if(operands->form & NEGATES_PRODUCT, sum),
                    negated_if(operands->form & NEGATES_ACCUMULATOR, old), environment);
}

static struct real rank_one_cell(const struct power_operands *operands, struct real left, struct real right,
                                 struct real old, struct float_environment *environment)
{
    if (!(operands->form & ACCUMULATES))
        return real_multiply(left, right, environment);
    bool negates = operands->form & NEGATES_PRODUCT;
    bool subtracts = negates != !!(operands->form & NEGATES_ACCUMULATOR);
    return negated_if(negates, real_multiply_add(left, right, negated_if(subtracts, old), environment));
}

static double number_in(uint64_t bits, bool doubles)
{
    return as_double(doubles ? bits : power_single_to_double(bits));
}

// Once XX is set, a result well inside the range raises nothing new, and the host can find it.
static bool rank_one_on_host(const struct power_operands *operands, uint64_t left, uint64_t right,
                             uint64_t *cell)
{
    bool doubles = element_size(operands) == 16;
    double factor = number_in(left, doubles) * (operands->form & NEGATES_PRODUCT ? -1 : 1);
    double old = operands->form & ACCUMULATES ? number_in(*cell, doubles) : 0;
    old *= operands->form & NEGATES_ACCUMULATOR ? -1 : 1;
    double value = doubles ? fma(factor, as_double(right), old)
                           : fmaf((float)factor, (float)number_in(right, false), (float)old);
    if (!(fabs(value) > (doubles ? 0x1p-1022 : 0x1p-126)) || isinf(value))
        return false;
    *cell = doubles ? bits_of(value) : power_double_to_single(bits_of(value));
    return true;
}

static uint64_t float_cell(const struct power_operands *operands, uint64_t left, uint64_t right,
                           uint64_t cell, struct float_environment *environment)
{
    struct float_format format = element_size(operands) == 16 ? BINARY64 : BINARY32;
    struct real old = real_unpack(cell, format);
    struct real number = element_size(operands) == 4
                             ? rank_two_cell(operands, left, right, old, environment)
                             : rank_one_cell(operands, real_unpack(left, format), real_unpack(right, format),
                                             old, environment);
    return real_pack(real_round(number, format, environment), format);
}

// The results are those for disabled exceptions, whatever the FPSCR enables.
EMULATOR(float_product)
{
    bool doubles = element_size(operands) == 16;
    uint32_t size = doubles ? sizeof(double) : sizeof(float);
    quadword left[] = {get_vsr(cpu, operands->sources[0] + doubles), source_vsr(cpu, operands, 0)};
    quadword right = source_vsr(cpu, operands, 1);
    struct float_environment environment = {.rounding = cpu->fpscr & STATUS_RN};
    bool quick = element_size(operands) > 4 && is_in_default_mode(cpu, operands) && (cpu->fpscr & STATUS_XX);
    for (uint32_t row = 0; row < ROWS; row++) {
        uint64_t factor = doubles ? lane_of(left[row / 2], size, row % 2) : lane_of(left[0], size, row);
        uint32_t vsr = row_of(cpu, operands, row) - cpu->vsr;
        quadword result = 0;
        FOR_EACH_LANE(column, size)
        {
            uint64_t cell = lane_of(get_vsr(cpu, vsr), size, column);
            if (!is_enabled(operands, ROW_MASK, row) || !is_enabled(operands, COLUMN_MASK, column))
                continue;
            if (!quick || !rank_one_on_host(operands, factor, lane_of(right, size, column), &cell))
                cell = float_cell(operands, factor, lane_of(right, size, column), cell, &environment);
            result |= in_lane(cell, size, column);
        }
        set_vsr(cpu, vsr, result);
    }
    finish_with_exceptions(executor, operands, environment.raised);
}

EMULATOR(clear_accumulator)
{
    for (uint32_t row = 0; row < ROWS; row++)
        *row_of(cpu, operands, row) = (ppc_vsr_t){0};
}

// clang-format off
#define EVERY_SIGN(stem, form)                                                                               \
    {"*xv" stem, float_product, form},                                                                       \
    {"*xv" stem "pp", float_product, (form) | ACCUMULATES},                                                  \
    {"*xv" stem "pn", float_product, (form) | ACCUMULATES | NEGATES_ACCUMULATOR},                            \
    {"*xv" stem "np", float_product, (form) | ACCUMULATES | NEGATES_PRODUCT},                                \
    {"*xv" stem "nn", float_product, (form) | ACCUMULATES | NEGATES_PRODUCT | NEGATES_ACCUMULATOR}
// clang-format on

const struct emulation matrix_emulations[] = {
    {"xxsetaccz", clear_accumulator, 0},
    EVERY_SIGN("f64ger", 16),
    EVERY_SIGN("f32ger", 8),
    EVERY_SIGN("f16ger2", 4),
    EVERY_SIGN("bf16ger2", 4 | OF_BFLOATS),
    {"*xvi4ger8", integer_product, 1},
    {"*xvi4ger8pp", integer_product, 1 | ACCUMULATES},
    {"*xvi8ger4", integer_product, 2},
    {"*xvi8ger4pp", integer_product, 2 | ACCUMULATES},
    {"*xvi8ger4spp", integer_product, 2 | ACCUMULATES | SATURATES},
    {"*xvi16ger2", integer_product, 4},
    {"*xvi16ger2s", integer_product, 4 | SATURATES},
    {"*xvi16ger2pp", integer_product, 4 | ACCUMULATES},
    {"*xvi16ger2spp", integer_product, 4 | ACCUMULATES | SATURATES},
    {0},
};
