// The main loop: execute a batch, time it, and take back what an interrupt came before.
#include "sim/machine/machine.h"

#include "sim/error.h"
#include "sim/perf/guest/guest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BATCH = 32,
    LARGEST_BATCH = 512,
    BATCHES_PER_INTERRUPT = 8, // what runs ahead of an interrupt is wasted
    SKIP_BATCH = 1 << 22,
    PROGRESS_INTERVAL = 1 << 18,
};

volatile sig_atomic_t machine_stop_requested;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint32_t batch_size(const struct machine *machine)
{
    uint64_t since = machine->instructions - machine->instructions_at_interrupt;
    uint64_t spacing = since > machine->interrupt_spacing ? since : machine->interrupt_spacing;
    uint64_t size = smaller(SMALLEST_BATCH + spacing / BATCHES_PER_INTERRUPT, LARGEST_BATCH);
    return (uint32_t)smaller(size, machine->recipe->quantum);
}

static void count_instructions(struct machine *machine, int64_t count)
{
    uint64_t before = machine->instructions;
    machine->instructions += (uint64_t)count;
    region_count(&machine->region, count);
    if (machine->progress && machine->instructions / PROGRESS_INTERVAL > before / PROGRESS_INTERVAL)
        machine->progress(machine);
}

static void refuse_instruction(struct machine *machine, const char *refusal)
{
    uint64_t pc = executor_get(kernel_executor(machine), REGISTER_PC);
    char name[CODE_TEXT_SIZE];
    code_map_name(machine->code, code_map_locate(machine->code, pc), name);
    fail("at 0x%" PRIx64 " (%s): %s", pc, name, refusal);
    machine->state = MACHINE_FAILED;
}

