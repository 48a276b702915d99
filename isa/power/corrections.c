// The POWER8 instructions whose results Unicorn 2.0 and 2.1 get wrong.
#include "isa/power/cpu.h"
#include "isa/power/decoder.h"
#include "isa/quadruple.h"

#include <string.h>

#define FPSCR_SUMMARY (1U << 31)

enum {
    FPSCR_INVALID = 1 << 29,
    FPSCR_INEXACT = 1 << 25,
    FPSCR_SIGNALLING = 1 << 24,
    FPSCR_ROUNDED_UP = 1 << 18,
    FPSCR_LAST_INEXACT = 1 << 17,
    FPSCR_CONDITION_SHIFT = 12,
    FPSCR_BAD_CONVERSION = 1 << 8,
    FLOAT_QUIET_BIT = 1 << 22,
    DOUBLE_QUIET_BIT = 51,
    PRIMARY_VSX = 60,
};

// How a row differs from its fellows.
enum {
    SIGNED = 1 << 0,
    WORD = 1 << 1,
    TRUNCATE = 1 << 2,
    FROM_SINGLE = 1 << 3,
    VECTOR = 1 << 4,
    ORDERED = 1 << 5,
    EXPONENTIAL = 1 << 6,
};

typedef void unicorn_helper(CPUPPCState *cpu, ppc_vsr_t *target, ppc_vsr_t *source);

struct correction {
    const char *name;
    void (*perform)(CPUPPCState *cpu, uint32_t word, const struct correction *row);
    uint32_t form;
    unicorn_helper *helper;
};

static ppc_vsr_t *vsr_target(CPUPPCState *cpu, uint32_t word)
{
    return &cpu->vsr[field_rt(word) + (field(word, 0, 5) == PRIMARY_VSX ? 32 * field(word, 31, 31) : 0)];
}

static ppc_vsr_t *vsr_source(CPUPPCState *cpu, uint32_t word)
{
    return &cpu->vsr[field_rb(word) + (field(word, 0, 5) == PRIMARY_VSX ? 32 * field(word, 30, 30) : 0)];
}

static void raise_flags(CPUPPCState *cpu, uint32_t flags)
{
    cpu->fpscr |= flags | (flags & ~cpu->fpscr & ~FPSCR_INVALID ? FPSCR_SUMMARY : 0);
}

static uint64_t to_integer(CPUPPCState *cpu, uint64_t bits, uint32_t form)
{
    static double (*const roundings[])(double) = {roundeven, trunc, ceil, floor};
    double number;
    memcpy(&number, &bits, sizeof(number));
    uint64_t highest = UINT64_MAX >> ((form & WORD ? 32 : 0) + (form & SIGNED ? 1 : 0));
    int64_t lowest = form & SIGNED ? -(int64_t)highest - 1 : 0;
    double rounded = form & TRUNCATE ? trunc(number) : roundings[cpu->fpscr % 4](number);
    bool too_high = rounded >= 2 * (double)((highest >> 1) + 1);
    if (isnan(number) || too_high || rounded < (double)lowest) {
        bool signalling = isnan(number) && !(bits >> DOUBLE_QUIET_BIT & 1);
        raise_flags(cpu, FPSCR_INVALID | FPSCR_BAD_CONVERSION | (signalling ? FPSCR_SIGNALLING : 0));
        return too_high ? highest : (uint64_t)lowest;
    }
    if (rounded != number)
        raise_flags(cpu, FPSCR_INEXACT);
    if (rounded != number && !(form & VECTOR))
        cpu->fpscr |= FPSCR_LAST_INEXACT | (fabs(rounded) > fabs(number) ? FPSCR_ROUNDED_UP : 0);
    return form & SIGNED ? (uint64_t)(int64_t)rounded : (uint64_t)rounded;
}

static uint64_t word_twice(uint32_t word)
{
    return (uint64_t)word << 32 | word;
}

