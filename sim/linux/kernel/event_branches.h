// Event-based branches: from POWER8 on, the PMU's alert can go straight to a handler in the program.
#pragma once

#include "isa/executor.h"

struct machine;

// MMCR0[EBE]: alerts are the program's, and never interrupt the kernel.
bool event_branches_take_alerts(const struct machine *machine);

// Whether an alert would now cause a branch; and whether one that BESCR has already noted does.
bool event_branch_armed(struct machine *machine);
bool event_branch_due(struct machine *machine);

// Brings BESCR up to date with the PMU. Call before the program can change MMCR0.
void event_branch_note_alert(struct machine *machine);

// Enters the handler, if a branch is due.
void event_branch_take(struct machine *machine, struct executor *executor);

// mfspr, mtspr and rfebb, with the PC already past the instruction. False if the chip has no such thing.
bool event_branch_read(struct machine *machine, uint32_t number, uint64_t *value);
bool event_branch_write(struct machine *machine, uint32_t number, uint64_t value);
bool event_branch_return(struct machine *machine, struct executor *executor, bool enable);
