// Finds or builds a driver module, and loads a copy of it that shares no state with any other.
#pragma once

#include "sim/driver/driver.h"

struct loaded_module {
    const struct driver_module *table;
    void *library;
    int32_t image; // the descriptor of the copy's ELF file
    char *folder;
    char *events_folder; // the tree's pmu-events, which may not exist
};

int32_t module_load(struct loaded_module *module, const struct driver_kind *kind, const char *kernel,
                    const char *shim_include);
void module_unload(struct loaded_module *module);
