// The parts of POWER's struct arch_ops that have files of their own.
#pragma once

#include "sim/arch/arch.h"

// kernel_image.c
int32_t power_load_kernel(struct kernel_image *image, const struct config *config);
uint64_t power_fault_size(const struct config *config);

// user_registers.c: a program's own reads and writes of special registers.
bool power_perform_in_program(struct cpu *cpu, struct executor *executor, const struct batch *batch);
