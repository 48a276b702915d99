// The catalog of a booted driver.
#include "models/power/events.h"
#include "sim/driver/driver.h"
#include "sim/error.h"
#include "sim/perf/event_syntax_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct entries {
    struct entry {
        const char *name;
        char *text;
    } *items;
    size_t count;
};

struct pmu_names {
    struct entries formats, events;
    bool has_tree_names;
};

struct driver_catalog {
    struct driver *driver;
    enum pmu_generation generation;
    const struct driver_pmu *pmus;
    size_t pmu_count;
    struct pmu_names names[DRIVER_MAX_PMUS];
    bool as_asked;
    char *failure; // of reading the tree's names
};

static void add_entry(struct entries *entries, const char *name, char *text)
{
    entries->items = reallocate(entries->items, entries->count + 1, sizeof(*entries->items));
    entries->items[entries->count].name = name;
    entries->items[entries->count++].text = text;
}

static void free_entries(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].text);
    free(entries->items);
}

static bool give_entry(const struct entries *entries, size_t index, const char **name, const char **text)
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

// `pmu` is one of the driver's.
static size_t index_of_pmu(const struct driver_catalog *catalog, const char *pmu)
{
    size_t index = 0;
    while (index + 1 < catalog->pmu_count && strcmp(catalog->pmus[index].name, pmu) != 0)
        index++;
    return index;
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
    const struct driver_catalog *catalog = context;
    return give_entry(&catalog->names[index_of_pmu(catalog, pmu)].formats, index, name, bits);
}

static const struct power_event *modelled_event(enum pmu_generation generation, const char *name)
{
    size_t count = 0;
    const struct power_event *events = power_events(generation, &count);
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(events[i].name, name) == 0)
            return &events[i];
    return NULL;
}

// A name with _ALL adds prefetches to the one without, which the model does not tell apart.
static uint64_t code_as_asked(enum pmu_generation generation, const struct driver_named_event *named)
{
    const char *all = strcasestr(named->name, "_ALL");
    char *plain =
        all ? format_text("%.*s%s", (int)(all - named->name), named->name, all + strlen("_ALL")) : NULL;
    const struct power_event *modelled = plain ? modelled_event(generation, plain) : NULL;
    free(plain);
    return modelled ? modelled->code : named->code;
}

static void add_modelled_names(enum pmu_generation generation, struct entries *events)
{
    size_t count = 0;
    const struct power_event *modelled = power_events(generation, &count);
    for (size_t i = 0; i < count; i++)
        add_entry(events, modelled[i].name, format_text("config=0x%" PRIx64, modelled[i].code));
}

// These come before the driver's, and so hide them.
static void add_names_as_asked(struct driver_catalog *catalog)
{
    static const struct {
        enum pmu_generation generation;
        const char *name;
        uint64_t code;
    } memory_events[] = {
        {PMU_POWER8, "mem_access", 0x10401e0},     {PMU_POWER9, "mem-loads", 0x34340401e0},
        {PMU_POWER9, "mem-stores", 0x343c0401e0},  {PMU_POWER10, "mem-loads", 0x35340401e0},
        {PMU_POWER10, "mem-stores", 0x353c0401e0},
    };
    if (catalog->generation == PMU_AMD_IBS) {
        add_entry(&catalog->names[index_of_pmu(catalog, "ibs_op")].formats, "cnt_ctl",
                  format_text("config:19"));
        return;
    }
    struct pmu_names *names = &catalog->names[0];
    add_entry(&names->formats, "event", format_text("config:0-63"));
    add_modelled_names(catalog->generation, &names->events);
    for (size_t i = 0; i < sizeof memory_events / sizeof memory_events[0]; i++)
        if (memory_events[i].generation == catalog->generation)
            add_entry(&names->events, memory_events[i].name,
                      format_text("config=0x%" PRIx64, memory_events[i].code));
}

static void add_tree_names(struct driver_catalog *catalog, struct entries *events)
{
    size_t count = 0;
    const struct driver_named_event *named = driver_named_events(catalog->driver, &count);
    if (!named) {
        catalog->failure = format_text("%s", failure());
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t code = catalog->as_asked ? code_as_asked(catalog->generation, &named[i]) : named[i].code;
        add_entry(events, named[i].name, format_text("config=0x%" PRIx64, code));
    }
    add_modelled_names(catalog->generation, events);
}

// The tree's JSON files are read only when sysfs does not have the name.
static bool give_event(const void *context, const char *pmu, size_t index, const char **name,
                       const char **terms)
{
    struct driver_catalog *catalog = catalog_of(context);
    struct pmu_names *names = &catalog->names[index_of_pmu(catalog, pmu)];
    if (index >= names->events.count && !names->has_tree_names && catalog->generation != PMU_AMD_IBS) {
        names->has_tree_names = true;
        add_tree_names(catalog, &names->events);
    }
    return give_entry(&names->events, index, name, terms);
}

// Linux's tables are far from whole, and chips keep their forebears' names. AMD's start with the unit.
static bool is_unmodelled(const void *context, const char *name)
{
    static const char *const amd_units[] = {"bp_", "de_", "ex_", "fp_",      "ic_",
                                            "l2_", "l3_", "ls_", "op_cache_"};
    const struct driver_catalog *catalog = context;
    if (catalog->generation == PMU_AMD_IBS) {
        for (size_t unit = 0; unit < sizeof amd_units / sizeof *amd_units; unit++)
            if (strncasecmp(name, amd_units[unit], strlen(amd_units[unit])) == 0)
                return true;
        return false;
    }
    for (enum pmu_generation generation = PMU_PPC970; generation <= PMU_POWER10; generation++) {
        size_t count = 0;
        const struct power_event *events = power_events(generation, &count);
        for (size_t index = 0; index < count; index++)
            if (strcasecmp(name, events[index].name) == 0)
                return true;
    }
    return false;
}

static int32_t add_sysfs_names(struct driver_catalog *catalog)
{
    size_t count = 0;
    const struct driver_attribute *attributes = driver_attributes(catalog->driver, &count);
    if (!attributes)
        return -1;
    for (const struct driver_attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        struct pmu_names *names = &catalog->names[index_of_pmu(catalog, attribute->pmu)];
        if (strcmp(attribute->group, "format") == 0)
            add_entry(&names->formats, attribute->name, format_text("%s", attribute->text));
        else if (strcmp(attribute->group, "events") == 0 &&
                 !(catalog->as_asked && generic_event_find(attribute->name, &(struct perf_event_attr){0})))
            add_entry(&names->events, attribute->name, format_text("%s", attribute->text));
    }
    // The drivers before POWER7 publish no formats.
    if (catalog->generation != PMU_AMD_IBS && catalog->names[0].formats.count == 0)
        add_entry(&catalog->names[0].formats, "event", format_text("config:0-63"));
    return 0;
}

static int32_t parse_with(struct driver_catalog catalog, struct event_list *list, const char *text)
{
    catalog.pmus = driver_pmus(catalog.driver, &catalog.pmu_count);
    if (catalog.as_asked)
        add_names_as_asked(&catalog);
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
                                    enum pmu_generation generation)
{
    return parse_with((struct driver_catalog){.driver = driver, .generation = generation}, list, text);
}

int32_t event_list_parse_as_asked(struct event_list *list, const char *text, struct driver *driver,
                                  enum pmu_generation generation)
{
    return parse_with((struct driver_catalog){.driver = driver, .generation = generation, .as_asked = true},
                      list, text);
}
