// A CPU's INI file, and the same text as one --set.
#include "sim/config/config.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static void load(const char *cpu, const char *const *settings, size_t count)
{
    struct config config;
    if (!fuzz_accepted(config_load(&config, cpu, settings, count) == 0))
        return;
    struct config_parameter parameter;
    for (size_t index = 0; config_parameter_at(&config, index, &parameter); index++)
        fuzz_touch(parameter.source, strlen(parameter.source));
    config_free(&config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write_file("fuzzed.ini", data, size);
    load("fuzzed.ini", NULL, 0);
    char *setting = strndup((const char *)data, size);
    if (!strchr(setting, '\n'))
        load("power8", (const char *const[]){setting}, 1);
    free(setting);
    return 0;
}
