// The x86 guest kernel.
#pragma once

#include "sim/arch/arch.h"

int32_t x86_load_kernel(struct kernel_image *image, const struct config *config);
void x86_warm_caches(struct cpu *cpu);
