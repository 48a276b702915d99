// The event names of a booted driver, as a PMU adds to them.
#pragma once

#include "sim/pmu/pmu.h"

struct name_list {
    struct name_entry {
        const char *name;
        char *text;
    } *items;
    size_t count;
};

struct pmu_names {
    struct name_list formats, events;
};

struct driver_catalog {
    struct driver *driver;
    const struct config *config;
    const struct driver_pmu *pmus;
    size_t pmu_count;
    struct pmu_names names[DRIVER_MAX_PMUS];
    bool as_asked, has_tree_names;
    char *failure; // of reading the tree's names
};

// `pmu` is one of the driver's, as "cpu".
struct pmu_names *catalog_names(struct driver_catalog *catalog, const char *pmu);

// Takes over `text`. An earlier entry hides a later one of the same name.
void name_list_add(struct name_list *entries, const char *name, char *text);

// One line of `pmusim list events`.
void print_event_row(const char *name, const char *code, bool modelled, const char *meaning);
