// The names of POWER's events, for -e and for `pmusim list events`.
#include "models/pmu/power/events.h"
#include "sim/base/error.h"
#include "sim/pmu/catalog.h"
#include "sim/pmu/power/power.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

static void add_modelled_names(enum pmu_generation generation, struct name_list *events)
{
    size_t count = 0;
    const struct power_event *modelled = power_events(generation, &count);
    for (size_t i = 0; i < count; i++)
        name_list_add(events, modelled[i].name, format_text("config=0x%" PRIx64, modelled[i].code));
}

static enum pmu_generation generation_of(const struct config *config)
{
    return (enum pmu_generation)config->chip.cpu.pmu;
}

void power_add_names_as_asked(struct driver_catalog *catalog)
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
    struct pmu_names *names = catalog_names(catalog, "cpu");
    name_list_add(&names->formats, "event", format_text("config:0-63"));
    add_modelled_names(generation_of(catalog->config), &names->events);
    for (size_t i = 0; i < sizeof memory_events / sizeof memory_events[0]; i++)
        if (memory_events[i].generation == generation_of(catalog->config))
            name_list_add(&names->events, memory_events[i].name,
                          format_text("config=0x%" PRIx64, memory_events[i].code));
}

// The drivers before POWER7 publish no formats.
void power_add_missing_names(struct driver_catalog *catalog)
{
    struct name_list *formats = &catalog_names(catalog, "cpu")->formats;
    if (formats->count == 0)
        name_list_add(formats, "event", format_text("config:0-63"));
}

int32_t power_add_tree_names(struct driver_catalog *catalog)
{
    enum pmu_generation generation = generation_of(catalog->config);
    struct name_list *events = &catalog_names(catalog, "cpu")->events;
    size_t count = 0;
    const struct driver_named_event *named = driver_named_events(catalog->driver, &count);
    if (!named)
        return -1;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = catalog->as_asked ? code_as_asked(generation, &named[i]) : named[i].code;
        name_list_add(events, named[i].name, format_text("config=0x%" PRIx64, code));
    }
    add_modelled_names(generation, events);
    return 0;
}

// Linux's tables are far from whole, and chips keep their forebears' names.
bool power_is_unmodelled(const char *name)
{
    for (enum pmu_generation generation = PMU_PPC970; generation <= PMU_POWER10; generation++)
        if (modelled_event(generation, name))
            return true;
    return false;
}

// ---- The list

static void print_power_row(enum pmu_generation generation, const char *name, uint64_t code,
                            const char *description)
{
    const struct power_event *known = power_event_by_code(generation, code);
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, code);
    print_event_row(name, text, known, known ? known->meaning : description);
}

// Only the driver knows which code a generic event has.
static void print_generic_event(struct perf_core *core, const char *name)
{
    enum pmu_generation generation = generation_of(core->config);
    struct event_list list = {0};
    struct perf_event *event = NULL;
    if (event_list_parse_for_driver(&list, name, core->driver, core->config) == 0 &&
        perf_event_open(core, &(struct perf_request){.attr = list.events[0].attr}, &event) == 0) {
        print_power_row(generation, name, driver_event_get(core->driver, event->hardware, DRIVER_FIELD_CODE),
                        "");
        perf_event_close(core, event);
    }
    event_list_free(&list);
}

static bool is_generic(const char *name)
{
    for (size_t index = 0; generic_event_name(index); index++)
        if (strcasecmp(generic_event_name(index), name) == 0)
            return true;
    return false;
}

int32_t power_list_events(struct perf_core *core)
{
    enum pmu_generation generation = generation_of(core->config);
    size_t attribute_count = 0;
    size_t named_count = 0;
    size_t modelled_count = 0;
    const struct driver_attribute *attributes = driver_attributes(core->driver, &attribute_count);
    const struct driver_named_event *named = driver_named_events(core->driver, &named_count);
    const struct power_event *modelled = power_events(generation, &modelled_count);
    if (!attributes || !named)
        return -1;
    for (size_t index = 0; generic_event_name(index); index++)
        print_generic_event(core, generic_event_name(index));
    for (size_t index = 0; index < modelled_count; index++)
        print_power_row(generation, modelled[index].name, modelled[index].code, "");
    for (const struct driver_attribute *alias = attributes; alias < attributes + attribute_count; alias++)
        if (strcmp(alias->group, "events") == 0 && strncmp(alias->text, "event=", strlen("event=")) == 0 &&
            !is_generic(alias->name) && !modelled_event(generation, alias->name))
            print_power_row(generation, alias->name, strtoull(alias->text + strlen("event="), NULL, 0), "");
    for (const struct driver_named_event *event = named; event < named + named_count; event++)
        if (!modelled_event(generation, event->name))
            print_power_row(generation, event->name, event->code, event->description);
    return 0;
}
