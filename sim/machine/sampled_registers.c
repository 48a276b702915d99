#include "sim/machine/sampled_registers.h"

#include "sim/arch/arch.h"
#include "sim/base/error.h"

#include <string.h>

static const struct register_set *sampled_registers(const struct config *config)
{
    return arch_of(config_architecture(config))->sampled_registers(&config->chip);
}

static uint64_t register_named(const struct register_set *set, const char *name, size_t length)
{
    for (uint32_t number = 0; set->names[number]; number++)
        if (strlen(set->names[number]) == length && strncasecmp(set->names[number], name, length) == 0)
            return UINT64_C(1) << number & set->mask;
    return 0;
}

// `all` is what an empty list means, and the most that may be named.
static int32_t parse_registers(const struct config *config, const char *option, const char *list,
                               uint64_t all, uint64_t *mask)
{
    const struct register_set *set = sampled_registers(config);
    *mask = list && !*list ? all : 0;
    while (list && *list) {
        size_t length = strcspn(list, ",");
        uint64_t named = register_named(set, list, length);
        if (!named)
            return fail("%s: %s has no register \"%.*s\"; it has %s", option, config->name, (int)length, list,
                        set->summary);
        if (!(named & all))
            return fail("%s: %.*s is the PMU's register, not the program's; use -I", option, (int)length,
                        list);
        *mask |= named;
        list += length + (list[length] == ',');
    }
    return 0;
}

int32_t choose_sampled_registers(const struct config *config, const struct recipe *recipe,
                                 struct perf_event_attr *attr)
{
    const struct register_set *set = sampled_registers(config);
    uint64_t interrupt = 0;
    uint64_t user = 0;
    if (parse_registers(config, "-I", recipe->interrupt_registers, set->mask, &interrupt) ||
        parse_registers(config, "--user-regs", recipe->user_registers, set->user_mask, &user))
        return -1;
    // As in perf, an unwinder gets at least the two that it starts from.
    if (recipe->stack_dump_size)
        user |= user ? UINT64_C(1) << set->ip | UINT64_C(1) << set->stack_pointer : set->user_mask;
    attr->sample_regs_intr = interrupt;
    attr->sample_regs_user = user;
    return 0;
}
