// pmusim list
#include "sim/tools/cli/list.h"

#include "sim/base/error.h"
#include "sim/pmu/catalog.h"

#include <string.h>

static void print_cpu(const struct config *config)
{
    printf("%-9s %-7s ", config->name, arch_of(config_architecture(config))->name);
    FOR_EACH_PMU (pmu, config)
        pmu->describe(config, stdout);
    putchar('\n');
}

static int32_t list_cpus(const struct recipe *recipe)
{
    const char *const chosen[] = {recipe->cpu, NULL};
    for (const char *const *name = recipe->cpu ? chosen : config_cpus; *name; name++) {
        struct config config;
        if (config_load(&config, *name, NULL, 0))
            return -1;
        print_cpu(&config);
        config_free(&config);
    }
    return 0;
}

static int32_t list_events(const struct recipe *recipe)
{
    struct session *session = session_open(recipe, SESSION_RUN);
    if (!session)
        return -1;
    int32_t status = 0;
    printf("%-40s %-16s %-8s %s\n", "event", "code", "modelled", "meaning");
    FOR_EACH_PMU (pmu, &session->config)
        status = status ? status : pmu->list_events(&session->machine.cpu->perf);
    print_event_row("cpu-clock", "software", true, "Nanoseconds, sampled by the kernel's timer");
    print_event_row("task-clock", "software", true, "The same");
    session_close(session);
    return status;
}

static int32_t list_parameters(const struct recipe *recipe)
{
    struct config config;
    if (config_load(&config, recipe->cpu ? recipe->cpu : "power8", recipe->settings.items,
                    recipe->settings.count))
        return -1;
    struct config_parameter parameter;
    printf("%-28s %-11s %-11s %s\n", "parameter", "value", "provenance", "meaning [source]");
    for (size_t index = 0; config_parameter_at(&config, index, &parameter); index++) {
        printf("%-28s %-11s %-11s %s", parameter.name, parameter.text, provenance_name(parameter.provenance),
               parameter.meaning);
        if (parameter.source[0])
            printf(" [%s]", parameter.source);
        putchar('\n');
    }
    config_free(&config);
    return 0;
}

static const struct topic {
    const char *name;
    int32_t (*print)(const struct recipe *recipe);
} topics[] = {
    {"cpus", list_cpus},     {"events", list_events}, {"params", list_parameters},
    {"checks", list_checks}, {"cases", list_cases},
};

#define TOPIC_NAMES "cpus | events | params | checks | cases"

struct list_options {
    struct recipe recipe;
    const char *topic;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct list_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        share_recipe(state, &options->recipe);
    else if (key == ARGP_KEY_ARG && !options->topic)
        options->topic = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int32_t command_list(int32_t argc, char **argv)
{
    const struct argp parser = {
        .parser = parse_option,
        .args_doc = TOPIC_NAMES,
        .doc = "List what can be chosen.",
        .children = (const struct argp_child[]){{&machine_options, 0, NULL, 0}, {0}},
    };
    struct list_options options = {.recipe = DEFAULT_RECIPE};
    parse_command(&parser, argc, argv, &options);
    for (size_t index = 0; options.topic && index < sizeof topics / sizeof topics[0]; index++)
        if (strcmp(options.topic, topics[index].name) == 0)
            return topics[index].print(&options.recipe);
    return fail("list needs one of: " TOPIC_NAMES);
}
