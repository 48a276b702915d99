// PERF_SAMPLE_STACK_USER
#pragma once

#include <stddef.h>
#include <stdint.h>

// For perf_core's `copy_user_stack`. The context is the struct cpu.
size_t cpu_copy_user_stack(void *context, uint64_t *words, size_t size);
