#include "sim/driver/call_site.h"

#include "sim/base/error.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

// build-module.sh compiles the tree's files under this name.
#define TREE_PREFIX "linux/"

enum {
    MAX_FUNCTIONS = 6
};

struct description {
    char *text;
    int32_t functions;
};

static void add_function(struct description *description, Dwarf_Die *function, Dwarf_Word line)
{
    const char *file = dwarf_decl_file(function);
    if (!file || strncmp(file, TREE_PREFIX, strlen(TREE_PREFIX)) != 0 ||
        description->functions++ >= MAX_FUNCTIONS)
        return;
    char *earlier = description->text;
    const char *name = dwarf_diename(function);
    description->text = earlier ? format_text("%s, called from %s", earlier, name)
                                : format_text("%s (%s:%lu)", name, file + strlen(TREE_PREFIX), line);
    free(earlier);
}

// Adds the function at an address, and then each one that it is inlined into.
static void add_frame(struct description *description, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int32_t count =
        dwarf_getscopes(unit, address, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
    int32_t first_line = 0;
    dwarf_lineno(dwarf_getsrc_die(unit, address), &first_line);
    Dwarf_Word line = (Dwarf_Word)first_line;
    for (int32_t i = 0; i < count; i++) {
        int32_t tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        add_function(description, &scopes[i], line);
        Dwarf_Attribute attribute;
        dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &line);
    }
    free(scopes);
    free(innermost);
}

char *describe_call_site(const struct loaded_module *module, const uintptr_t *frames, size_t frame_count)
{
    struct description description = {0};
    Dl_info library;
    Dwarf *dwarf = dladdr(module->table, &library) ? dwarf_begin(module->image, DWARF_C_READ) : NULL;
    for (size_t i = 0; dwarf && i < frame_count; i++) {
        Dwarf_Addr address = frames[i] - (uintptr_t)library.dli_fbase;
        Dwarf_Die unit;
        if (dwarf_addrdie(dwarf, address, &unit))
            add_frame(&description, &unit, address);
    }
    dwarf_end(dwarf);
    return description.text ? description.text
                            : format_text("the shim, which was acting on the driver's data");
}
