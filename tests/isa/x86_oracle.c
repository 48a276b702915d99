// The host runs a case between two signals: the return from the first loads every register, and the second
// saves them.
#include "tests/isa/x86_case.h"
#include "tests/support/test.h"

#include <asm/prctl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    GUARD_SIZE = 32 * MEMORY_GRAIN,
    COMPARED_FLAGS = 0xcd5,
    FLOAT_REGISTERS_SIZE = offsetof(struct xsave_area, reserved),
};

static const uint8_t context_slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};
static struct x86_case *volatile running;
static uint8_t *host_code, *host_data;

static void read_context(const mcontext_t *context, struct x86_case *state)
{
    const struct xsave_area *area = (const struct xsave_area *)context->fpregs;
    for (size_t index = 0; index < 16; index++)
        state->registers[index] = context->gregs[context_slots[index]];
    state->flags = context->gregs[REG_EFL] & COMPARED_FLAGS;
    state->pc = context->gregs[REG_RIP];
    memcpy(&state->fpu, area, FLOAT_REGISTERS_SIZE);
    memcpy(state->fpu.upper_halves, area->upper_halves, sizeof(area->upper_halves));
    if (!(area->present & COMPONENT_AVX))
        memset(state->fpu.upper_halves, 0, sizeof(area->upper_halves));
}

static void write_context(mcontext_t *context, const struct x86_case *state)
{
    struct xsave_area *area = (struct xsave_area *)context->fpregs;
    for (size_t index = 0; index < 16; index++)
        context->gregs[context_slots[index]] = (greg_t)state->registers[index];
    context->gregs[REG_EFL] = (greg_t)state->flags;
    context->gregs[REG_RIP] = (greg_t)state->pc;
    memcpy(area, &state->fpu, FLOAT_REGISTERS_SIZE);
    memcpy(area->upper_halves, state->fpu.upper_halves, sizeof(area->upper_halves));
    area->present |= ALL_COMPONENTS;
}

static void swap_contexts(int32_t number, siginfo_t *info, void *context)
{
    static struct x86_case harness;
    static bool inside;
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    if (!running) {
        signal(number, SIG_DFL);
        return;
    }
    read_context(registers, inside ? running : &harness);
    write_context(registers, inside ? &harness : running);
    running->signal = number;
    running->code = info->si_code;
    running->fault_address = (uintptr_t)info->si_addr;
    inside = !inside;
}

static uint8_t *map_on_host(uintptr_t address, size_t size, int32_t protection)
{
    uint8_t *mapped =
        mmap((void *)address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    ck_assert_uint_eq((uintptr_t)mapped, address);
    return mapped;
}

uint64_t fs_base(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

static void open_host(void)
{
    static uint8_t stack[1 << 18];
    static const int32_t signals[] = {SIGTRAP, SIGILL, SIGFPE, SIGSEGV, SIGBUS};
    ck_assert_int_eq(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL), 0);
    for (int32_t index = 0; index < COUNT_OF(signals); index++)
        sigaction(signals[index],
                  &(struct sigaction){.sa_sigaction = swap_contexts, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  NULL);
    ck_assert_int_eq(syscall(SYS_arch_prctl, ARCH_SET_GS, CASE_GS_BASE), 0);
    host_code = map_on_host(CODE, MEMORY_GRAIN, PROT_READ | PROT_WRITE | PROT_EXEC);
    map_on_host(DATA - GUARD_SIZE, GUARD_SIZE, PROT_NONE);
    host_data = map_on_host(DATA, CASE_MEMORY_SIZE, PROT_READ | PROT_WRITE);
    map_on_host(DATA + CASE_MEMORY_SIZE, GUARD_SIZE, PROT_NONE);
}

struct executor *open_machines(void)
{
    open_host();
    struct executor *executor = open_assembly(ISA_X86_64, "ud2");
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(memory_map(memory, DATA - GUARD_SIZE, GUARD_SIZE, 0, NULL), 0);
    ck_assert_int_eq(memory_map(memory, DATA + CASE_MEMORY_SIZE, GUARD_SIZE, 0, NULL), 0);
    executor_set(executor, REGISTER_FS_BASE, fs_base());
    executor_set(executor, REGISTER_GS_BASE, CASE_GS_BASE);
    return executor;
}

void load_code(struct executor *executor, const uint8_t code[CASE_CODE_SIZE])
{
    memcpy(host_code, code, CASE_CODE_SIZE);
    memory_load(executor_memory(executor), CODE, code, CASE_CODE_SIZE);
}

void run_on_host(struct x86_case *state)
{
    state->pc = CODE;
    memcpy(host_data, state->memory, CASE_MEMORY_SIZE);
    running = state;
    __asm__ volatile("int3" : : : "memory");
    running = NULL;
    memcpy(state->memory, host_data, CASE_MEMORY_SIZE);
}

void run_in_executor(struct executor *executor, struct x86_case *state, struct batch *batch)
{
    for (uint32_t index = 0; index < 16; index++)
        executor_set(executor, index, state->registers[index]);
    executor_set(executor, REGISTER_RFLAGS, state->flags);
    executor_set(executor, REGISTER_PC, CODE);
    executor_set_xsave(executor, (const uint8_t *)&state->fpu);
    memory_write(executor_memory(executor), DATA, state->memory, CASE_MEMORY_SIZE);
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, batch);
    executor_commit(executor, 0);
    for (uint32_t index = 0; index < 16; index++)
        state->registers[index] = executor_get(executor, index);
    state->flags = executor_get(executor, REGISTER_RFLAGS) & COMPARED_FLAGS;
    state->pc = executor_get(executor, REGISTER_PC);
    executor_get_xsave(executor, (uint8_t *)&state->fpu);
    memory_read(executor_memory(executor), DATA, state->memory, CASE_MEMORY_SIZE);
    state->signal = batch->fault.signal;
    state->code = batch->fault.code;
    state->fault_address = batch->fault.address;
}
