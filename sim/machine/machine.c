// Puts the machine together.
#include "sim/machine/machine.h"

#include "sim/error.h"
#include "sim/perf/guest/guest.h"

#define NS_PER_SECOND UINT64_C(1000000000)

int32_t machine_open(struct machine *machine, const struct recipe *recipe, const struct config *config,
                     enum isa isa, FILE *driver_trace)
{
    machine->recipe = recipe;
    machine->config = config;
    machine->isa = isa;
    machine->link.machine = machine;
    machine->link.trace = driver_trace;
    machine->driver =
        driver_load(isa == ISA_X86_64 ? DRIVER_IBS : DRIVER_POWER, recipe->kernel, recipe->shim_include);
    if (!machine->driver || (isa != ISA_X86_64 && kernel_image_load(&machine->kernel.image, config)))
        return -1;
    machine->code = machine->truth.flow.code = code_map_create(isa, machine->kernel.image.symbols);
    // A fixture must not depend on which debug files this host has.
    code_map_set_sysroot(machine->code, recipe->jail ? recipe->jail->root : recipe->sysroot,
                         recipe->jail != NULL);
    struct chip_options options = {recipe->seed, recipe->quantum, truth_observer(&machine->truth)};
    machine->chip = chip_create(&config->chip, &options);
    if (!machine->chip)
        return fail("there is not enough memory for the caches of %s", config->name);
    perf_core_init(&machine->perf, config, machine->chip, machine->driver);
    return driver_link_boot(&machine->link);
}

void machine_close(struct machine *machine)
{
    // Closing the guest's files may call the perf core, and that the driver and the chip.
    machine->watchers = NULL;
    if (machine->system)
        linux_stop(machine->system);
    guest_perf_stop(machine->guest_perf);
    perf_core_free(&machine->perf);
    driver_unload(machine->driver);
    chip_destroy(machine->chip);
    truth_free(&machine->truth);
    code_map_destroy(machine->code);
    machine_tasks_free(&machine->tasks);
    kernel_image_free(&machine->kernel.image);
    driver_link_free(&machine->link);
}

void machine_watch_tasks(struct machine *machine, struct task_watcher *watcher)
{
    watcher->next = machine->watchers;
    machine->watchers = watcher;
}

uint64_t machine_now_ns(const struct machine *machine)
{
    return perf_cycles_to_ns(&machine->perf, chip_cycle(machine->chip));
}

uint64_t machine_cycle_at(const struct machine *machine, uint64_t ns)
{
    if (ns == UINT64_MAX)
        return NEVER;
    unsigned __int128 cycle =
        ((unsigned __int128)ns * machine->config->chip.core.frequency + NS_PER_SECOND - 1) / NS_PER_SECOND;
    return cycle < NEVER ? (uint64_t)cycle : NEVER - 1;
}
