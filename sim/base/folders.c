#include "sim/base/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

int32_t make_parent_folders(char *path, size_t given)
{
    for (char *slash = path + given; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) && errno != EEXIST)
            return -1;
    }
    return 0;
}
