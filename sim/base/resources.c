#include "sim/base/resources.h"

#include "sim/base/error.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

static int compare_paths(const void *one, const void *other)
{
    return strcmp(one, other);
}

// Takes over the text. Recipes are copied freely and own no strings, so each path is kept once, for good.
static const char *keep_path(char *path)
{
    static void *kept;
    char *const *node = tsearch(path, &kept, compare_paths);
    if (!node || *node == path)
        return path;
    free(path);
    return *node;
}

const char *find_program(const char *name)
{
    const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
    while (folders) {
        int32_t length = (int32_t)strcspn(folders, ":");
        char *path = format_text("%.*s%s/%s", length, folders, length ? "" : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return keep_path(path);
        free(path);
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return name;
}
