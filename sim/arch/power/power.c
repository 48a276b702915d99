// POWER's exceptions, and the registers that a sample sees.
#include "sim/arch/power/power.h"

#include "isa/power/power.h"
#include "sim/arch/exception.h"
#include "sim/arch/power/event_branches.h"
#include "sim/arch/power/layout.h"
#include "sim/base/error.h"

#include <inttypes.h>
#include <signal.h>

#define MSR_ALWAYS UINT64_C(0x8000000002803032) // 64-bit, vector and FP on, translation on, recoverable
#define MSR_LITTLE_ENDIAN UINT64_C(1)
#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define SUMMARY "r0 to r31, nip, msr, orig_r3, ctr, link, xer, ccr, softe, trap, dar, dsisr, sier"
#define OF_TASKS .user_mask = BITS(0, 44), .ip = 32, .stack_pointer = 1

static const char *const register_names[] = {
    "r0",    "r1",    "r2",    "r3",    "r4",   "r5",   "r6",    "r7",   "r8",    "r9",    "r10",     "r11",
    "r12",   "r13",   "r14",   "r15",   "r16",  "r17",  "r18",   "r19",  "r20",   "r21",   "r22",     "r23",
    "r24",   "r25",   "r26",   "r27",   "r28",  "r29",  "r30",   "r31",  "nip",   "msr",   "orig_r3", "ctr",
    "link",  "xer",   "ccr",   "softe", "trap", "dar",  "dsisr", "sier", "mmcra", "mmcr0", "mmcr1",   "mmcr2",
    "mmcr3", "sier2", "sier3", "pmc1",  "pmc2", "pmc3", "pmc4",  "pmc5", "pmc6",  "sdar",  "siar",    NULL};

static const struct register_set *sampled_registers(const struct chip_config *chip)
{
    static const struct register_set plain = {register_names, BITS(0, 44), SUMMARY " and mmcra", OF_TASKS};
    static const struct register_set power9 = {register_names, BITS(0, 47) | BITS(51, 58),
                                               SUMMARY ", mmcra, mmcr0 to mmcr2, pmc1 to pmc6, sdar and siar",
                                               OF_TASKS};
    static const struct register_set power10 = {
        register_names, BITS(0, 58),
        SUMMARY ", sier2, sier3, mmcra, mmcr0 to mmcr3, pmc1 to pmc6, sdar and siar", OF_TASKS};
    return chip->cpu.pmu >= PMU_POWER10 ? &power10 : chip->cpu.pmu == PMU_POWER9 ? &power9 : &plain;
}

static char *cpu_id(const struct chip_config *chip)
{
    return format_text("%" PRIu64 ",%" PRIu64, chip->cpu.pvr >> 16, chip->cpu.pvr & UINT16_MAX);
}

static void read_registers(const struct cpu *cpu, struct executor *executor,
                           struct driver_registers *registers)
{
    for (uint32_t gpr = 0; gpr < DRIVER_GPRS; gpr++)
        registers->gpr[gpr] = executor_get(executor, gpr);
    bool big_endian = cpu->isa == ISA_POWER_BIG && registers->privilege == DRIVER_USER;
    registers->status = MSR_ALWAYS | MSR_EE | (big_endian ? 0 : MSR_LITTLE_ENDIAN);
    registers->lr = executor_get(executor, REGISTER_LR);
    registers->ctr = executor_get(executor, REGISTER_CTR);
    registers->xer = executor_get(executor, REGISTER_XER);
    registers->cr = executor_get(executor, REGISTER_CR);
}

static void begin_system_call(struct cpu *cpu, struct executor *task, const struct batch *batch)
{
    executor_set(cpu->kernel.image.executor, CALL_NUMBER_GPR, executor_get(task, 0));
    linux_note_call_instruction(cpu->host->system, batch->system.number);
}

static void begin_fault(struct executor *task, int32_t signal)
{
    if (signal == SIGFPE)
        power_take_float_exception(task);
}

static void warm_caches(struct cpu *cpu)
{
    chip_preload(cpu->chip, KERNEL_TEXT, KERNEL_TEXT_SIZE);
    chip_preload(cpu->chip, KERNEL_DATA, KERNEL_SPARE_PAGE - KERNEL_DATA);
}

static void perform_in_kernel(struct cpu *cpu, const struct batch *batch, uint64_t address)
{
    switch (batch->system.operation) {
    case SYSTEM_WRITE_MSR:
        cpu->kernel.interrupts_on = executor_get(cpu->kernel.image.executor, batch->system.gpr) & MSR_EE;
        break;
    case SYSTEM_WRITE_SPR:
        kernel_call_out(cpu, batch->system.number == CALL_OUT_SYSTEM_CALL ? EXCEPTION_SYSTEM_CALL
                             : batch->system.number == CALL_OUT_TIMER     ? EXCEPTION_TIMER
                                                                          : EXCEPTION_PMU);
        break;
    case SYSTEM_HYPERVISOR_CALL:
        kernel_call_hypervisor(cpu, address, HYPERVISOR_TEXT);
        break;
    default: // rfid and hrfid
        kernel_leave(cpu, address);
    }
}

const struct arch_ops power_arch = {
    .name = "POWER",
    .article = "a",
    .default_cpu = "power8",
    .default_isa = ISA_POWER_LITTLE,
    .stack_pointer = 1,
    .kernel_text = {KERNEL_TEXT, KERNEL_TEXT + KERNEL_TEXT_SIZE},
    .kernel_stack = {KERNEL_STACK, KERNEL_STACK + KERNEL_STACK_SIZE},
    .vectors = {[EXCEPTION_SYSTEM_CALL] = VECTOR_SYSTEM_CALL,
                [EXCEPTION_FAULT] = VECTOR_FAULT,
                [EXCEPTION_PAGE_FAULT] = VECTOR_PAGE_FAULT,
                [EXCEPTION_TIMER] = VECTOR_TIMER,
                [EXCEPTION_PMU] = VECTOR_PMU},
    .user_interrupts = &event_branch_ops,
    .cpu_id = cpu_id,
    .sampled_registers = sampled_registers,
    .read_registers = read_registers,
    .begin_system_call = begin_system_call,
    .begin_fault = begin_fault,
    .perform_in_program = power_perform_in_program,
    .load_kernel = power_load_kernel,
    .warm_caches = warm_caches,
    .perform_in_kernel = perform_in_kernel,
    .fault_size = power_fault_size,
};
