// Puts the machine together.
#include "sim/machine/machine.h"

#include "sim/arch/user_stack.h"
#include "sim/base/error.h"
#include "sim/perf/guest/guest.h"

#include <stdlib.h>

// Far apart, so that no core repeats the noise of another under a nearby seed.
#define SEED_STEP UINT64_C(0x9e3779b97f4a7c15)

_Static_assert((int)MAX_CORES <= DRIVER_MAX_CPUS && (int)MAX_CORES <= LINUX_MAX_CPUS, "too many cores");

static int32_t open_chip(struct machine *machine, struct cpu *cpu)
{
    const struct config *config = machine->config;
    const struct recipe *recipe = machine->recipe;
    cpu->seed = recipe->seed + cpu->number * SEED_STEP;
    struct chip_options options = {cpu->seed, recipe->quantum, truth_observer(&cpu->truth)};
    cpu->chip = chip_create(&config->chip, &options);
    if (!cpu->chip)
        return fail("there is not enough memory for the caches of %s", config->name);
    chip_look_ahead(cpu->chip);
    perf_core_init(&cpu->perf, config, cpu->chip, machine->driver);
    cpu->perf.copy_user_stack = cpu_copy_user_stack;
    cpu->perf.context = cpu;
    if (cpu->number) {
        chip_join(cpu->chip, machine->cpus->chip);
        perf_core_join(&cpu->perf, &cpu[-1].perf);
        cpu->truth.flow.first = &machine->cpus->truth.flow;
    }
    FOR_EACH_PMU (pmu, config)
        cpu->perf.first_event_sets_filter |= pmu->has_limited_counters && pmu->has_limited_counters(config);
    return 0;
}

static int32_t open_cpu(struct machine *machine, struct cpu *cpu)
{
    cpu->number = (uint32_t)(cpu - machine->cpus);
    cpu->config = machine->config;
    cpu->isa = machine->isa;
    cpu->arch = arch_of(config_architecture(cpu->config));
    cpu->host = &machine->host;
    if (cpu->arch->load_kernel(&cpu->kernel.image, cpu->config))
        return -1;
    return open_chip(machine, cpu);
}

static int32_t load_driver(struct machine *machine)
{
    const struct recipe *recipe = machine->recipe;
    machine->driver = driver_load(pmu_at(machine->config, 0)->driver, recipe->kernel, recipe->shim_include);
    return machine->driver ? 0 : -1;
}

int32_t machine_open(struct machine *machine, const struct recipe *recipe, const struct config *config,
                     enum isa isa, FILE *driver_trace)
{
    machine->recipe = recipe;
    machine->config = config;
    machine->isa = isa;
    machine->cpu_count = (uint32_t)config->machine.cores;
    machine->turns.end = NEVER;
    machine->cpu = machine->cpus = allocate(machine->cpu_count, sizeof *machine->cpus);
    machine->link.machine = machine;
    machine->link.trace = driver_trace;
    machine->host = driver_link_cpu_host(&machine->link);
    machine->host.state = &machine->state;
    machine->host.fast_forwarding = true;
    if (load_driver(machine))
        return -1;
    FOR_EACH_CPU (cpu, machine)
        if (open_cpu(machine, cpu))
            return -1;
    machine->code = code_map_create(isa, machine->cpu->kernel.image.symbols);
    // A fixture must not depend on which debug files this host has.
    code_map_set_sysroot(machine->code, recipe->jail ? recipe->jail->root : recipe->sysroot,
                         recipe->jail != NULL);
    FOR_EACH_CPU (cpu, machine)
        cpu->truth.flow.code = machine->code;
    return driver_link_boot(&machine->link);
}

bool machine_is_untouched(const struct machine *machine)
{
    const struct cpu *cpu = machine->cpu;
    return cpu->perf.dormant && !machine->host.used_event_branches && !machine->link.complaints &&
           chip_register_accesses(cpu->chip) == machine->at_start.register_accesses &&
           !linux_has_refused_a_change(machine->system);
}

int32_t machine_replace_chip(struct machine *machine)
{
    struct cpu *cpu = machine->cpu;
    driver_unload(machine->driver);
    perf_core_free(&cpu->perf);
    chip_destroy(cpu->chip);
    cpu->chip = NULL;
    return load_driver(machine) || open_chip(machine, cpu) ? -1 : driver_link_boot(&machine->link);
}

int32_t machine_resume(struct machine *machine, uint64_t cycle)
{
    struct cpu *cpu = machine->cpu;
    if (chip_cycle(cpu->chip) != machine->at_start.cycle)
        return fail("the driver takes another time to start");
    cpu->arch->warm_caches(cpu);
    linux_protect_files(machine->system, false);
    cpu->perf.dormant = true;
    perf_switch_task(&cpu->perf, cpu->task->id, cpu->task->address_space);
    chip_set_address_space(cpu->chip, cpu->task->address_space);
    chip_set_privilege(cpu->chip, PRIVILEGE_USER);
    chip_wait(cpu->chip, cycle - machine->at_start.cycle);
    return 0;
}

void machine_close(struct machine *machine)
{
    // Closing the guest's files may call the perf core, and that the driver and the chip.
    machine->watchers = NULL;
    if (machine->system)
        linux_stop(machine->system);
    guest_perf_stop(machine->guest_perf);
    driver_unload(machine->driver);
    code_map_destroy(machine->code);
    FOR_EACH_CPU (cpu, machine) {
        perf_core_free(&cpu->perf);
        chip_destroy(cpu->chip);
        truth_free(&cpu->truth);
        kernel_image_free(&cpu->kernel.image);
    }
    free(machine->cpus);
    machine_tasks_free(&machine->tasks);
    driver_link_free(&machine->link);
}

void machine_watch_tasks(struct machine *machine, struct task_watcher *watcher)
{
    watcher->next = machine->watchers;
    machine->watchers = watcher;
}

uint64_t machine_now_ns(const struct machine *machine)
{
    return perf_cycles_to_ns(&machine->cpu->perf, chip_cycle(machine->cpu->chip));
}

struct branch_stage machine_branch_stage(struct machine *machine, branch_filter_function *keeps)
{
    FOR_EACH_PMU (pmu, machine->config)
        if (pmu->filter_branches)
            return (struct branch_stage){pmu->filter_branches, keeps, 0, driver_link_read_word,
                                         &machine->link};
    return (struct branch_stage){0};
}
