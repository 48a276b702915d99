#include "sim/base/error.h"
#include "sim/config/config.h"
#include "sim/tools/library/pmusim_chip.h"

const char *pmusim_chip_config(struct chip_config *chip, const char *cpu, const char *const *settings)
{
    size_t count = 0;
    while (settings && settings[count])
        count++;
    struct config config;
    if (config_load(&config, cpu, settings, count))
        return failure();
    *chip = config.chip;
    config_free(&config);
    return NULL;
}
