#include "sim/arch/arch.h"

extern const struct arch_ops power_arch, x86_arch;

const struct arch_ops *arch_of(enum cpu_architecture architecture)
{
    static const struct arch_ops *const table[] = {[ARCH_POWER] = &power_arch, [ARCH_X86] = &x86_arch};
    return table[architecture];
}

void kernel_image_free(struct kernel_image *image)
{
    if (image->executor)
        executor_close(image->executor);
    symbols_close(image->symbols);
}
