#include "sim/arch/exception.h"

#include "sim/base/error.h"
#include "sim/base/splitmix.h"

#include <signal.h>
#include <sys/param.h>

static bool is_running(const struct cpu *cpu)
{
    return *cpu->host->state == MACHINE_RUNNING;
}

static bool runs_kernel_code(const struct cpu *cpu)
{
    return !cpu->host->fast_forwarding;
}

struct executor *kernel_executor(const struct cpu *cpu)
{
    if (cpu->kernel.privilege == PRIVILEGE_USER)
        return linux_current_executor(cpu->host->system);
    return cpu->kernel.image.executor;
}

static uint64_t next_linux_timer(const struct cpu *cpu)
{
    return perf_ns_to_cycles(&cpu->perf, linux_next_timer_ns(cpu->host->system, cpu->number));
}

uint64_t kernel_deadline(const struct cpu *cpu)
{
    const struct kernel *kernel = &cpu->kernel;
    // Timers fire on the way back to the program, so there is no need to stop for one before.
    uint64_t timer = kernel->privilege == PRIVILEGE_USER ? next_linux_timer(cpu) : NEVER;
    uint64_t slice = cpu->host->task_count > 1 && !kernel->preempt ? kernel->slice_end : NEVER;
    uint64_t perf = MIN(cpu->perf.next_rotation, cpu->perf.next_clock_sample);
    return MIN(MIN(kernel->next_tick, perf), MIN(timer, slice));
}

static bool program_takes_alerts(const struct cpu *cpu)
{
    return cpu->arch->user_interrupts && cpu->arch->user_interrupts->takes_alerts(cpu);
}

static bool pmu_may_interrupt(const struct cpu *cpu)
{
    return cpu->arch->pmu_raises_nmi ? !cpu->kernel.in_nmi : cpu->kernel.interrupts_on;
}

void kernel_arm_interrupts(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    const struct user_interrupt_ops *user = cpu->arch->user_interrupts;
    kernel->replay_interrupt |= driver_take_pending_interrupt(perf_driver(&cpu->perf));
    uint64_t deadline = kernel->replay_interrupt || (user && user->due(cpu)) ? 0 : kernel_deadline(cpu);
    bool pmu = user && user->takes_alerts(cpu) ? user->armed(cpu) : pmu_may_interrupt(cpu);
    chip_set_interrupts(cpu->chip, pmu, kernel->interrupts_on ? deadline : NEVER);
}

static void read_registers(const struct cpu *cpu, struct executor *executor, enum driver_privilege privilege,
                           struct driver_registers *registers)
{
    *registers = (struct driver_registers){.ip = executor_get(executor, REGISTER_PC), .privilege = privilege};
    cpu->arch->read_registers(cpu, executor, registers);
}

// ---- The kernel's work, which runs natively

// The registers of the task whose system call was interrupted, or NULL.
static const struct driver_registers *registers_behind(const struct cpu *cpu, struct driver_registers *user)
{
    struct executor *task = linux_current_executor(cpu->host->system);
    // In the midst of a switch, the events are still the last task's, and the registers are the next one's.
    bool switching = !cpu->task || cpu->task->id.tid != cpu->perf.task.tid;
    if (cpu->kernel.interrupted.privilege == DRIVER_USER || !task || switching)
        return NULL;
    read_registers(cpu, task, DRIVER_USER, user);
    return user;
}

static void pay_for_sample(struct cpu *cpu)
{
    if (!cpu->kernel.sample_is_unpaid)
        return;
    cpu->kernel.sample_is_unpaid = false;
    cpu->truth.writing_sample = true;
    chip_wait(cpu->chip, cpu->config->kernel.handler_cycles);
    cpu->truth.writing_sample = false;
}

// An NMI stops nothing, so its time passes when the unit that gave the sample is stopped. A counter that ran
// on would overflow again within a short period, and only throttling, which is off by default, would end
// that.
static void run_pmu_handler(struct cpu *cpu)
{
    struct driver_registers user;
    cpu->kernel.sample_is_unpaid = cpu->arch->pmu_raises_nmi;
    if (!cpu->arch->pmu_raises_nmi)
        chip_wait(cpu->chip, cpu->config->kernel.handler_cycles);
    cpu->host->pmu_interrupt(cpu->host->context, &cpu->kernel.interrupted, registers_behind(cpu, &user));
    // With another NMI on its way, disabling would spin in wait for it.
    if (cpu->kernel.sample_is_unpaid && cpu->kernel.counter_was_sampled &&
        chip_interrupt_due(cpu->chip) == NEVER) {
        perf_call_pmus(&cpu->perf, DRIVER_PMU_DISABLE);
        pay_for_sample(cpu);
        perf_call_pmus(&cpu->perf, DRIVER_PMU_ENABLE);
    }
    cpu->kernel.sample_is_unpaid = cpu->kernel.counter_was_sampled = false;
}

