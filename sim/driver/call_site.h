// Names the place in the driver's source that a backtrace leads to.
#pragma once

#include "sim/driver/loader.h"

// As "read_pmc (arch/powerpc/perf/core-book3s.c:12), called from power_pmu_read". Frames of the shim and of
// pmusim are left out. The caller frees the result.
char *describe_call_site(const struct loaded_module *module, const uintptr_t *frames, size_t frame_count);