// Unicorn gives the lowest integer for too high a number, and lets one NaN spoil the lanes after it.
static void convert(CPUPPCState *cpu, uint32_t word, const struct correction *row)
{
    ppc_vsr_t source = *vsr_source(cpu, word);
    ppc_vsr_t *target = vsr_target(cpu, word);
    bool vsx = field(word, 0, 5) == PRIMARY_VSX;
    if (!(row->form & VECTOR))
        cpu->fpscr &= ~(uint64_t)(FPSCR_LAST_INEXACT | FPSCR_ROUNDED_UP);
    for (uint32_t half = row->form & VECTOR ? 0 : 1; half < 2; half++) {
        uint64_t bits =
            row->form & FROM_SINGLE ? helper_todouble(source.u32[2 * half + 1]) : source.u64[half];
        uint64_t integer = to_integer(cpu, bits, row->form);
        target->u64[half] = vsx && (row->form & WORD) ? word_twice(integer) : integer;
        if ((row->form & FROM_SINGLE) && (row->form & WORD))
            target->u32[2 * (size_t)half] =
                to_integer(cpu, helper_todouble(source.u32[2 * (size_t)half]), row->form);
    }
    if (!vsx && field(word, 31, 31))
        cpu->crf[1] = field(cpu->fpscr, 0, 3);
}

// The hardware puts the result in both words of the doubleword, and compilers count on it.
static void narrow(CPUPPCState *cpu, uint32_t word, const struct correction *row)
{
    ppc_vsr_t *target = vsr_target(cpu, word);
    helper_reset_fpstatus(cpu);
    row->helper(cpu, target, vsr_source(cpu, word));
    target->u32[2] = target->u32[3];
    if (row->form & VECTOR)
        target->u32[0] = target->u32[1];
}

// Unicorn quietens a signalling NaN.
static void widen(CPUPPCState *cpu, uint32_t word, __attribute__((unused)) const struct correction *row)
{
    vsr_target(cpu, word)->u64[1] = helper_todouble(vsr_source(cpu, word)->u32[3]);
}

// Unicorn calls a NaN "greater" as well as "unordered".
static void compare(CPUPPCState *cpu, uint32_t word, const struct correction *row)
{
    ppc_vsr_t *left = &cpu->vsr[field_ra(word) + 32 * field(word, 29, 29)];
    uint32_t *result = &cpu->crf[field(word, 6, 8)];
    (row->form & ORDERED ? helper_xscmpodp : helper_xscmpudp)(cpu, word, left, vsr_source(cpu, word));
    if (*result & CR_SO)
        *result = CR_SO;
    cpu->fpscr = (cpu->fpscr & ~(15ULL << FPSCR_CONDITION_SHIFT)) | *result << FPSCR_CONDITION_SHIFT;
}

// On overflow the quotient is undefined, and is 0 here.
static void divide_extended(CPUPPCState *cpu, uint32_t word, const struct correction *row)
{
    uint32_t width = row->form & WORD ? 32 : 64;
    uint64_t dividend = cpu->gpr[field_ra(word)] << (64 - width);
    uint64_t divisor = cpu->gpr[field_rb(word)] << (64 - width);
    bool negative = (row->form & SIGNED) && (int64_t)(dividend ^ divisor) < 0;
    if (row->form & SIGNED) {
        dividend = (int64_t)dividend < 0 ? -dividend : dividend;
        divisor = (int64_t)divisor < 0 ? -divisor : divisor;
    }
    unsigned __int128 size = divisor ? ((unsigned __int128)dividend << width) / divisor : 0;
    bool overflow = !divisor || size > (UINT64_MAX >> (64 - width + (row->form & SIGNED ? 1 : 0))) + negative;
    int64_t quotient = overflow ? 0 : (int64_t)(negative ? -size : size);
    cpu->gpr[field_rt(word)] = quotient;
    if (field(word, 21, 21)) {
        cpu->ov = cpu->ov32 = overflow;
        cpu->so |= overflow;
    }
    if (field(word, 31, 31))
        cpu->crf[0] = (quotient < 0 ? CR_LT : quotient > 0 ? CR_GT : CR_EQ) | cpu->so;
}

static float flushed(const CPUPPCState *cpu, float number)
{
    return (cpu->vscr & VSCR_NON_JAVA) && fpclassify(number) == FP_SUBNORMAL ? copysignf(0, number) : number;
}

