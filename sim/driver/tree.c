#include "sim/driver/tree.h"

#include "sim/base/error.h"
#include "sim/base/resources.h"
#include "sim/base/spawn.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_COMPLAINT = 8192,
    SNIFFED_BYTES = 1 << 16,
};

// Closes the file, and returns its start without the final newline.
static char *take_output(int32_t file, size_t most)
{
    off_t end = lseek(file, 0, SEEK_END);
    size_t wanted = end < 0 ? 0 : (size_t)end < most ? (size_t)end : most;
    char *text = allocate(wanted + 1, 1);
    ssize_t size = pread(file, text, wanted, 0);
    if (size > 0 && text[size - 1] == '\n')
        text[size - 1] = '\0';
    close(file);
    return text;
}

static bool run(const char *const *arguments, int32_t output, int32_t errors)
{
    int32_t status = spawn_and_wait(arguments, output, errors);
    if (status < 0)
        dprintf(errors, "cannot run %s: %m", arguments[0]);
    return status == 0;
}

// The caller frees the list, which ends with NULL as `rest` does.
static const char **prepend(const char *first, const char *const *rest)
{
    size_t count = 0;
    while (rest[count])
        count++;
    const char **list = allocate(count + 2, sizeof *list);
    list[0] = first;
    memcpy(list + 1, rest, count * sizeof *list);
    return list;
}

char *run_driver_script(const char *name, const char *const *arguments)
{
    char *folder = resource_path("sim/driver/rules/scripts");
    char *script = format_text("%s/%s", folder, name);
    const char **words = prepend(script, arguments);
    const char **command = prepend("bash", words);
    int32_t output = memfd_create("output", MFD_CLOEXEC);
    int32_t errors = memfd_create("errors", MFD_CLOEXEC);
    bool succeeded = run(command, output, errors);
    char *text = take_output(output, SIZE_MAX);
    char *complaint = take_output(errors, MAX_COMPLAINT);
    if (!succeeded) {
        fail("%s", complaint);
        free(text);
        text = NULL;
    }
    free(complaint);
    free(command);
    free(words);
    free(script);
    free(folder);
    return text;
}

int32_t tree_check_path(const char *kernel)
{
    int32_t file = open(kernel, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail("cannot read the Linux tree %s: %m", kernel);
    char *start = allocate(SNIFFED_BYTES + 1, 1);
    bool is_patch = pread(file, start, SNIFFED_BYTES, 0) > 0 && strstr(start, "\n+++ ");
    free(start);
    close(file);
    return is_patch ? fail("%s is a patch, not a Linux tree; use pmusim check --kernel TREE --patch %s",
                           kernel, kernel)
                    : 0;
}

static char *prepare(const char *kernel, const char *const *patches)
{
    if (tree_check_path(kernel))
        return NULL;
    for (const char *const *patch = patches; *patch; patch++) {
        if (strcmp(*patch, "-") != 0 && access(*patch, R_OK)) {
            fail("cannot read the patch %s: %m", *patch);
            return NULL;
        }
    }
    const char **arguments = prepend(kernel, patches);
    char *folders = run_driver_script("patched-tree.sh", arguments);
    if (!folders)
        fail("cannot %s %s: %s", *patches ? "patch" : "use", kernel, failure());
    free(arguments);
    return folders;
}

int32_t tree_prepare(const char *kernel, const char *const *patches, char **folder, char **patched)
{
    char *built_in = resource_path("sim/driver/linux");
    *folder = *patched = NULL;
    if (!kernel && access(built_in, R_OK))
        fail("an installed pmusim has no source of its built-in drivers; name the tree with --kernel");
    else
        *folder = prepare(kernel ? kernel : built_in, patches);
    free(built_in);
    char *second = *folder && *patches ? strrchr(*folder, '\n') : NULL;
    if (second) {
        *patched = format_text("%s", second + 1);
        *second = '\0';
    }
    return *folder ? 0 : -1;
}
