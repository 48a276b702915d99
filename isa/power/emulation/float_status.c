// The FPSCR's summary bits, and enabled exceptions.
#include "isa/power/emulation/float.h"
#include "isa/power/power.h"

#include <signal.h>

#define STATUS_DEFINED UINT64_C(0x7fffff7ff)
#define EXCEPTION_MODE_BITS (UINT64_C(1) << MSR_FE0 | UINT64_C(1) << MSR_FE1)

// The enable bits of those of the exceptions that are enabled.
static uint32_t enabled_among(uint64_t exceptions, uint64_t fpscr)
{
    if (exceptions & STATUS_INVALID)
        exceptions |= STATUS_VX;
    return exceptions >> STATUS_ENABLE_SHIFT & fpscr & STATUS_ENABLES;
}

void power_set_fpscr(CPUPPCState *cpu, uint64_t fpscr)
{
    fpscr &= STATUS_DEFINED & ~(uint64_t)(STATUS_FEX | STATUS_VX);
    cpu->fpscr =
        fpscr | (fpscr & STATUS_INVALID ? STATUS_VX : 0) | (enabled_among(fpscr, fpscr) ? STATUS_FEX : 0);
}

// In Linux's order of precedence.
static int32_t signal_code(uint32_t enabled)
{
    if (enabled & STATUS_VE)
        return FPE_FLTINV;
    if (enabled & STATUS_OE)
        return FPE_FLTOVF;
    if (enabled & STATUS_UE)
        return FPE_FLTUND;
    return enabled & STATUS_ZE ? FPE_FLTDIV : FPE_FLTRES;
}

void finish_with_status(struct executor *executor, const struct power_operands *operands, uint64_t fpscr)
{
    CPUPPCState *cpu = power_cpu(executor);
    power_set_fpscr(cpu, fpscr);
    if (operands->sets_cr1)
        cpu->crf[1] = field(cpu->fpscr, 0, 3);
    if ((cpu->fpscr & STATUS_FEX) && (cpu->msr & EXCEPTION_MODE_BITS))
        raise_signal(executor, SIGFPE, signal_code(enabled_among(cpu->fpscr, cpu->fpscr)), operands->address);
}

void finish_with_exceptions(struct executor *executor, const struct power_operands *operands, uint32_t raised)
{
    uint64_t fpscr = power_cpu(executor)->fpscr;
    raised &= STATUS_EXCEPTIONS;
    finish_with_status(executor, operands, fpscr | raised | (raised & ~fpscr ? STATUS_FX : 0));
}

void finish_scalar(struct executor *executor, const struct power_operands *operands, quadword result,
                   uint32_t raised, uint32_t changed, uint32_t result_class)
{
    CPUPPCState *cpu = power_cpu(executor);
    if (enabled_among(raised, cpu->fpscr) & (STATUS_VE | STATUS_ZE))
        changed &= ~STATUS_FPRF;
    else
        set_vsr(cpu, operands->target, result);
    cpu->fpscr = (cpu->fpscr & ~(uint64_t)changed) | ((raised | result_class << STATUS_FPRF_SHIFT) & changed);
    finish_with_exceptions(executor, operands, raised);
}

void finish_vector(struct executor *executor, const struct power_operands *operands, quadword result,
                   uint32_t raised)
{
    CPUPPCState *cpu = power_cpu(executor);
    if (!enabled_among(raised, cpu->fpscr))
        set_vsr(cpu, operands->target, result);
    finish_with_exceptions(executor, operands, raised);
}

void finish_rounded(struct executor *executor, const struct power_operands *operands, quadword result,
                    uint32_t raised, struct real last)
{
    enum shape shape = shape_of(operands);
    if (is_vector(shape))
        finish_vector(executor, operands, result, raised);
    else
        finish_scalar(executor, operands, result, raised, STATUS_FR | STATUS_FI | STATUS_FPRF,
                      real_class(last, rounded_format(shape)));
}

uint32_t power_exception_mode(struct executor *executor)
{
    uint64_t msr = power_cpu(executor)->msr;
    return (msr >> MSR_FE0 & 1) << 1 | (msr >> MSR_FE1 & 1);
}

void power_set_exception_mode(struct executor *executor, uint32_t mode)
{
    CPUPPCState *cpu = power_cpu(executor);
    cpu->msr = (cpu->msr & ~EXCEPTION_MODE_BITS) | (mode >> 1 & 1) << MSR_FE0 | (mode & 1) << MSR_FE1;
}

void power_take_float_exception(struct executor *executor)
{
    // An exception that was already waiting comes before the instruction.
    if (power_cpu(executor)->fpscr & STATUS_FEX)
        return;
    const struct instruction *instruction = instruction_at(executor, executor->pc);
    uint32_t mode = power_exception_mode(executor);
    power_set_exception_mode(executor, 0);
    instruction->execute(executor, instruction);
    power_set_exception_mode(executor, mode);
}
