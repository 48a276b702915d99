// The x87 instructions that Unicorn 2.1 works out in double precision, or wrongly. Those with one exact
// answer run on the host. The others differ between makers, so are done in software and are the same on every
// host.
#include "isa/quadruple.h"
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#include <string.h>

enum {
    F2XM1 = 0xd9f0,
    FYL2X,
    FPTAN,
    FPATAN,
    FXTRACT,
    FPREM1,
    FPREM = 0xd9f8,
    FYL2XP1,
    FSINCOS = 0xd9fb,
    FSCALE = 0xd9fd,
    FSIN,
    FCOS,
};

enum {
    STATUS_INCOMPLETE = 0x400,
    STATUS_CONDITIONS = 0x4700,
    CONTROL_MASKS = 0x3f,
    EXTENDED_SIZE = 10,
};

static long double get(const CPUX86State *cpu, uint32_t depth)
{
    long double number = 0;
    memcpy(&number, &cpu->fpregs[(cpu->fpstt + depth) % 8], EXTENDED_SIZE);
    return number;
}

static void replace(CPUX86State *cpu, long double number)
{
    memcpy(&cpu->fpregs[cpu->fpstt], &number, EXTENDED_SIZE);
    cpu->fptags[cpu->fpstt] = false;
}

static void push(CPUX86State *cpu, long double number)
{
    cpu->fpstt = (cpu->fpstt + 7) % 8;
    replace(cpu, number);
}

static void replace_two(CPUX86State *cpu, long double number)
{
    cpu->fptags[cpu->fpstt] = true;
    cpu->fpstt = (cpu->fpstt + 1) % 8;
    replace(cpu, number);
}

static uint16_t reduce(long double *number, long double divisor, bool nearest)
{
    long double reduced = *number;
    uint16_t status;
    if (nearest)
        __asm__("fprem1; fnstsw %1" : "+t"(reduced), "=a"(status) : "u"(divisor));
    else
        __asm__("fprem; fnstsw %1" : "+t"(reduced), "=a"(status) : "u"(divisor));
    *number = reduced;
    return status;
}

// How much one step reduces is up to the maker, so this goes on to the end.
static void take_remainder(CPUX86State *cpu, bool nearest)
{
    long double number = get(cpu, 0);
    uint16_t status;
    do
        status = reduce(&number, get(cpu, 1), nearest);
    while (status & STATUS_INCOMPLETE);
    replace(cpu, number);
    cpu->fpus |= isnan(number) ? 0 : status & STATUS_CONDITIONS;
}

static void scale(CPUX86State *cpu)
{
    long double number = get(cpu, 0);
    uint16_t control = cpu->fpuc | CONTROL_MASKS;
    uint16_t host_control;
    __asm__("fnstcw %1; fldcw %2; fscale; fldcw %1"
            : "+t"(number), "=m"(host_control)
            : "m"(control), "u"(get(cpu, 1)));
    replace(cpu, number);
}

static void extract(CPUX86State *cpu)
{
    long double significand;
    long double exponent;
    __asm__("fxtract" : "=t"(significand), "=u"(exponent) : "0"(get(cpu, 0)));
    replace(cpu, exponent);
    push(cpu, significand);
}

static void trigonometry(CPUX86State *cpu, uint16_t opcode)
{
    long double angle = get(cpu, 0);
    if (isfinite(angle) && fabsl(angle) >= 0x1p63L) {
        cpu->fpus |= STATUS_INCOMPLETE;
        return;
    }
    replace(cpu, (long double)(opcode == FPTAN ? tanf128 : opcode == FCOS ? cosf128 : sinf128)(angle));
    if (opcode == FPTAN)
        push(cpu, isfinite(angle) ? 1 : get(cpu, 0));
    if (opcode == FSINCOS)
        push(cpu, (long double)cosf128(angle));
}

void x87_perform(struct x86_cpu *registers, uint16_t opcode)
{
    CPUX86State *cpu = (CPUX86State *)registers;
    cpu->fpus &= ~STATUS_CONDITIONS;
    switch (opcode) {
    case F2XM1:
        replace(cpu, (long double)expm1f128(get(cpu, 0) * logf128(2)));
        break;
    case FYL2X:
        replace_two(cpu, (long double)(get(cpu, 1) * log2f128(get(cpu, 0))));
        break;
    case FYL2XP1:
        replace_two(cpu, (long double)(get(cpu, 1) * log1pf128(get(cpu, 0)) / logf128(2)));
        break;
    case FPATAN:
        replace_two(cpu, (long double)atan2f128(get(cpu, 1), get(cpu, 0)));
        break;
    case FXTRACT:
        extract(cpu);
        break;
    case FSCALE:
        scale(cpu);
        break;
    case FPREM:
    case FPREM1:
        take_remainder(cpu, opcode == FPREM1);
        break;
    default:
        trigonometry(cpu, opcode);
    }
}