static void handle_stop(struct machine *machine, const struct batch *batch)
{
    switch (batch->stop) {
    case STOP_SYSTEM:
        kernel_perform(machine, batch);
        break;
    case STOP_FAULT:
        kernel_fault(machine, batch->fault.signal, batch->fault.code, batch->fault.address,
                     batch->fault.store);
        break;
    case STOP_PAGE_FAULT:
        kernel_page_fault(machine, batch->fault.address);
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

// Following calls slows a fast-forward down, and a profile without call chains has no use for them.
static bool needs_skipped_calls(const struct machine *machine)
{
    return machine->truth.follows_stacks && (!machine->truth.flow.tallies || machine->recipe->call_chains);
}

// As executor_skip(), but truth sees the calls that are still open when the region begins.
static void skip_with_stacks(struct machine *machine, uint32_t limit, struct batch *batch)
{
    struct executor *executor = kernel_executor(machine);
    uint32_t count = 0;
    do {
        executor_run(executor, (uint32_t)smaller(limit - count, MAX_BATCH), PRIVILEGE_USER, batch);
        control_flow_skip(&machine->truth.flow, batch->records, batch->count);
        executor_commit(executor, 0);
        count += batch->count;
    } while (batch->stop == STOP_LIMIT && count < limit);
    batch->records = batch->stop == STOP_SYSTEM ? &batch->records[batch->count - 1] : NULL;
    batch->count = count;
}

// Each instruction takes one cycle, so that the program's clocks and timers still work.
static void skip(struct machine *machine)
{
    uint64_t now = chip_cycle(machine->chip);
    uint64_t deadline = kernel_deadline(machine);
    uint64_t limit = smaller(smaller(machine->region.left, SKIP_BATCH), deadline > now ? deadline - now : 1);
    struct batch batch;
    if (needs_skipped_calls(machine))
        skip_with_stacks(machine, (uint32_t)limit, &batch);
    else
        executor_skip(kernel_executor(machine), (uint32_t)limit, &batch);
    count_instructions(machine, batch.count);
    chip_wait(machine->chip, batch.count);
    handle_stop(machine, &batch);
    if (machine->state == MACHINE_RUNNING)
        kernel_take_interrupt(machine);
}

// Runs until the core is empty again.
static void run_timed(struct machine *machine)
{
    enum privilege privilege = machine->kernel.privilege;
    bool in_program = privilege == PRIVILEGE_USER;
    struct executor *executor = kernel_executor(machine);
    struct batch batch;
    struct chip_outcome outcome;
    bool drain = false;
    kernel_arm_interrupts(machine);
    do {
        uint64_t limit = smaller(batch_size(machine), in_program ? machine->region.left : UINT64_MAX);
        executor_run(executor, (uint32_t)limit, privilege, &batch);
        count_instructions(machine, in_program ? batch.count : 0);
        drain = batch.stop != STOP_LIMIT || (in_program && !machine->region.left) || machine_stop_requested ||
                machine->state != MACHINE_RUNNING;
        outcome = chip_run(machine->chip, batch.records, batch.count, drain);
        if (outcome.interrupted && outcome.unfinished)
            executor_rewind(executor, outcome.unfinished);
        else
            executor_commit(executor, outcome.unfinished);
    } while (!drain && !outcome.interrupted);

    if (!outcome.interrupted) {
        handle_stop(machine, &batch);
        return;
    }
    if (in_program) {
        count_instructions(machine, -(int64_t)outcome.unfinished);
        machine->interrupt_spacing = machine->instructions - machine->instructions_at_interrupt;
        machine->instructions_at_interrupt = machine->instructions;
    }
    // Any other stop lies after the interrupt, and will come again.
    if (batch.stop == STOP_SYSTEM && !outcome.unfinished)
        kernel_perform(machine, &batch);
    if (machine->state == MACHINE_RUNNING)
        kernel_take_interrupt(machine);
}

static struct x86_processor describe_x86(const struct chip_config *chip)
{
    return (struct x86_processor){.family = chip->cpu.family,
                                  .model = chip->cpu.model,
                                  .stepping = chip->cpu.stepping,
                                  .ibs_caps = chip->cpu.ibs_caps,
                                  .line_size = chip->memory.line_size,
                                  .l1d = {chip->l1d.size, chip->l1d.ways},
                                  .l1i = {chip->l1i.size, chip->l1i.ways},
                                  .l2 = {chip->l2.size, chip->l2.ways},
                                  .l3 = {chip->l3.size, chip->l3.ways},
                                  .l1_dtlb_entries = chip->derat.entries,
                                  .l1_itlb_entries = chip->ierat.entries,
                                  .l2_tlb_entries = chip->tlb.entries};
}

static struct linux_cpus describe_cpus(const struct chip_config *chip)
{
    return (struct linux_cpus){.count = 1,
                               .frequency = chip->core.frequency,
                               .line_size = chip->memory.line_size,
                               .page_size = chip->memory.page_size,
                               .caches = {[LINUX_L1D] = {chip->l1d.size, chip->l1d.ways},
                                          [LINUX_L1I] = {chip->l1i.size, chip->l1i.ways},
                                          [LINUX_L2] = {chip->l2.size, chip->l2.ways},
                                          [LINUX_L3] = {chip->l3.size, chip->l3.ways}}};
}

// The built-in driver's patch level depends on the day of the build, so a program is not shown it.
static char *kernel_release(const struct machine *machine)
{
    const char *version = driver_version(machine->driver);
    const char *patch_level = strrchr(version, '.');
    return machine->recipe->kernel || !patch_level
               ? format_text("%s", version)
               : format_text("%.*s.0", (int32_t)(patch_level - version), version);
}

static int32_t load_program(struct machine *machine)
{
    static const char *const platforms[] = {
        [PMU_PPC970] = "ppc970", [PMU_POWER5_PLUS] = "power5+", [PMU_POWER6] = "power6",
        [PMU_POWER7] = "power7", [PMU_POWER7_PLUS] = "power7+", [PMU_POWER8] = "power8",
        [PMU_POWER9] = "power9", [PMU_POWER10] = "power10",     [PMU_AMD_IBS] = "x86_64",
    };
    const struct recipe *recipe = machine->recipe;
    const struct chip_config *chip = &machine->config->chip;
    char *release = kernel_release(machine);
    struct linux_options options = {
        .jail = recipe->jail,
        .arguments = recipe->arguments,
        .environment = recipe->environment.items,
        .sysroot = recipe->sysroot,
        .standard_input = recipe->standard_input,
        .output_to_error = recipe->output_to_error,
        .seed = recipe->seed,
        .x86 = describe_x86(chip),
        .platform = platforms[chip->cpu.pmu],
        .pvr = (uint32_t)chip->cpu.pvr,
        .fault_size = kernel_fault_size(machine->config),
        .cpus = describe_cpus(chip),
        .release = release,
    };
    struct linux_hooks hooks = machine_task_hooks(machine);
    machine->system = linux_start(&options, &hooks);
    free(release);
    return machine->system ? 0 : -1;
}

int32_t machine_run(struct machine *machine)
{
    if (load_program(machine))
        return -1;
    machine->guest_perf = guest_perf_start(machine);
    region_start(machine);
    kernel_start(machine);
    while (machine->state == MACHINE_RUNNING) {
        if (machine->kernel.privilege == PRIVILEGE_USER)
            region_update(machine);
        if (driver_failed(machine->driver))
            machine->state = MACHINE_FAILED;
        else if (machine_stop_requested)
            machine->state = MACHINE_STOPPED;
        else if (machine->state == MACHINE_RUNNING)
            (machine->region.phase == PHASE_SKIPPING ? skip : run_timed)(machine);
    }
    if (machine->state == MACHINE_FAILED || region_finish(machine))
        return -1;
    return driver_failed(machine->driver) || machine->state == MACHINE_FAILED ? -1 : 0;
}
