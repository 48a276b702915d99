// Gives a SystemC test bench the parameters of a CPU. Part of libpmusim-models.
#pragma once

#include "models/chip_config.h"

#ifdef __cplusplus
extern "C" {
#endif

// `cpu` is as for --cpu. `settings` are as for --set, and end with NULL; there may be none.
// Returns NULL, or a message that lasts until the next call.
const char *pmusim_chip_config(struct chip_config *chip, const char *cpu, const char *const *settings);

#ifdef __cplusplus
}
#endif
