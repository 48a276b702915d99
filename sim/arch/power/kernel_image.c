// Loads the guest kernel.
#include "sim/arch/power/layout.h"
#include "sim/arch/power/power.h"
#include "sim/base/error.h"
#include "sim/base/resources.h"

#include <stdlib.h>
#include <string.h>

enum {
    STACK_POINTER = 1,
    DATA_POINTER = 2
};

_Static_assert(CALL_ROUTINE_LINES >= MAX_SYSCALL_LINES, "a system call would run into the next one's lines");

uint64_t power_fault_size(const struct config *config)
{
    uint64_t size = config->chip.memory.page_size;
    if (!config->kernel.page_faults)
        return 0;
    return size < KERNEL_SPARE_PAGE_SIZE ? size : KERNEL_SPARE_PAGE_SIZE;
}

static int32_t load_data(const struct kernel_image *image, const struct config *config)
{
    const uint64_t parameters[] = {
        [PARAMETER_SYSCALL_LOOPS / sizeof(uint64_t)] = config->kernel.syscall_loops,
        [PARAMETER_IRQ_OFF_LOOPS / sizeof(uint64_t)] = config->kernel.irq_off_loops,
        [PARAMETER_HYPERVISOR_LOOPS / sizeof(uint64_t)] =
            config->chip.machine.bare_metal ? 0 : config->kernel.hypervisor_loops,
        [PARAMETER_SYSCALL_LINES / sizeof(uint64_t)] = config->kernel.syscall_lines,
        [PARAMETER_FAULT_SIZE / sizeof(uint64_t)] = power_fault_size(config),
    };
    struct memory *memory = executor_memory(image->executor);
    executor_set(image->executor, STACK_POINTER, KERNEL_STACK + KERNEL_STACK_SIZE);
    executor_set(image->executor, DATA_POINTER, KERNEL_DATA);
    int32_t error =
        memory_map(memory, KERNEL_DATA, KERNEL_END - KERNEL_DATA, MEMORY_READ | MEMORY_WRITE, NULL);
    return error ? error : memory_load(memory, KERNEL_DATA, parameters, sizeof parameters);
}

int32_t power_load_kernel(struct kernel_image *image, const struct config *config)
{
    char *path = resource_path("sim/linux/kernel/guest-kernel");
    image->symbols = symbols_open(path);
    free(path);
    if (!image->symbols)
        return fail("the installation is incomplete: %s", failure());
    int32_t error = executor_open(ISA_POWER_LITTLE, 0, &image->executor);
    if (!error)
        error = kernel_image_load_text(image, KERNEL_TEXT, KERNEL_TEXT_SIZE);
    if (!error)
        error = kernel_image_load_text(image, HYPERVISOR_TEXT, HYPERVISOR_TEXT_SIZE);
    if (!error)
        error = load_data(image, config);
    return error ? fail("cannot load the guest kernel: %s", strerror(-error)) : 0;
}
