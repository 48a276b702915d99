// The main loop: execute a batch, time it, and take back what an interrupt came before.
#include "sim/machine/machine.h"

#include "sim/base/error.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    SMALLEST_BATCH = 32,
    BATCHES_PER_INTERRUPT = 8,  // what runs ahead of an interrupt is wasted
    INSTRUCTIONS_PER_CYCLE = 3, // as a guess at how many fit in a turn
    PROGRESS_INTERVAL = 1 << 18,
};

volatile sig_atomic_t machine_stop_requested;

static uint32_t batch_size(const struct machine *machine)
{
    uint64_t since = machine->cpu->instructions - machine->cpu->instructions_at_interrupt;
    uint64_t spacing = since > machine->cpu->interrupt_spacing ? since : machine->cpu->interrupt_spacing;
    uint64_t size = MIN(SMALLEST_BATCH + spacing / BATCHES_PER_INTERRUPT, MAX_BATCH);
    if (machine->cpu_count > 1) {
        uint64_t now = chip_cycle(machine->cpu->chip);
        uint64_t cycles = machine->turns.end > now ? MIN(machine->turns.end - now, MAX_BATCH) : 0;
        size = MIN(size, 2 * MAX_BASIC_BLOCK + cycles * INSTRUCTIONS_PER_CYCLE);
    }
    return (uint32_t)MIN(size, machine->recipe->quantum);
}

static void count_instructions(struct machine *machine, int64_t count)
{
    uint64_t before = machine->instructions;
    machine->instructions += (uint64_t)count;
    machine->cpu->instructions += (uint64_t)count;
    region_count(&machine->region, count);
    if (machine->progress && machine->instructions / PROGRESS_INTERVAL > before / PROGRESS_INTERVAL)
        machine->progress(machine);
}

static void refuse_instruction(struct machine *machine, const char *refusal)
{
    uint64_t pc = executor_get(kernel_executor(machine->cpu), REGISTER_PC);
    char name[CODE_TEXT_SIZE];
    code_map_name(machine->code, code_map_locate(machine->code, pc), name);
    fail("at 0x%" PRIx64 " (%s): %s", pc, name, refusal);
    machine->state = MACHINE_FAILED;
}

static void perform(struct machine *machine, const struct batch *batch, bool then_interrupt)
{
    struct cpu *cpu = machine->cpu;
    if (machine->cpu_count > 1 && kernel_effect_is_visible(cpu, batch)) {
        if (!turns_is_earliest(machine)) {
            cpu->deferred.waiting = true;
            cpu->deferred.then_interrupt = then_interrupt;
            cpu->deferred.record = batch->records[machine->host.fast_forwarding ? 0 : batch->count - 1];
            cpu->deferred.batch = *batch;
            cpu->deferred.batch.records = &cpu->deferred.record;
            cpu->deferred.batch.count = 1;
            return;
        }
        turns_advance_idle_cpus(machine);
    }
    kernel_perform(cpu, batch);
    if (then_interrupt && machine->state == MACHINE_RUNNING)
        kernel_take_interrupt(cpu);
}

static void perform_deferred(struct machine *machine)
{
    struct cpu *cpu = machine->cpu;
    struct batch batch = cpu->deferred.batch;
    cpu->deferred.waiting = false;
    perform(machine, &batch, cpu->deferred.then_interrupt);
}

static void handle_stop(struct machine *machine, const struct batch *batch)
{
    switch (batch->stop) {
    case STOP_SYSTEM:
        perform(machine, batch, false);
        break;
    case STOP_FAULT:
        kernel_fault(machine->cpu, batch->fault.signal, batch->fault.code, batch->fault.address,
                     batch->fault.store);
        break;
    case STOP_PAGE_FAULT:
        kernel_page_fault(machine->cpu, batch->fault.address);
        break;
    case STOP_REFUSED:
        refuse_instruction(machine, batch->refusal);
        break;
    case STOP_BREAKPOINT:
        region_reach_symbol(machine);
        break;
    case STOP_LIMIT:
        break;
    }
}

static void skip(struct machine *machine)
{
    struct batch batch;
    fast_forward_run(machine, &batch);
    count_instructions(machine, batch.count);
    if (batch.stop == STOP_SYSTEM) {
        perform(machine, &batch, true);
        return;
    }
    handle_stop(machine, &batch);
    if (machine->state == MACHINE_RUNNING)
        kernel_take_interrupt(machine->cpu);
}

// Executes again what the core had in flight at the end of its last turn, since an instruction takes effect
// only when it completes. If another CPU's stores have changed its course, the core starts afresh. `batch` is
// the last.
static bool resume_in_flight(struct machine *machine, struct executor *executor, struct batch *batch)
{
    struct cpu *cpu = machine->cpu;
    bool in_program = cpu->kernel.privilege == PRIVILEGE_USER;
    bool same = !in_program || cpu->in_flight <= machine->region.left;
    uint32_t done = 0;
    while (same && done < cpu->in_flight) {
        executor_run(executor, cpu->in_flight - done, cpu->kernel.privilege, batch);
        same = chip_has_in_flight(cpu->chip, done, batch->records, batch->count);
        done += batch->count;
        same &= batch->stop == STOP_LIMIT || done == cpu->in_flight;
        if (!same)
            executor_rewind(executor, done);
        else if (done < cpu->in_flight)
            executor_commit(executor, done);
    }
    if (!same) {
        cpu_clear(cpu);
        return false;
    }
    cpu->in_flight = 0;
    count_instructions(machine, in_program ? done : 0);
    return true;
}

