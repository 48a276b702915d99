#include "sim/arch/arch.h"

#include <errno.h>

extern const struct arch_ops power_arch, x86_arch;

const struct arch_ops *arch_of(enum cpu_architecture architecture)
{
    static const struct arch_ops *const table[] = {[ARCH_POWER] = &power_arch, [ARCH_X86] = &x86_arch};
    return table[architecture];
}

int32_t kernel_image_load_text(const struct kernel_image *image, uint64_t address, uint64_t room)
{
    struct memory *memory = executor_memory(image->executor);
    size_t size = 0;
    const uint8_t *bytes = symbols_bytes_at(image->symbols, address, &size);
    if (!bytes || size > room)
        return -ENOEXEC;
    int32_t error = memory_map(memory, address, room, MEMORY_READ | MEMORY_EXECUTE, NULL);
    return error ? error : memory_load(memory, address, bytes, size);
}

void kernel_image_free(struct kernel_image *image)
{
    if (image->executor)
        executor_close(image->executor);
    symbols_close(image->symbols);
}
