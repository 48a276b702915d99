#include "sim/linux/kernel/kernel.h"

#include "isa/power/power.h"
#include "sim/error.h"
#include "sim/linux/kernel/event_branches.h"
#include "sim/linux/kernel/layout.h"
#include "sim/linux/kernel/user_registers.h"
#include "sim/machine/machine.h"

#include <errno.h>

#include <signal.h>

enum {
    X86_RETURN_ADDRESS = 1, // rcx
    X86_RETURN_FLAGS = 11,
    X86_GPRS = 16
};

#define MSR_ALWAYS UINT64_C(0x8000000002803032) // 64-bit, vector and FP on, translation on, recoverable
#define MSR_LITTLE_ENDIAN UINT64_C(1)

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

// x86-64 has no kernel code, and a fast-forward runs none.
static bool runs_kernel_code(const struct machine *machine)
{
    return machine->kernel.image.executor && machine->region.phase != PHASE_SKIPPING;
}

struct executor *kernel_executor(const struct machine *machine)
{
    if (machine->kernel.privilege == PRIVILEGE_USER)
        return linux_current_executor(machine->system);
    return machine->kernel.image.executor;
}

uint64_t kernel_deadline(const struct machine *machine)
{
    const struct kernel *kernel = &machine->kernel;
    // Timers fire on the way back to the program, so there is no need to stop for one before.
    uint64_t timer = kernel->privilege == PRIVILEGE_USER
                         ? machine_cycle_at(machine, linux_next_timer_ns(machine->system))
                         : NEVER;
    uint64_t slice = machine->tasks.count > 1 && !kernel->preempt ? kernel->slice_end : NEVER;
    uint64_t perf = earlier(machine->perf.next_rotation, machine->perf.next_clock_sample);
    return earlier(earlier(kernel->next_tick, perf), earlier(timer, slice));
}

void kernel_arm_interrupts(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    kernel->replay_interrupt |= driver_take_pending_interrupt(machine->driver);
    uint64_t deadline = kernel->replay_interrupt || event_branch_due(machine) ? 0 : kernel_deadline(machine);
    bool pmu = event_branches_take_alerts(machine) ? event_branch_armed(machine) : kernel->interrupts_on;
    chip_set_interrupts(machine->chip, pmu, kernel->interrupts_on ? deadline : NEVER);
}

static void read_registers(const struct machine *machine, struct executor *executor,
                           enum driver_privilege privilege, struct driver_registers *registers)
{
    bool power = machine->isa != ISA_X86_64;
    *registers = (struct driver_registers){.ip = executor_get(executor, REGISTER_PC), .privilege = privilege};
    for (uint32_t gpr = 0; gpr < (power ? DRIVER_GPRS : X86_GPRS); gpr++)
        registers->gpr[gpr] = executor_get(executor, gpr);
    if (!power) {
        registers->status = executor_get(executor, REGISTER_RFLAGS);
        return;
    }
    bool big_endian = machine->isa == ISA_POWER_BIG && privilege == DRIVER_USER;
    registers->status = MSR_ALWAYS | MSR_EE | (big_endian ? 0 : MSR_LITTLE_ENDIAN);
    registers->lr = executor_get(executor, REGISTER_LR);
    registers->ctr = executor_get(executor, REGISTER_CTR);
    registers->xer = executor_get(executor, REGISTER_XER);
    registers->cr = executor_get(executor, REGISTER_CR);
}

// ---- The kernel's work, which runs natively

// The registers of the task whose system call was interrupted, or NULL.
static const struct driver_registers *registers_behind(const struct machine *machine,
                                                       struct driver_registers *user)
{
    struct executor *task = linux_current_executor(machine->system);
    if (machine->kernel.interrupted.privilege == DRIVER_USER || !task)
        return NULL;
    read_registers(machine, task, DRIVER_USER, user);
    return user;
}

static void handle_pmu_interrupt(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    struct driver_registers user;
    chip_wait(machine->chip, machine->config->kernel.handler_cycles);
    driver_link_note_interrupt(&machine->link, kernel->interrupted.ip);
    if (driver_interrupt(machine->driver, &kernel->interrupted, registers_behind(machine, &user)) == ENOENT)
        driver_link_complain(&machine->link, "the driver did not claim an NMI");
    if (machine->listener.interrupt_handled)
        machine->listener.interrupt_handled(machine->listener.context);
    perf_end_interrupt(&machine->perf);
}

static void schedule_tick(struct machine *machine)
{
    uint64_t hz = machine->config->kernel.hz;
    uint64_t interval = hz ? machine->config->chip.core.frequency / hz : 0;
    machine->kernel.next_tick = interval ? (chip_cycle(machine->chip) / interval + 1) * interval : NEVER;
}

static void handle_timer(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    uint64_t now = chip_cycle(machine->chip);
    if (now >= kernel->next_tick) {
        perf_tick(&machine->perf);
        schedule_tick(machine);
    }
    if (now >= machine->perf.next_clock_sample) {
        struct driver_registers user;
        perf_sample_clocks(&machine->perf, &kernel->interrupted, registers_behind(machine, &user));
        perf_end_interrupt(&machine->perf);
    }
    if (now >= machine->perf.next_rotation)
        perf_rotate(&machine->perf);
    kernel->preempt |= now >= kernel->slice_end;
}