void kernel_wrote_sample(struct cpu *cpu, bool unit_is_stopped)
{
    if (unit_is_stopped)
        pay_for_sample(cpu);
    else
        cpu->kernel.counter_was_sampled = true;
}

static void accept_pmu_interrupt(struct cpu *cpu, struct executor *executor, enum privilege interrupted)
{
    struct kernel *kernel = &cpu->kernel;
    kernel->before_nmi = kernel->interrupted;
    kernel->in_nmi = cpu->arch->pmu_raises_nmi;
    read_registers(cpu, executor, interrupted == PRIVILEGE_USER ? DRIVER_USER : DRIVER_KERNEL,
                   &kernel->interrupted);
    chip_acknowledge_interrupt(cpu->chip);
    kernel->replay_interrupt = false;
    kernel->pmu_interrupts++;
    truth_enter_handler(&cpu->truth, chip_completed(cpu->chip), kernel->interrupted.ip, chip_cycle(cpu->chip),
                        interrupted);
}

static void end_handler(struct cpu *cpu)
{
    if (cpu->kernel.in_nmi)
        cpu->kernel.interrupted = cpu->kernel.before_nmi;
    cpu->kernel.in_nmi = false;
    truth_leave_handler(&cpu->truth);
}

// Native work has no instructions for an NMI to come between, so one that is due by `until` is handled in
// place. Without that, a task switch would withdraw its sample.
static bool take_nmi_in_place(struct cpu *cpu, uint64_t until)
{
    uint64_t due = chip_interrupt_due(cpu->chip);
    if (!cpu->arch->pmu_raises_nmi || cpu->kernel.in_nmi || due == NEVER || due > until || !is_running(cpu))
        return false;
    struct executor *task = linux_current_executor(cpu->host->system);
    bool in_program = task && (cpu->kernel.privilege == PRIVILEGE_USER || !runs_kernel_code(cpu));
    chip_wait(cpu->chip, due - MIN(due, chip_cycle(cpu->chip)));
    accept_pmu_interrupt(cpu, in_program ? task : cpu->kernel.image.executor,
                         in_program ? PRIVILEGE_USER : PRIVILEGE_KERNEL);
    run_pmu_handler(cpu);
    end_handler(cpu);
    return true;
}

static void take_nmi_in_flight(struct cpu *cpu)
{
    if (take_nmi_in_place(cpu, NEVER))
        perf_end_interrupt(&cpu->perf);
}

void kernel_delay(struct cpu *cpu, uint64_t cycles)
{
    if (!take_nmi_in_place(cpu, chip_cycle(cpu->chip) + cycles))
        chip_wait(cpu->chip, cycles);
}

static void schedule_tick(struct cpu *cpu)
{
    uint64_t hz = cpu->config->kernel.hz;
    uint64_t interval = hz ? cpu->config->chip.core.frequency / hz : 0;
    cpu->kernel.next_tick = interval ? (chip_cycle(cpu->chip) / interval + 1) * interval : NEVER;
}

static void handle_timer(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    uint64_t now = chip_cycle(cpu->chip);
    if (now >= kernel->next_tick) {
        perf_tick(&cpu->perf);
        schedule_tick(cpu);
    }
    if (now >= cpu->perf.next_clock_sample) {
        struct driver_registers user;
        perf_sample_clocks(&cpu->perf, &kernel->interrupted, registers_behind(cpu, &user));
        perf_end_interrupt(&cpu->perf);
    }
    if (now >= cpu->perf.next_rotation)
        perf_rotate(&cpu->perf);
    kernel->preempt |= now >= kernel->slice_end;
}

// A real system call varies in length, and the guest kernel's code does not. A loop of them is too long for
// the core's own noise to keep a period out of step with it.
static void vary_system_call(struct cpu *cpu)
{
    const struct chip_config *chip = &cpu->config->chip;
    uint64_t draw = scramble(scramble(cpu->seed) + cpu->kernel.system_calls++);
    if (chip->noise.interval && runs_kernel_code(cpu) && is_running(cpu))
        kernel_delay(cpu, draw % (2 * chip->noise.stall + 1));
}

void kernel_call_out(struct cpu *cpu, enum exception exception)
{
    take_nmi_in_flight(cpu);
    if (cpu->arch->pmu_raises_nmi && !is_running(cpu))
        return;
    if (exception == EXCEPTION_SYSTEM_CALL) {
        linux_system_call(cpu->host->system);
        vary_system_call(cpu);
    } else if (exception == EXCEPTION_TIMER) {
        handle_timer(cpu);
    } else if (exception == EXCEPTION_PMU) {
        run_pmu_handler(cpu);
        perf_end_interrupt(&cpu->perf);
    }
}

