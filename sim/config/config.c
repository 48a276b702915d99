#include "sim/base/error.h"
#include "sim/base/resources.h"
#include "sim/config/parameters.h"

#include <stdlib.h>
#include <string.h>

enum {
    MEASURED_HANDLER_NS = 2900
};

bool config_names_a_file(const char *cpu)
{
    const char *extension = strrchr(cpu, '.');
    return strchr(cpu, '/') || (extension && strcasecmp(extension, ".ini") == 0);
}

static int32_t read_bundled(struct config *config, const char *cpu, uint32_t layer, const char **base)
{
    char *name = format_text("configs/%s.ini", cpu);
    char *path = resource_path(name);
    int32_t status = config_read_file(config, path, name, layer, base);
    free(path);
    free(name);
    return status;
}

static int32_t read_files(struct config *config, const char *cpu)
{
    uint32_t layer = LAYER_FILE;
    const char *next = NULL;
    if (config_names_a_file(cpu)) {
        config->name = format_text("%s", basename(cpu));
        if (config_read_file(config, cpu, cpu, layer++, &next) < 0)
            return -1;
    } else {
        next = config_find_cpu(cpu);
        if (!next)
            return -1;
        config->name = format_text("%s", next);
    }
    for (; next; layer++) {
        if (layer == LAYER_DEFAULT)
            return fail("the bases of the bundled CPU %s go round in a circle; reinstall pmusim", next);
        if (read_bundled(config, next, layer, &next) < 0)
            return -1;
    }
    return 0;
}

static int32_t apply_setting(struct config *config, const char *setting)
{
    char *copy = format_text("%s", setting);
    char *text = copy;
    const char *name = trim_spaces(strsep(&text, "="));
    const struct parameter *parameter = NULL;
    if (text)
        parameter = parameter_find(name);
    else
        fail("expected SECTION.KEY=VALUE, as in l2.size=1M");
    uint64_t value = 0;
    int32_t status = parameter ? value_parse(parameter, trim_spaces(text), &value) : -1;
    free(copy);
    if (status < 0)
        return fail("--set %.120s: %s", setting, failure());
    parameter_store(config, parameter, value,
                    (struct config_origin){.place = format_text("--set %s", setting),
                                           .layer = LAYER_SETTING,
                                           .source = format_text(SET_BY_THE_USER)});
    return 0;
}

static int32_t apply_default(struct config *config, const struct parameter *parameter, const char *cpu)
{
    uint64_t value = 0;
    if (!parameter->default_text)
        return fail("%s: %s is missing; add it, or start from a bundled CPU with 'base = NAME' in [cpu]", cpu,
                    parameter->name);
    bool other = parameter->other_default.pmus >> config->chip.cpu.pmu & 1;
    if (value_parse(parameter, other ? parameter->other_default.text : parameter->default_text, &value) < 0)
        return -1;
    parameter_store(config, parameter, value,
                    (struct config_origin){.place = format_text("%s", cpu),
                                           .layer = LAYER_DEFAULT,
                                           .source = format_text("the default")});
    return 0;
}

// Whoever sets latency.divide on top of a base means every division, whatever the base says of some.
static void inherit(struct config *config, const struct parameter *parameter)
{
    const struct parameter *general = parameter_find(parameter->refines);
    const struct config_origin *from = parameter_origin(config, general);
    const struct config_origin *own = parameter_origin(config, parameter);
    if (own->place && own->layer <= from->layer)
        return;
    parameter_store(config, parameter, parameter_value(config, general),
                    (struct config_origin){.place = format_text("%s", from->place),
                                           .layer = from->layer,
                                           .source = format_text("as %s", general->name)});
}

// Leaves exactly the parameters of the chosen PMU with a value. cpu.pmu is the first row, so it is known to
// be there when the others are looked at.
static int32_t complete(struct config *config, const char *cpu)
{
    const struct config_origin *pmu =
        parameter_origin(config, parameter_of_member(config, &config->chip.cpu.pmu));
    for (const struct parameter *parameter = parameters; parameter < parameters + parameter_count;
         parameter++) {
        const struct config_origin *origin = parameter_origin(config, parameter);
        if (parameter_applies(config, parameter)) {
            if (parameter->refines)
                inherit(config, parameter);
            else if (!origin->place && apply_default(config, parameter, cpu) < 0)
                return -1;
        } else if (origin->place && origin->layer <= pmu->layer) {
            return fail("%s: %s does not apply when cpu.pmu is %s; leave it out", origin->place,
                        parameter->name, pmu_name(config->chip.cpu.pmu));
        } else {
            // At most inherited from a CPU whose PMU has been replaced.
            parameter_clear(config, parameter);
        }
    }
    return 0;
}

// A clock is often slowed so that a short run sees ticks, and the handler must not then fill the time between
// them.
static void limit_default_handler(struct config *config)
{
    uint64_t *cycles = &config->kernel.handler_cycles;
    uint64_t measured = config->chip.core.frequency * MEASURED_HANDLER_NS / 1000000000;
    if (parameter_origin(config, parameter_of_member(config, cycles))->layer == LAYER_DEFAULT &&
        measured < *cycles)
        *cycles = measured;
}

int32_t config_load(struct config *config, const char *cpu, const char *const *settings, size_t setting_count)
{
    *config = (struct config){.provenance = allocate(parameter_count, sizeof(struct config_origin))};
    int32_t status = read_files(config, cpu);
    for (size_t i = 0; i < setting_count && status == 0; i++)
        status = apply_setting(config, settings[i]);
    if (status == 0 && complete(config, cpu) == 0 && config_validate(config) == 0) {
        limit_default_handler(config);
        return 0;
    }
    config_free(config);
    return -1;
}

void config_free(struct config *config)
{
    for (size_t i = 0; config->provenance && i < parameter_count; i++)
        parameter_clear(config, &parameters[i]);
    free(config->provenance);
    free(config->name);
    *config = (struct config){0};
}

bool config_parameter_at(const struct config *config, size_t index, struct config_parameter *parameter)
{
    for (const struct parameter *row = parameters; row < parameters + parameter_count; row++) {
        if (!parameter_applies(config, row) || index-- > 0)
            continue;
        const struct config_origin *origin = parameter_origin(config, row);
        *parameter = (struct config_parameter){.name = row->name,
                                               .value = parameter_value(config, row),
                                               .meaning = row->meaning,
                                               .provenance = origin->provenance,
                                               .source = origin->source};
        value_format(row, parameter->value, parameter->text);
        return true;
    }
    return false;
}

const char *provenance_name(enum provenance provenance)
{
    static const char *const names[] = {[PROVENANCE_ASSUMED] = "assumed",
                                        [PROVENANCE_DOCUMENTED] = "documented",
                                        [PROVENANCE_MEASURED] = "measured"};
    return names[provenance];
}
