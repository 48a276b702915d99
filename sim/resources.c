#include "sim/resources.h"

#include "sim/error.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

char *own_file(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1((void *)own_file, &info, (void **)&object, RTLD_DL_LINKMAP);
    char *path = realpath(object && object->l_name[0] ? object->l_name : "/proc/self/exe", NULL);
    return path ? path : format_text(".");
}

char *resource_path(const char *name)
{
    char *file = own_file();
    const char *folder = dirname(file);
    char *marker = format_text("%s/meson-info", folder);
    const char *step = access(marker, F_OK) == 0 ? "" : "/pmusim";
    char *path = format_text("%s%s/%s", folder, step, name);
    free(marker);
    free(file);
    return path;
}