static void call_out(struct machine *machine, uint32_t work)
{
    if (work == CALL_OUT_SYSTEM_CALL)
        linux_system_call(machine->system);
    else if (work == CALL_OUT_TIMER)
        handle_timer(machine);
    else if (work == CALL_OUT_PMU)
        handle_pmu_interrupt(machine);
}

static void sleep_until_timer(struct machine *machine)
{
    uint64_t now = chip_cycle(machine->chip);
    uint64_t wake = machine_cycle_at(machine, linux_next_timer_ns(machine->system));
    if (wake >= MAX_CYCLES) {
        fail("the program sleeps past the end of simulated time, 2^53 cycles");
        machine->state = MACHINE_FAILED;
        return;
    }
    perf_set_napping(&machine->perf, true);
    chip_wait(machine->chip, wake > now ? wake - now : 1);
    perf_set_napping(&machine->perf, false);
}

// False if the run is over.
static bool pick_task(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    while (machine->state == MACHINE_RUNNING) {
        enum linux_state state = linux_schedule(machine->system, kernel->preempt);
        if (kernel->preempt)
            kernel->slice_end = chip_cycle(machine->chip) + machine->config->kernel.time_slice;
        kernel->preempt = false;
        if (state == LINUX_RUNNING)
            return true;
        if (state == LINUX_IDLE)
            sleep_until_timer(machine);
        else
            machine->state = state == LINUX_FINISHED ? MACHINE_FINISHED : MACHINE_FAILED;
    }
    return false;
}

// ---- Changes of privilege

static void move_to(struct machine *machine, enum transfer_kind kind, uint64_t from, struct kernel_return to)
{
    struct kernel *kernel = &machine->kernel;
    if (from)
        chip_transfer(machine->chip, &(struct transfer){kind, from, to.pc, kernel->privilege, to.privilege});
    else
        chip_set_privilege(machine->chip, to.privilege);
    linux_set_in_kernel(machine->system, to.privilege != PRIVILEGE_USER);
    kernel->privilege = to.privilege;
    kernel->interrupts_on = to.interrupts_on;
    if (to.privilege != PRIVILEGE_USER && from)
        executor_set(kernel->image.executor, REGISTER_PC, to.pc);
}

// `from` is the address of the instruction that returns, or 0 if no kernel code ran.
static void leave(struct machine *machine, uint64_t from)
{
    struct kernel *kernel = &machine->kernel;
    struct kernel_return to = kernel->returns[--kernel->depth];
    truth_leave_handler(&machine->truth);
    if (to.privilege == PRIVILEGE_USER) {
        if (!pick_task(machine))
            return;
        to.pc = executor_get(linux_current_executor(machine->system), REGISTER_PC);
    }
    move_to(machine, TRANSFER_RETURN, from, to);
}

static void save_return(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    uint64_t pc = kernel->privilege == PRIVILEGE_USER ? 0 : executor_get(kernel->image.executor, REGISTER_PC);
    kernel->returns[kernel->depth++] = (struct kernel_return){pc, kernel->privilege, kernel->interrupts_on};
}

static void accept_pmu_interrupt(struct machine *machine, enum privilege interrupted)
{
    struct kernel *kernel = &machine->kernel;
    chip_acknowledge_interrupt(machine->chip);
    kernel->replay_interrupt = false;
    kernel->pmu_interrupts++;
    truth_enter_handler(&machine->truth, chip_completed(machine->chip), kernel->interrupted.ip,
                        chip_cycle(machine->chip), interrupted);
}

// A real kernel's entry code outlasts an NMI on its way. Without any, a task switch would withdraw the
// sample.
static void take_nmi_in_flight(struct machine *machine)
{
    uint64_t due = chip_interrupt_due(machine->chip);
    if (machine->kernel.image.executor || due == NEVER)
        return;
    struct executor *task = linux_current_executor(machine->system);
    if (!task)
        return;
    chip_wait(machine->chip, due - earlier(due, chip_cycle(machine->chip)));
    read_registers(machine, task, DRIVER_USER, &machine->kernel.interrupted);
    accept_pmu_interrupt(machine, PRIVILEGE_USER);
    handle_pmu_interrupt(machine);
    truth_leave_handler(&machine->truth);
}

static void enter(struct machine *machine, enum transfer_kind kind, uint64_t from, uint64_t vector,
                  uint32_t work)
{
    struct kernel_return to = {KERNEL_TEXT + vector, PRIVILEGE_KERNEL, false};
    save_return(machine);
    if (runs_kernel_code(machine)) {
        move_to(machine, kind, from, to);
        return;
    }
    move_to(machine, kind, 0, to);
    if (work != CALL_OUT_PMU)
        take_nmi_in_flight(machine);
    if (machine->state == MACHINE_RUNNING)
        call_out(machine, work);
    leave(machine, 0);
}

