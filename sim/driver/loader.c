#include "sim/driver/loader.h"

#include "sim/error.h"
#include "sim/resources.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#define KNOWN_GOOD_VERSIONS "6.1 and 6.12"

enum {
    MAX_SCRIPT_OUTPUT = 8192
};

// Closes the file, and returns its start without the final newline.
static char *take_output(int32_t file)
{
    char *text = allocate(MAX_SCRIPT_OUTPUT + 1, 1);
    ssize_t size = pread(file, text, MAX_SCRIPT_OUTPUT, 0);
    if (size > 0 && text[size - 1] == '\n')
        text[size - 1] = '\0';
    close(file);
    return text;
}

static bool run_script(const char *const *arguments, int32_t output, int32_t errors)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child = 0;
    int32_t error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        dprintf(errors, "cannot run %s: %s", arguments[0], strerror(error));
        return false;
    }
    int32_t status = 0;
    return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

// Returns the folder in the cache that holds the module.
static char *build_from_tree(const struct driver_kind *kind, const char *kernel, const char *shim_include)
{
    char *script = resource_path("sim/driver/rules/scripts/cached-module.sh");
    const char *arguments[] = {"bash", script, kind->name, kernel, shim_include, NULL};
    int32_t output = memfd_create("output", MFD_CLOEXEC);
    int32_t errors = memfd_create("errors", MFD_CLOEXEC);
    bool built = run_script(arguments, output, errors);
    char *folder = take_output(output);
    char *complaint = take_output(errors);
    if (!built) {
        fail("cannot build the %s driver from %s: %s\nLinux " KNOWN_GOOD_VERSIONS
             " are known to work. If the shim lacks something, add it with --shim-include FILE",
             kind->title, kernel, complaint);
        free(folder);
        folder = NULL;
    }
    free(complaint);
    free(script);
    return folder;
}

static int32_t copy_to_memory(const char *path)
{
    int32_t file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail("cannot read the driver module %s: %m", path);
    int32_t copy = memfd_create("pmusim-driver", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, file, NULL, INT32_MAX) < 0) {
        fail("cannot copy the driver module %s: %m", path);
        if (copy >= 0)
            close(copy);
        copy = -1;
    }
    close(file);
    return copy;
}

// dlopen shares a library by name and inode, so each copy is a file of its own, open for as long as it is
// loaded. A debugger reads the name too, and would take /proc/self for itself.
static int32_t open_private_copy(struct loaded_module *module, const char *path)
{
    module->image = copy_to_memory(path);
    if (module->image < 0)
        return -1;
    char *process = realpath("/proc/self", NULL);
    char *name = format_text("%s/fd/%d", process ? process : "/proc/self", module->image);
    module->library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    free(name);
    free(process);
    module->table = module->library ? dlsym(module->library, DRIVER_MODULE_SYMBOL) : NULL;
    if (!module->table)
        return fail("cannot load the driver module %s: %s; delete it to have it built again", path,
                    dlerror());
    if (module->table->interface_version != DRIVER_INTERFACE_VERSION)
        return fail("the driver module %s belongs to another version of pmusim; install again", path);
    return 0;
}

static int32_t load_from_folder(struct loaded_module *module, char *folder, const char *name)
{
    if (!folder)
        return -1;
    char *path = format_text("%s/%s.so", folder, name);
    module->events_folder = format_text("%s/pmu-events", folder);
    int32_t result = open_private_copy(module, path);
    if (result)
        module_unload(module);
    free(path);
    free(folder);
    return result;
}

static struct pinned_build {
    const struct driver_kind *kind;
    const char *kernel, *shim_include;
    char *folder;
} pinned_builds[MAX_DRIVER_KINDS];

// The kind's own, or a free one.
static struct pinned_build *pinned_build_of(const struct driver_kind *kind)
{
    struct pinned_build *pinned = pinned_builds;
    while (pinned->kind && pinned->kind != kind)
        pinned++;
    return pinned;
}

static char *folder_for_tree(const struct driver_kind *kind, const char *kernel, const char *shim_include)
{
    const struct pinned_build *pinned = pinned_build_of(kind);
    if (pinned->folder && strcmp(pinned->kernel, kernel) == 0 &&
        strcmp(pinned->shim_include, shim_include ? shim_include : "") == 0)
        return format_text("%s", pinned->folder);
    if (access(kernel, R_OK))
        fail("cannot read the Linux tree %s: %m", kernel);
    else if (shim_include && access(shim_include, R_OK))
        fail("cannot read the shim file %s: %m", shim_include);
    else
        return build_from_tree(kind, kernel, shim_include);
    return NULL;
}

int32_t driver_pin_build(const struct driver_kind *kind, const char *kernel, const char *shim_include)
{
    if (!kernel)
        return 0;
    char *folder = folder_for_tree(kind, kernel, shim_include);
    struct pinned_build *pinned = pinned_build_of(kind);
    free(pinned->folder);
    *pinned = (struct pinned_build){kind, kernel, shim_include ? shim_include : "", folder};
    return folder ? 0 : -1;
}

void driver_unpin_builds(void)
{
    for (size_t kind = 0; kind < MAX_DRIVER_KINDS; kind++) {
        free(pinned_builds[kind].folder);
        pinned_builds[kind].folder = NULL;
    }
}

int32_t module_load(struct loaded_module *module, const struct driver_kind *kind, const char *kernel,
                    const char *shim_include)
{
    *module = (struct loaded_module){.image = -1};
    if (!kernel && shim_include)
        return fail("--shim-include changes how a driver is built, so it needs --kernel");
    if (!kernel)
        return load_from_folder(module, resource_path("sim/driver"), kind->name);
    return load_from_folder(module, folder_for_tree(kind, kernel, shim_include), "module");
}

void module_unload(struct loaded_module *module)
{
    if (module->library)
        dlclose(module->library);
    if (module->image >= 0)
        close(module->image);
    free(module->events_folder);
    *module = (struct loaded_module){.image = -1};
}
