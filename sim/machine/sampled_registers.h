// The registers that -I, --user-regs and --call-graph dwarf put in a sample.
#pragma once

#include "sim/config/config.h"
#include "sim/machine/recipe.h"

#include <linux/perf_event.h>

// Sets the attr's two masks. Returns 0 or -1.
int32_t choose_sampled_registers(const struct config *config, const struct recipe *recipe,
                                 struct perf_event_attr *attr);