// Unicorn's series diverge.
static void estimate(CPUPPCState *cpu, uint32_t word, const struct correction *row)
{
    union lanes {
        uint32_t u32[4];
        float floats[4];
    };
    union lanes source = *(union lanes *)&cpu->vsr[32 + field_rb(word)];
    union lanes *target = (union lanes *)&cpu->vsr[32 + field_rt(word)];
    for (uint32_t lane = 0; lane < 4; lane++) {
        float number = flushed(cpu, source.floats[lane]);
        if (isnan(number))
            target->u32[lane] = source.u32[lane] | FLOAT_QUIET_BIT;
        else if (row->form & EXPONENTIAL)
            target->floats[lane] = flushed(cpu, (float)exp2f128(number));
        else
            target->floats[lane] = number < 0 ? NAN : (float)log2f128(number);
    }
}

// Outside Java mode Unicorn flushes tiny results to zero, but not tiny operands.
void power_set_vscr(CPUPPCState *cpu, uint32_t value)
{
    helper_mtvscr(cpu, value);
    set_flush_inputs_to_zero(!!(value & VSCR_NON_JAVA), &cpu->vec_status);
}

static void move_to_vscr(CPUPPCState *cpu, uint32_t word,
                         __attribute__((unused)) const struct correction *row)
{
    power_set_vscr(cpu, cpu->vsr[32 + field_rb(word)].u32[0]);
}

static const struct correction corrections[] = {
    {"fctid", convert, SIGNED, NULL},
    {"fctidu", convert, 0, NULL},
    {"fctiduz", convert, TRUNCATE, NULL},
    {"fctidz", convert, SIGNED | TRUNCATE, NULL},
    {"fctiw", convert, SIGNED | WORD, NULL},
    {"fctiwu", convert, WORD, NULL},
    {"fctiwuz", convert, WORD | TRUNCATE, NULL},
    {"fctiwz", convert, SIGNED | WORD | TRUNCATE, NULL},
    {"xscvdpsxds", convert, TRUNCATE | SIGNED, NULL},
    {"xscvdpsxws", convert, TRUNCATE | SIGNED | WORD, NULL},
    {"xscvdpuxds", convert, TRUNCATE, NULL},
    {"xscvdpuxws", convert, TRUNCATE | WORD, NULL},
    {"xvcvdpsxds", convert, TRUNCATE | VECTOR | SIGNED, NULL},
    {"xvcvdpsxws", convert, TRUNCATE | VECTOR | SIGNED | WORD, NULL},
    {"xvcvdpuxds", convert, TRUNCATE | VECTOR, NULL},
    {"xvcvdpuxws", convert, TRUNCATE | VECTOR | WORD, NULL},
    {"xvcvspsxds", convert, TRUNCATE | VECTOR | FROM_SINGLE | SIGNED, NULL},
    {"xvcvspsxws", convert, TRUNCATE | VECTOR | FROM_SINGLE | SIGNED | WORD, NULL},
    {"xvcvspuxds", convert, TRUNCATE | VECTOR | FROM_SINGLE, NULL},
    {"xvcvspuxws", convert, TRUNCATE | VECTOR | FROM_SINGLE | WORD, NULL},
    {"xscvdpsp", narrow, 0, helper_xscvdpsp},
    {"xvcvdpsp", narrow, VECTOR, helper_xvcvdpsp},
    {"xvcvsxdsp", narrow, VECTOR, helper_xvcvsxdsp},
    {"xvcvuxdsp", narrow, VECTOR, helper_xvcvuxdsp},
    {"xscvspdpn", widen, 0, NULL},
    {"xscmpodp", compare, ORDERED, NULL},
    {"xscmpudp", compare, 0, NULL},
    {"divde", divide_extended, SIGNED, NULL},
    {"divdeu", divide_extended, 0, NULL},
    {"divwe", divide_extended, SIGNED | WORD, NULL},
    {"divweu", divide_extended, WORD, NULL},
    {"vexptefp", estimate, EXPONENTIAL, NULL},
    {"vlogefp", estimate, 0, NULL},
    {"mtvscr", move_to_vscr, 0, NULL},
};

const struct correction *power_find_correction(const char *name)
{
    const struct correction *row = corrections;
    while (strcmp(row->name, name) != 0)
        row++;
    return row;
}

void power_correct(CPUPPCState *cpu, uint32_t word, const struct correction *correction)
{
    correction->perform(cpu, word, correction);
}