// False if there is none to run now.
static bool pick_task(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    if (!is_running(cpu))
        return false;
    enum linux_state state = linux_schedule(cpu->host->system, kernel->preempt);
    if (kernel->preempt)
        kernel->slice_end = chip_cycle(cpu->chip) + cpu->config->kernel.time_slice;
    kernel->preempt = false;
    kernel->idle = state == LINUX_IDLE;
    if (state == LINUX_FINISHED || state == LINUX_FAILED)
        *cpu->host->state = state == LINUX_FINISHED ? MACHINE_FINISHED : MACHINE_FAILED;
    return state == LINUX_RUNNING;
}

static void note_resume_address(struct cpu *cpu)
{
    control_flow_set_resume(&cpu->truth.flow,
                            executor_get(linux_current_executor(cpu->host->system), REGISTER_PC));
}

void kernel_schedule(struct cpu *cpu)
{
    // The kernel is not preempted.
    if (cpu->kernel.depth > 1)
        return;
    cpu->kernel.interrupts_on = false;
    take_nmi_in_flight(cpu);
    if (pick_task(cpu))
        note_resume_address(cpu);
    cpu->kernel.idle_in_schedule = cpu->kernel.idle;
}

// ---- Changes of privilege

static void move_to(struct cpu *cpu, enum transfer_kind kind, uint64_t from, struct kernel_return to)
{
    struct kernel *kernel = &cpu->kernel;
    if (from)
        chip_transfer(cpu->chip, &(struct transfer){kind, from, to.pc, kernel->privilege, to.privilege});
    else
        chip_set_privilege(cpu->chip, to.privilege);
    linux_set_in_kernel(cpu->host->system, to.privilege != PRIVILEGE_USER);
    kernel->privilege = to.privilege;
    kernel->interrupts_on = to.interrupts_on;
    if (to.privilege != PRIVILEGE_USER && from)
        executor_set(kernel->image.executor, REGISTER_PC, to.pc);
}

void kernel_leave(struct cpu *cpu, uint64_t from)
{
    struct kernel *kernel = &cpu->kernel;
    struct kernel_return to = kernel->returns[kernel->depth - 1];
    end_handler(cpu);
    if (to.privilege == PRIVILEGE_USER) {
        kernel->leaving_from = from;
        if (!pick_task(cpu))
            return;
        to.pc = executor_get(linux_current_executor(cpu->host->system), REGISTER_PC);
    }
    kernel->depth--;
    move_to(cpu, TRANSFER_RETURN, from, to);
}

static void save_return(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    uint64_t pc = kernel->privilege == PRIVILEGE_USER ? 0 : executor_get(kernel->image.executor, REGISTER_PC);
    kernel->returns[kernel->depth++] = (struct kernel_return){pc, kernel->privilege, kernel->interrupts_on};
}

void kernel_call_hypervisor(struct cpu *cpu, uint64_t from, uint64_t to)
{
    save_return(cpu);
    move_to(cpu, TRANSFER_CALL, from, (struct kernel_return){to, PRIVILEGE_HYPERVISOR, false});
}

static void enter(struct cpu *cpu, enum exception exception, uint64_t from)
{
    const struct arch_ops *arch = cpu->arch;
    struct kernel_return to = {arch->kernel_text.start + arch->vectors[exception], PRIVILEGE_KERNEL,
                               exception == EXCEPTION_SYSTEM_CALL && arch->system_call_enables_interrupts};
    enum transfer_kind kind = exception == EXCEPTION_SYSTEM_CALL ? TRANSFER_CALL : TRANSFER_INTERRUPT;
    save_return(cpu);
    if (runs_kernel_code(cpu)) {
        move_to(cpu, kind, from, to);
        if (exception == EXCEPTION_SYSTEM_CALL)
            note_resume_address(cpu);
        return;
    }
    move_to(cpu, kind, 0, to);
    if (is_running(cpu))
        kernel_call_out(cpu, exception);
    kernel_leave(cpu, 0);
}

void kernel_boot(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    kernel->privilege = PRIVILEGE_KERNEL;
    kernel->returns[kernel->depth++] = (struct kernel_return){0, PRIVILEGE_USER, true};
    kernel->slice_end = cpu->config->kernel.time_slice;
    // The kernel was running before the program was.
    cpu->arch->warm_caches(cpu);
    schedule_tick(cpu);
    kernel->idle = true;
}

uint64_t kernel_wake_cycle(const struct cpu *cpu)
{
    uint64_t now = chip_cycle(cpu->chip);
    uint64_t wake = next_linux_timer(cpu);
    return wake > now ? wake : now + 1;
}

