// The names that --intr-regs takes.
#pragma once

#include "sim/config/config.h"

#include <linux/perf_event.h>

// Sets sample_regs_intr from names with commas between. "" asks for all that the chip has.
int32_t choose_sampled_registers(const struct config *config, const char *list, struct perf_event_attr *attr);
