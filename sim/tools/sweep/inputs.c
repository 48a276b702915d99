// Describes what decides a point's result, so that results of different runs are never mixed.
#include "sim/base/resources.h"
#include "sim/driver/driver.h"
#include "sim/linux/linux.h"
#include "sim/tools/fixture/files.h"
#include "sim/tools/report/json.h"
#include "sim/tools/sweep/sweep.h"

#include <inttypes.h>
#include <stdlib.h>

#define BUILD_KEY "build of pmusim"

static json_t *group_of(const struct sweep *sweep, const char *name)
{
    if (!json_object_get(sweep->hashes, name))
        json_object_set_new(sweep->hashes, name, json_object());
    return json_object_get(sweep->hashes, name);
}

// Null for what is not a readable file: the point itself will say what is wrong.
static json_t *file_hash(const struct sweep *sweep, const char *group, const char *path)
{
    if (!path)
        return json_null();
    json_t *known = group_of(sweep, group);
    if (!json_object_get(known, path)) {
        char *real = realpath(path, NULL);
        char *hash = real ? hash_file("", real + 1) : NULL;
        json_object_set_new_nocheck(known, path, json_text(hash));
        free(hash);
        free(real);
    }
    return json_incref(json_object_get(known, path));
}

// This also builds the module of a --kernel once, before the workers all want it.
static json_t *driver_hash(const struct sweep *sweep, const struct recipe *recipe,
                           const struct driver_kind *kind)
{
    json_t *known = group_of(sweep, "drivers");
    if (!json_object_get(known, kind->name)) {
        struct driver *driver = driver_load(kind, recipe->kernel, recipe->shim_include);
        if (!driver)
            return NULL;
        json_object_set_new(known, kind->name, json_string(driver_source_hash(driver)));
        driver_unload(driver);
    }
    return json_incref(json_object_get(known, kind->name));
}

// Closes a stream from open_memstream(), and frees its text.
static json_t *hash_of_stream(FILE *stream, char **text, const size_t *size)
{
    fclose(stream);
    char *hash = hash_bytes(*text, *size);
    json_t *string = json_string(hash);
    free(hash);
    free(*text);
    return string;
}

// Of the values alone, so that a new comment in a config does not make it another.
static json_t *config_hash(const struct config *config)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    struct config_parameter parameter;
    for (size_t index = 0; config_parameter_at(config, index, &parameter); index++)
        fprintf(stream, "%s=%" PRIu64 "\n", parameter.name, parameter.value);
    return hash_of_stream(stream, &text, &size);
}

// The options name the variables, and leave out their values.
static json_t *environment_hash(const struct recipe *recipe)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    for (const char *const *setting = recipe->environment.items; *setting; setting++)
        fwrite(*setting, 1, strlen(*setting) + 1, stream);
    return hash_of_stream(stream, &text, &size);
}

json_t *sweep_inputs(struct sweep *sweep, const struct recipe *recipe)
{
    enum isa isa = ISA_POWER_LITTLE;
    bool runs = linux_identify_program(recipe->arguments[0], &isa) == 0;
    json_t *driver =
        runs ? driver_hash(sweep, recipe, driver_kind_for(architecture_of_isa(isa))) : json_null();
    if (!driver)
        return NULL;
    struct config config;
    const char *cpu = recipe->cpu ? recipe->cpu : default_cpu(isa);
    bool loaded = config_load(&config, cpu, recipe->settings.items, recipe->settings.count) == 0;
    json_t *inputs =
        json_pack("{s:o, s:o, s:o, s:I, s:o, s:o, s:o}", "command", json_texts(recipe->arguments), "program",
                  file_hash(sweep, "files", recipe->arguments[0]), "cpu", json_text(cpu), "seed",
                  (json_int_t)recipe->seed, "options", json_options(recipe, SESSION_SAMPLE, true), "config",
                  loaded ? config_hash(&config) : json_null(), "driver", driver);
    config_free(&config);
    json_object_set_new(inputs, "environment", environment_hash(recipe));
    json_object_set_new(inputs, "standard input", file_hash(sweep, "files", recipe->standard_input));
    json_object_set_new(inputs, "filter file", file_hash(sweep, "files", recipe->software_filter));
    json_object_set_new(inputs, "shim header", file_hash(sweep, "files", recipe->shim_include));
    char *library = own_file();
    json_object_set_new(inputs, BUILD_KEY, file_hash(sweep, "self", library));
    free(library);
    return inputs;
}

const char *sweep_inputs_differ(json_t *inputs, json_t *others)
{
    // Another build explains any other difference.
    if (!json_equal(json_object_get(inputs, BUILD_KEY), json_object_get(others, BUILD_KEY)))
        return BUILD_KEY;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (inputs, name, value)
        if (!json_equal(value, json_object_get(others, name)))
            return name;
    return NULL;
}

// Earlier releases stored the values of --env.
static void forget_variables(json_t *inputs)
{
    json_object_del(json_object_get(inputs, "options"), "env");
}

const char *sweep_requests_differ(json_t *inputs, json_t *others)
{
    static const char *const typed[] = {"command", "seed", "options", NULL};
    json_t *one = json_deep_copy(inputs);
    json_t *other = json_deep_copy(others);
    forget_variables(one);
    forget_variables(other);
    const char *const *name = typed;
    while (*name && json_equal(json_object_get(one, *name), json_object_get(other, *name)))
        name++;
    json_decref(one);
    json_decref(other);
    return *name;
}
