// Event-based branches: from POWER8 on, the PMU's alert can go straight to a handler in the program.
#pragma once

#include "sim/arch/arch.h"

extern const struct user_interrupt_ops event_branch_ops;

// Brings BESCR up to date with the PMU. Call before the program can change MMCR0.
void event_branch_note_alert(struct cpu *cpu);

// mfspr, mtspr and rfebb, with the PC already past the instruction. False if the chip has no such thing.
bool event_branch_read(struct cpu *cpu, uint32_t number, uint64_t *value);
bool event_branch_write(struct cpu *cpu, uint32_t number, uint64_t value);
bool event_branch_return(struct cpu *cpu, struct executor *executor, bool enable);
