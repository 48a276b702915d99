#include "sim/arch/x86/kernel_image.h"

#include "sim/arch/x86/layout.h"
#include "sim/base/error.h"
#include "sim/base/resources.h"

#include <stdlib.h>
#include <string.h>

enum {
    RBX = 3,
    RSP = 4,
};

_Static_assert(X86_CALL_ROUTINE_LINES >= MAX_SYSCALL_LINES,
               "a system call would run into the next one's lines");

static int32_t load_data(const struct kernel_image *image, const struct config *config)
{
    const uint64_t parameters[] = {
        [X86_SYSCALL_LOOPS / sizeof(uint64_t)] = config->kernel.syscall_loops,
        [X86_SYSCALL_LINES / sizeof(uint64_t)] = config->kernel.syscall_lines,
    };
    struct memory *memory = executor_memory(image->executor);
    executor_set(image->executor, RSP, X86_KERNEL_STACK + X86_KERNEL_STACK_SIZE);
    executor_set(image->executor, RBX, X86_KERNEL_DATA);
    int32_t error = memory_map(memory, X86_KERNEL_DATA, X86_KERNEL_END - X86_KERNEL_DATA,
                               MEMORY_READ | MEMORY_WRITE, NULL);
    return error ? error : memory_load(memory, X86_KERNEL_DATA, parameters, sizeof parameters);
}

int32_t x86_load_kernel(struct kernel_image *image, const struct config *config)
{
    char *path = resource_path("sim/linux/kernel/guest-kernel-x86");
    image->symbols = symbols_open(path);
    free(path);
    if (!image->symbols)
        return fail("the installation is incomplete: %s", failure());
    int32_t error = executor_open(ISA_X86_64, &(struct x86_processor){0}, &image->executor);
    if (!error)
        error = kernel_image_load_text(image, X86_KERNEL_TEXT, X86_KERNEL_TEXT_SIZE);
    if (!error)
        error = load_data(image, config);
    return error ? fail("cannot load the guest kernel: %s", strerror(-error)) : 0;
}

void x86_warm_caches(struct cpu *cpu)
{
    chip_preload(cpu->chip, X86_KERNEL_TEXT, X86_KERNEL_TEXT_SIZE);
    chip_preload(cpu->chip, X86_KERNEL_DATA, X86_KERNEL_END - X86_KERNEL_DATA);
}
