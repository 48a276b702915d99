// The names that come from the Linux tree: PMUs, their sysfs files, and perf's event tables.
#include "sim/driver/state.h"

#include "sim/base/error.h"

#include <dirent.h>
#include <jansson.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct driver_pmu *driver_pmus(const struct driver *driver, size_t *count)
{
    *count = driver->pmu_count;
    return driver->pmus;
}

static void add_attribute(void *context, const char *pmu, const char *group, const char *name,
                          const char *text)
{
    struct driver *driver = context;
    driver->attributes =
        reallocate(driver->attributes, driver->attribute_count + 1, sizeof *driver->attributes);
    driver->attributes[driver->attribute_count++] =
        (struct driver_attribute){pmu, group, name, format_text("%s", text)};
}

const struct driver_attribute *driver_attributes(struct driver *driver, size_t *count)
{
    if (!driver->attributes) {
        driver->attributes = allocate(0, sizeof *driver->attributes);
        GUARDED(&driver->guard, driver->module.table->list_attributes(add_attribute, driver));
    }
    *count = driver_failed(driver) ? 0 : driver->attribute_count;
    return driver_failed(driver) ? NULL : driver->attributes;
}

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

// The folder of this CPU's tables, or NULL. A line of the map file reads "pattern,version,folder,type".
static char *find_tables(const struct driver *driver)
{
    char *path = format_text("%s/mapfile.csv", driver->module.events_folder);
    FILE *map = fopen(path, "re");
    free(path);
    if (!map)
        return NULL;
    char *key = driver->kind->events_key(&driver->machine);
    char line[256], pattern[sizeof line], folder[sizeof line];
    char *tables = NULL;
    while (!tables && fgets(line, sizeof line, map)) {
        if (sscanf(line, "%[^#,],%*[^,],%[^,]", pattern, folder) == 2 && matches(pattern, key))
            tables = format_text("%s/%s", driver->module.events_folder, folder);
    }
    free(key);
    fclose(map);
    return tables;
}

static void add_named_event(struct driver *driver, json_t *entry)
{
    const char *name = NULL, *code = NULL, *description = "";
    // Metrics have no code.
    if (json_unpack(entry, "{s:s, s:s, s?s}", "EventName", &name, "EventCode", &code, "BriefDescription",
                    &description))
        return;
    driver->named_events =
        reallocate(driver->named_events, driver->named_event_count + 1, sizeof *driver->named_events);
    driver->named_events[driver->named_event_count++] = (struct driver_named_event){
        format_text("%s", name), strtoull(code, NULL, 0), format_text("%s", description)};
}

static int32_t read_table(struct driver *driver, const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    json_error_t error;
    json_t *entries = json_load_file(path, 0, &error);
    free(path);
    if (!entries)
        return fail("the Linux tree's event table %s/%s, line %d: %s", basename(folder), name, error.line,
                    error.text);
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_named_event(driver, json_array_get(entries, i));
    json_decref(entries);
    return 0;
}

static int is_event_table(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".json") == 0 && !strstr(entry->d_name, "metrics");
}

static int32_t read_tables(struct driver *driver, const char *folder)
{
    struct dirent **files = NULL;
    int32_t count = scandir(folder, &files, is_event_table, versionsort);
    int32_t result = count < 0 ? fail("cannot read the event tables in %s: %m", folder) : 0;
    for (int32_t i = 0; i < count; i++) {
        if (result == 0)
            result = read_table(driver, folder, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    return result;
}

static int compare_events(const void *first, const void *second)
{
    const struct driver_named_event *one = first, *other = second;
    int32_t order = strcmp(one->name, other->name);
    return order ? order : (one->code > other->code) - (one->code < other->code);
}

static void free_named_events(struct driver *driver)
{
    for (size_t i = 0; i < driver->named_event_count; i++) {
        free((char *)driver->named_events[i].name);
        free((char *)driver->named_events[i].description);
    }
    free(driver->named_events);
    driver->named_events = NULL;
    driver->named_event_count = 0;
}

const struct driver_named_event *driver_named_events(struct driver *driver, size_t *count)
{
    if (!driver->named_events) {
        driver->named_events = allocate(0, sizeof *driver->named_events);
        char *folder = driver->kind->events_key ? find_tables(driver) : NULL;
        if (folder && read_tables(driver, folder))
            free_named_events(driver);
        else
            qsort(driver->named_events, driver->named_event_count, sizeof *driver->named_events,
                  compare_events);
        free(folder);
    }
    *count = driver->named_event_count;
    return driver->named_events;
}

void free_names(struct driver *driver)
{
    for (size_t i = 0; i < driver->attribute_count; i++)
        free((char *)driver->attributes[i].text);
    free(driver->attributes);
    free_named_events(driver);
}