void kernel_start(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    kernel->privilege = PRIVILEGE_KERNEL;
    kernel->returns[kernel->depth++] = (struct kernel_return){0, PRIVILEGE_USER, true};
    kernel->slice_end = machine->config->kernel.time_slice;
    // The kernel was running before the program was.
    if (kernel->image.executor) {
        chip_preload(machine->chip, KERNEL_TEXT, KERNEL_TEXT_SIZE);
        chip_preload(machine->chip, KERNEL_DATA, KERNEL_SPARE_PAGE - KERNEL_DATA);
    }
    schedule_tick(machine);
    leave(machine, 0);
}

void kernel_take_interrupt(struct machine *machine)
{
    struct kernel *kernel = &machine->kernel;
    if (!kernel->interrupts_on)
        return;
    struct executor *executor = kernel_executor(machine);
    uint64_t nip = executor_get(executor, REGISTER_PC);
    uint64_t now = chip_cycle(machine->chip);
    bool alert = chip_interrupt_pending(machine->chip) && !event_branches_take_alerts(machine);
    if (!alert && !kernel->replay_interrupt && now < kernel_deadline(machine)) {
        event_branch_take(machine, executor);
        return;
    }
    read_registers(machine, executor, kernel->privilege == PRIVILEGE_USER ? DRIVER_USER : DRIVER_KERNEL,
                   &kernel->interrupted);
    if (alert || kernel->replay_interrupt) {
        accept_pmu_interrupt(machine, kernel->privilege);
        enter(machine, TRANSFER_INTERRUPT, nip, VECTOR_PMU, CALL_OUT_PMU);
    } else {
        enter(machine, TRANSFER_INTERRUPT, nip, VECTOR_TIMER, CALL_OUT_TIMER);
    }
}

void kernel_fault(struct machine *machine, int32_t signal, int32_t code, uint64_t address, bool store)
{
    uint64_t pc = executor_get(kernel_executor(machine), REGISTER_PC);
    // x86's int3 is a trap, not a fault: its handler returns to the next instruction.
    if (machine->isa == ISA_X86_64 && signal == SIGTRAP)
        executor_set(kernel_executor(machine), REGISTER_PC, pc + 1);
    if (machine->isa != ISA_X86_64 && signal == SIGFPE)
        power_take_float_exception(kernel_executor(machine));
    linux_fault(machine->system, signal, code, address, store);
    enter(machine, TRANSFER_INTERRUPT, pc, VECTOR_FAULT, 0);
}

void kernel_page_fault(struct machine *machine, uint64_t address)
{
    struct executor *executor = kernel_executor(machine);
    memory_make_present(executor_memory(executor), address, 1);
    enter(machine, TRANSFER_INTERRUPT, executor_get(executor, REGISTER_PC), VECTOR_PAGE_FAULT, 0);
}

static void enter_system_call(struct machine *machine, uint64_t from, bool is_scv)
{
    struct executor *kernel_code = machine->kernel.image.executor;
    if (kernel_code)
        executor_set(kernel_code, CALL_NUMBER_GPR, executor_get(kernel_executor(machine), 0));
    if (machine->isa == ISA_X86_64) {
        // syscall leaves the way back in two registers, and Linux returns with them as they are.
        struct executor *task = kernel_executor(machine);
        executor_set(task, X86_RETURN_ADDRESS, executor_get(task, REGISTER_PC));
        executor_set(task, X86_RETURN_FLAGS, executor_get(task, REGISTER_RFLAGS));
    }
    linux_note_call_instruction(machine->system, is_scv);
    enter(machine, TRANSFER_CALL, from, VECTOR_SYSTEM_CALL, CALL_OUT_SYSTEM_CALL);
}

static void perform_in_kernel(struct machine *machine, const struct batch *batch, uint64_t address)
{
    struct kernel *kernel = &machine->kernel;
    switch (batch->system.operation) {
    case SYSTEM_WRITE_MSR:
        kernel->interrupts_on = executor_get(kernel->image.executor, batch->system.gpr) & MSR_EE;
        break;
    case SYSTEM_WRITE_SPR:
        call_out(machine, batch->system.number);
        break;
    case SYSTEM_HYPERVISOR_CALL:
        save_return(machine);
        move_to(machine, TRANSFER_CALL, address,
                (struct kernel_return){HYPERVISOR_TEXT, PRIVILEGE_HYPERVISOR, false});
        break;
    default: // rfid and hrfid
        leave(machine, address);
    }
}

void kernel_perform(struct machine *machine, const struct batch *batch)
{
    // The record may not outlast a change to the executor.
    const struct record instruction = *machine_last_record(machine, batch);
    struct executor *executor = kernel_executor(machine);
    executor_set(executor, REGISTER_PC, instruction.address + instruction.decoded.length);
    if (machine->kernel.privilege != PRIVILEGE_USER)
        perform_in_kernel(machine, batch, instruction.address);
    else if (batch->system.operation == SYSTEM_CALL)
        enter_system_call(machine, instruction.address, batch->system.number);
    else if (!user_register_access(machine, executor, batch))
        user_register_refuse(machine, executor, instruction.address);
}