void kernel_nap(struct cpu *cpu, uint64_t cycle)
{
    uint64_t now = chip_cycle(cpu->chip);
    perf_set_napping(&cpu->perf, true);
    if (cycle > now)
        chip_wait(cpu->chip, cycle - now);
}

void kernel_wake(struct cpu *cpu)
{
    uint64_t wake = kernel_wake_cycle(cpu);
    if (wake >= MAX_CYCLES) {
        fail("the program sleeps past the end of simulated time, 2^53 cycles");
        *cpu->host->state = MACHINE_FAILED;
        return;
    }
    kernel_nap(cpu, wake);
    perf_set_napping(&cpu->perf, false);
    if (cpu->kernel.idle_in_schedule)
        kernel_schedule(cpu);
    else
        kernel_leave(cpu, cpu->kernel.leaving_from);
    if (cpu->kernel.interrupt_unheeded && is_running(cpu))
        kernel_take_interrupt(cpu);
}

void kernel_replace_task(struct cpu *cpu)
{
    save_return(cpu);
    move_to(cpu, TRANSFER_INTERRUPT, 0, (struct kernel_return){0, PRIVILEGE_KERNEL, false});
    kernel_leave(cpu, 0);
}

// A guest kernel calls out to a system call's work with the PMU's interrupt on, and to its handler with it
// off.
bool kernel_effect_is_visible(const struct cpu *cpu, const struct batch *batch)
{
    if (cpu->kernel.privilege != PRIVILEGE_USER)
        return batch->system.operation == SYSTEM_WRITE_SPR && pmu_may_interrupt(cpu);
    return batch->system.operation != SYSTEM_CALL || !runs_kernel_code(cpu);
}

void kernel_take_interrupt(struct cpu *cpu)
{
    struct kernel *kernel = &cpu->kernel;
    kernel->interrupt_unheeded = kernel->idle;
    if (kernel->idle || !pmu_may_interrupt(cpu))
        return;
    struct executor *executor = kernel_executor(cpu);
    bool from_pmu =
        kernel->replay_interrupt || (chip_interrupt_pending(cpu->chip) && !program_takes_alerts(cpu));
    if (!from_pmu && (!kernel->interrupts_on || chip_cycle(cpu->chip) < kernel_deadline(cpu))) {
        if (cpu->arch->user_interrupts)
            cpu->arch->user_interrupts->take(cpu, executor);
        return;
    }
    if (from_pmu) {
        accept_pmu_interrupt(cpu, executor, kernel->privilege);
    } else {
        read_registers(cpu, executor, kernel->privilege == PRIVILEGE_USER ? DRIVER_USER : DRIVER_KERNEL,
                       &kernel->interrupted);
        truth_enter_timer(&cpu->truth, chip_completed(cpu->chip), kernel->interrupted.ip,
                          chip_cycle(cpu->chip), kernel->privilege);
    }
    enter(cpu, from_pmu ? EXCEPTION_PMU : EXCEPTION_TIMER, kernel->interrupted.ip);
}

void kernel_fault(struct cpu *cpu, int32_t signal, int32_t code, uint64_t address, bool store)
{
    uint64_t pc = executor_get(kernel_executor(cpu), REGISTER_PC);
    cpu->arch->begin_fault(kernel_executor(cpu), signal);
    linux_fault(cpu->host->system, signal, code, address, store);
    enter(cpu, EXCEPTION_FAULT, pc);
}

void kernel_page_fault(struct cpu *cpu, uint64_t address)
{
    struct executor *executor = kernel_executor(cpu);
    memory_make_present(executor_memory(executor), address, 1);
    enter(cpu, EXCEPTION_PAGE_FAULT, executor_get(executor, REGISTER_PC));
}

void kernel_perform(struct cpu *cpu, const struct batch *batch)
{
    // A fast-forward keeps only that record, which may not outlast a change to the executor.
    const struct record instruction = batch->records[cpu->host->fast_forwarding ? 0 : batch->count - 1];
    struct executor *executor = kernel_executor(cpu);
    executor_set(executor, REGISTER_PC, instruction.address + instruction.decoded.length);
    if (cpu->kernel.privilege != PRIVILEGE_USER) {
        cpu->arch->perform_in_kernel(cpu, batch, instruction.address);
    } else if (batch->system.operation == SYSTEM_CALL) {
        cpu->arch->begin_system_call(cpu, executor, batch);
        enter(cpu, EXCEPTION_SYSTEM_CALL, instruction.address);
    } else if (!cpu->arch->perform_in_program(cpu, executor, batch)) {
        executor_set(executor, REGISTER_PC, instruction.address);
        kernel_fault(cpu, SIGILL, ILL_PRVOPC, instruction.address, false);
    }
}
