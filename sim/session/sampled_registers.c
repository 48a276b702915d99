#include "sim/session/sampled_registers.h"

#include "sim/arch/arch.h"
#include "sim/error.h"

#include <string.h>

static uint64_t register_named(const struct register_set *set, const char *name, size_t length)
{
    for (uint32_t number = 0; set->names[number]; number++)
        if (strlen(set->names[number]) == length && strncasecmp(set->names[number], name, length) == 0)
            return UINT64_C(1) << number & set->mask;
    return 0;
}

int32_t choose_sampled_registers(const struct config *config, const char *list, struct perf_event_attr *attr)
{
    const struct register_set *set = arch_of(config_architecture(config))->sampled_registers(&config->chip);
    attr->sample_regs_intr = *list ? 0 : set->mask;
    while (*list) {
        size_t length = strcspn(list, ",");
        uint64_t named = register_named(set, list, length);
        if (!named)
            return fail("-I: %s has no register \"%.*s\"; it has %s", config->name, (int)length, list,
                        set->summary);
        attr->sample_regs_intr |= named;
        list += length + (list[length] == ',');
    }
    return 0;
}
