#include "tests/properties/random_machine.h"

#include "models/pmu/power/events.h"
#include "sim/config/parameters.h"

#include <inttypes.h>

enum {
    MAX_SETTINGS = 48,
    MAX_DURATION = 300, // of loops and latencies, which cost the test time
    SMALL = 12,
};

static uint64_t random_value(const struct parameter *parameter)
{
    uint64_t highest = parameter->maximum;
    if (parameter->kind == VALUE_COUNT && highest > MAX_WINDOW)
        highest = parameter->minimum + MAX_DURATION;
    if (one_in(3))
        return parameter->minimum;
    if (one_in(3))
        return highest;
    if (parameter->kind == VALUE_COUNT)
        return roll_between(parameter->minimum, parameter->minimum + SMALL);
    return UINT64_C(1) << roll_between(0, 63 - __builtin_clzll(highest));
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

const struct random_machine *random_machine(const char *cpu, const char *const *fixed)
{
    static struct random_machine machine;
    const char *settings[MAX_SETTINGS];
    size_t count = 0;
    uint64_t rarity = roll_between(3, 12);
    machine.options = text_of("--cpu %s --seed %" PRIu64, cpu, roll_between(1, 1000));
    ck_assert_int_eq(config_load(&machine.config, cpu, NULL, 0), 0);
    for (const struct parameter *parameter = parameters;
         parameter < parameters + parameter_count && count < MAX_SETTINGS; parameter++) {
        if (!one_in(rarity) || strncmp(parameter->name, "cpu.", 4) == 0 ||
            starts_with_any(parameter->name, fixed))
            continue;
        char value[CONFIG_TEXT_SIZE];
        value_format(parameter, random_value(parameter), value);
        settings[count] = text_of("%s=%s", parameter->name, value);
        struct config changed;
        if (config_load(&changed, cpu, settings, count + 1) != 0)
            continue;
        // A session refuses throttling without a tick to end it.
        if (changed.kernel.max_sample_rate && !changed.kernel.hz) {
            config_free(&changed);
            continue;
        }
        config_free(&machine.config);
        machine.config = changed;
        machine.options = text_of("%s --set %s", machine.options, settings[count++]);
    }
    return &machine;
}

static const char *random_modifier(void)
{
    static const char *const modifiers[] = {"", "", ":u", ":u", ":k", ":uk"};
    return ANY_OF(modifiers);
}

const char *random_power_event(const struct random_machine *machine)
{
    // Not "branches", for which the POWER6 driver counts another event.
    static const char *const common[] = {"cycles", "instructions", "branch-loads", "branch-misses"};
    size_t count = 0;
    const struct power_event *events =
        power_events((enum pmu_generation)machine->config.chip.cpu.pmu, &count);
    const char *name = events[roll() % count].name;
    // POWER9's driver refuses these alone.
    if (one_in(2) || strncmp(name, "PM_L2_", 6) == 0)
        name = ANY_OF(common);
    return text_of("%s%s", name, random_modifier());
}

static const char *random_power_sampling(const struct random_machine *machine)
{
    static const uint64_t periods[] = {1, 2, 7, 31, 101, 499, 2003};
    static const char *const branches[] = {"", "-b", "-j any_call,u", "-j cond", "-j any_ret"};
    const char *events = random_power_event(machine);
    while (one_in(3))
        events = text_of("%s,%s", events, random_power_event(machine));
    bool has_history = machine->config.chip.cpu.pmu >= PMU_POWER8;
    return text_of("-e %s -c %" PRIu64 " %s", events, ANY_OF(periods), has_history ? ANY_OF(branches) : "");
}

static const char *random_ibs_sampling(void)
{
    static const uint64_t periods[] = {144, 160, 256, 1008, 4096};
    static const char *const events[] = {"ibs_op//", "ibs_op/cnt_ctl=1/", "ibs_fetch//",
                                         "ibs_fetch/rand_en=1/", "ibs_op//,ibs_fetch//"};
    const char *event = ANY_OF(events);
    return text_of("-e %s -c %" PRIu64 " -R", event, ANY_OF(periods));
}

const char *random_sampling(const struct random_machine *machine)
{
    static const char *const contents[] = {"", "-g", "-d -W", "-g -d -I", "-m 1"};
    const char *events =
        config_is_power(&machine->config) ? random_power_sampling(machine) : random_ibs_sampling();
    const char *region = one_in(4) ? text_of("--skip %" PRIu64 " --warmup 300", roll_between(1, 999)) : "";
    return text_of("%s %s %s", events, ANY_OF(contents), region);
}
