// The guest kernel's code and data, in an executor of their own.
#pragma once

#include "isa/executor.h"
#include "sim/config/config.h"
#include "sim/symbols/symbols.h"

#define GUEST_KERNEL_RESOURCE "sim/linux/kernel/guest-kernel"

// Zeroed on x86-64, where the kernel takes time but has no instructions.
struct kernel_image {
    struct executor *executor;
    struct symbols *symbols;
};

int32_t kernel_image_load(struct kernel_image *image, const struct config *config);
void kernel_image_free(struct kernel_image *image);

// The bytes that one page fault supplies, or 0 if there are no page faults.
uint64_t kernel_fault_size(const struct config *config);