// Runs until the core is empty again, or its turn is over.
static void run_timed(struct machine *machine)
{
    enum privilege privilege = machine->cpu->kernel.privilege;
    bool in_program = privilege == PRIVILEGE_USER;
    struct executor *executor = kernel_executor(machine->cpu);
    struct batch batch;
    struct chip_outcome outcome = {0};
    bool drain = false;
    kernel_arm_interrupts(machine->cpu);
    bool resumed = machine->cpu->in_flight && resume_in_flight(machine, executor, &batch);
    do {
        if (!resumed) {
            uint64_t size = batch_size(machine);
            uint64_t limit = MIN(size, in_program ? machine->region.left : UINT64_MAX);
            executor_run(executor, (uint32_t)limit, privilege, &batch);
            chip_set_code_version(machine->cpu->chip, batch.code_version);
            count_instructions(machine, in_program ? batch.count : 0);
        }
        drain = batch.stop != STOP_LIMIT || (in_program && !machine->region.left) || machine_stop_requested ||
                machine->state != MACHINE_RUNNING;
        outcome = chip_run(machine->cpu->chip, batch.records - outcome.left,
                           resumed ? 0 : outcome.left + batch.count, drain);
        resumed = false;
        if ((outcome.interrupted || outcome.parked) && outcome.unfinished)
            executor_rewind(executor, outcome.unfinished);
        else
            executor_commit(executor, outcome.unfinished);
    } while (!drain && !outcome.interrupted && !outcome.parked);

    if (outcome.parked) {
        count_instructions(machine, in_program ? -(int64_t)outcome.unfinished : 0);
        machine->cpu->in_flight = outcome.in_flight;
        return;
    }
    if (!outcome.interrupted) {
        handle_stop(machine, &batch);
        return;
    }
    if (in_program) {
        count_instructions(machine, -(int64_t)outcome.unfinished);
        machine->cpu->interrupt_spacing =
            machine->cpu->instructions - machine->cpu->instructions_at_interrupt;
        machine->cpu->instructions_at_interrupt = machine->cpu->instructions;
    }
    // Any other stop lies after the interrupt, and will come again.
    if (batch.stop == STOP_SYSTEM && !outcome.unfinished)
        perform(machine, &batch, true);
    else if (machine->state == MACHINE_RUNNING)
        kernel_take_interrupt(machine->cpu);
}

static void run_timed_in_window(struct machine *machine)
{
    uint64_t cycle = chip_cycle(machine->cpu->chip);
    uint64_t instructions = machine->instructions;
    run_timed(machine);
    fast_forward_observe(machine, chip_cycle(machine->cpu->chip) - cycle,
                         machine->instructions - instructions);
}

// A window can end while another CPU is in the guest kernel, which is then timed until it has left.
static bool is_in_kernel_code(const struct cpu *cpu)
{
    return cpu->kernel.idle ? cpu->kernel.idle_in_schedule : cpu->kernel.privilege != PRIVILEGE_USER;
}

static void step(struct machine *machine)
{
    struct cpu *cpu = machine->cpu;
    machine->host.fast_forwarding = machine->region.phase == PHASE_SKIPPING && !is_in_kernel_code(cpu);
    if (cpu->kernel.idle)
        kernel_wake(cpu);
    else if (cpu->deferred.waiting)
        perform_deferred(machine);
    else if (cpu->kernel.privilege == PRIVILEGE_USER && !cpu->task)
        kernel_replace_task(cpu);
    else if (machine->host.fast_forwarding)
        skip(machine);
    else if (machine->region.phase == PHASE_MEASURING && machine->recipe->every)
        run_timed_in_window(machine);
    else
        run_timed(machine);
}

static int32_t start(struct machine *machine)
{
    if (machine_load_program(machine))
        return -1;
    machine->at_start.cycle = chip_cycle(machine->cpu->chip);
    machine->at_start.register_accesses = chip_register_accesses(machine->cpu->chip);
    machine_serve_perf_events(machine);
    region_start(machine);
    FOR_EACH_CPU (cpu, machine)
        kernel_boot(cpu);
    kernel_leave(machine->cpu, 0);
    return 0;
}

static void run(struct machine *machine, bool pauses_at_region)
{
    while (machine->state == MACHINE_RUNNING) {
        if (machine->cpu_count > 1)
            turns_choose(machine);
        if (machine->cpu->kernel.privilege == PRIVILEGE_USER && machine->cpu->task &&
            !machine->cpu->deferred.waiting) {
            if (pauses_at_region && (!machine->region.left || !machine_is_untouched(machine)))
                return;
            region_update(machine);
        }
        if (driver_failed(machine->driver))
            machine->state = MACHINE_FAILED;
        else if (machine_stop_requested)
            machine->state = MACHINE_STOPPED;
        else if (machine->state == MACHINE_RUNNING)
            step(machine);
    }
}

int32_t machine_run_to_region(struct machine *machine)
{
    if (!machine->system && start(machine))
        return -1;
    linux_protect_files(machine->system, true);
    run(machine, true);
    if (machine->state != MACHINE_RUNNING)
        return fail("the program ended before the region");
    return machine_is_untouched(machine) ? 0
                                         : fail("the program has used the PMU, or tried to change a file");
}

int32_t machine_run(struct machine *machine)
{
    if (!machine->system && start(machine))
        return -1;
    run(machine, false);
    if (machine->state == MACHINE_FAILED || region_finish(machine))
        return -1;
    turns_finish(machine);
    return driver_failed(machine->driver) || machine->state == MACHINE_FAILED ? -1 : 0;
}
