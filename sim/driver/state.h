// What is behind a struct driver. Only sim/driver includes this.
#pragma once

#include "sim/driver/guard.h"

#include <sys/queue.h>

// A piece of memory that the module asked for.
struct module_block {
    LIST_ENTRY(module_block) link;
    max_align_t bytes[];
};

struct driver {
    const struct driver_kind *kind;
    struct loaded_module module;
    struct guard guard;
    LIST_HEAD(, module_block) blocks;
    struct driver_host host;
    struct driver_machine machine;

    struct driver_pmu pmus[DRIVER_MAX_PMUS];
    size_t pmu_count;
    // These lists are NULL until they are asked for.
    struct driver_attribute *attributes;
    size_t attribute_count;
    struct driver_named_event *named_events;
    size_t named_event_count;
};

// callbacks.c: the tables that the module is given. They pause the guard and pass each call on.
struct driver_host guarded_host(struct driver *driver);
struct module_services module_services(struct driver *driver);

// names.c
void free_names(struct driver *driver);
