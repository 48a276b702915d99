// Joins the driver to the chip's registers, the guest's memory and the perf core, and traces what crosses.
#pragma once

#include "sim/arch/cpu.h"
#include "sim/machine/control_report.h"

#include <stdio.h>

struct machine;

struct driver_link {
    struct machine *machine;
    FILE *trace;         // or NULL
    uint64_t complaints; // WARN_ON, errors, and NMIs that it did not claim
    char *first_complaint;
    bool quiet; // complaints are only counted
    struct control_report control_report;
};

// Boots the driver. Fails if it does not take the chip.
int32_t driver_link_boot(struct driver_link *link);
void driver_link_free(struct driver_link *link);

// With its context and its functions set.
struct cpu_host driver_link_cpu_host(struct driver_link *link);

// For a branch stage; `context` is the link.
bool driver_link_read_word(void *context, uint64_t address, uint32_t *word);
