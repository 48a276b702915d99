#include "sim/pmu/catalog.h"

#include "sim/base/error.h"
#include "sim/perf/event_syntax_parts.h"

#include <stdlib.h>
#include <string.h>

void name_list_add(struct name_list *entries, const char *name, char *text)
{
    entries->items = reallocate(entries->items, entries->count + 1, sizeof(*entries->items));
    entries->items[entries->count].name = name;
    entries->items[entries->count++].text = text;
}

static void free_entries(struct name_list *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].text);
    free(entries->items);
}

static bool give_entry(const struct name_list *entries, size_t index, const char **name, const char **text)
{
    if (index >= entries->count)
        return false;
    *name = entries->items[index].name;
    *text = entries->items[index].text;
    return true;
}

// The context is const only to the parser.
static struct driver_catalog *catalog_of(const void *context)
{
    return (struct driver_catalog *)context;
}

struct pmu_names *catalog_names(struct driver_catalog *catalog, const char *pmu)
{
    size_t index = 0;
    while (index + 1 < catalog->pmu_count && strcmp(catalog->pmus[index].name, pmu) != 0)
        index++;
    return &catalog->names[index];
}

static bool give_pmu(const void *context, size_t index, const char **name, uint32_t *type)
{
    const struct driver_catalog *catalog = context;
    if (index >= catalog->pmu_count)
        return false;
    *name = catalog->pmus[index].name;
    *type = catalog->pmus[index].type;
    return true;
}

static bool give_format(const void *context, const char *pmu, size_t index, const char **name,
                        const char **bits)
{
    return give_entry(&catalog_names(catalog_of(context), pmu)->formats, index, name, bits);
}

// The tree's JSON files are read only when sysfs does not have the name.
static bool give_event(const void *context, const char *pmu, size_t index, const char **name,
                       const char **terms)
{
    struct driver_catalog *catalog = catalog_of(context);
    struct pmu_names *names = catalog_names(catalog, pmu);
    if (index >= names->events.count && !catalog->has_tree_names) {
        catalog->has_tree_names = true;
        FOR_EACH_PMU (each, catalog->config)
            if (each->add_tree_names && each->add_tree_names(catalog) && !catalog->failure)
                catalog->failure = format_text("%s", failure());
    }
    return give_entry(&names->events, index, name, terms);
}

static bool is_unmodelled(const void *context, const char *name)
{
    FOR_EACH_PMU (pmu, catalog_of(context)->config)
        if (pmu->is_unmodelled && pmu->is_unmodelled(name))
            return true;
    return false;
}

static int32_t add_sysfs_names(struct driver_catalog *catalog)
{
    size_t count = 0;
    const struct driver_attribute *attributes = driver_attributes(catalog->driver, &count);
    if (!attributes)
        return -1;
    for (const struct driver_attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        struct pmu_names *names = catalog_names(catalog, attribute->pmu);
        if (strcmp(attribute->group, "format") == 0)
            name_list_add(&names->formats, attribute->name, format_text("%s", attribute->text));
        else if (strcmp(attribute->group, "events") == 0 &&
                 !(catalog->as_asked && generic_event_find(attribute->name, &(struct perf_event_attr){0})))
            name_list_add(&names->events, attribute->name, format_text("%s", attribute->text));
    }
    FOR_EACH_PMU (pmu, catalog->config)
        if (pmu->add_missing_names)
            pmu->add_missing_names(catalog);
    return 0;
}

static int32_t parse_with(struct driver_catalog catalog, struct event_list *list, const char *text)
{
    catalog.pmus = driver_pmus(catalog.driver, &catalog.pmu_count);
    FOR_EACH_PMU (pmu, catalog.config)
        if (catalog.as_asked && pmu->add_names_as_asked)
            pmu->add_names_as_asked(&catalog);
    int32_t status = add_sysfs_names(&catalog);
    if (status == 0)
        status = event_list_parse(
            list, text, &(struct event_catalog){&catalog, give_pmu, give_format, give_event, is_unmodelled});
    if (status < 0 && catalog.failure)
        fail("-e %.200s: %s", text, catalog.failure);
    for (size_t i = 0; i < DRIVER_MAX_PMUS; i++) {
        free_entries(&catalog.names[i].formats);
        free_entries(&catalog.names[i].events);
    }
    free(catalog.failure);
    return status;
}

int32_t event_list_parse_for_driver(struct event_list *list, const char *text, struct driver *driver,
                                    const struct config *config)
{
    return parse_with((struct driver_catalog){.driver = driver, .config = config}, list, text);
}

int32_t event_list_parse_as_asked(struct event_list *list, const char *text, struct driver *driver,
                                  const struct config *config)
{
    return parse_with((struct driver_catalog){.driver = driver, .config = config, .as_asked = true}, list,
                      text);
}

void print_event_row(const char *name, const char *code, bool modelled, const char *meaning)
{
    printf("%-40s %-16s %-8s %s\n", name, code, modelled ? "yes" : "no", meaning);
}
