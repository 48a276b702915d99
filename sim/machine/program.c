// Describes the machine to Linux, which loads the program.
#include "sim/base/error.h"
#include "sim/machine/machine.h"

#include <stdlib.h>
#include <string.h>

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

static struct linux_cpus describe_cpus(const struct chip_config *chip, uint32_t count)
{
    return (struct linux_cpus){.count = count,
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

int32_t machine_load_program(struct machine *machine)
{
    const struct recipe *recipe = machine->recipe;
    const struct chip_config *chip = &machine->config->chip;
    const struct arch_ops *arch = machine->cpu->arch;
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
        .platform = config_generation(machine->config)->platform,
        .pvr = (uint32_t)chip->cpu.pvr,
        .fault_size = arch->fault_size ? arch->fault_size(machine->config) : 0,
        .cpus = describe_cpus(chip, machine->cpu_count),
        .release = release,
    };
    struct linux_hooks hooks = machine_task_hooks(machine);
    machine->system = machine->host.system = linux_start(&options, &hooks);
    free(release);
    return machine->system ? 0 : -1;
}
