// Compiles and loads a user's filter file.
#include "sim/base/error.h"
#include "sim/base/spawn.h"
#include "sim/perf/branch_filter.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION_NAME "pmusim_branch_filter"

enum {
    MAX_MESSAGE_SIZE = 3000
};

// The compiler reads this first, so a definition with other types is an error and not a wrong answer.
static const char prelude[] = "#include <linux/perf_event.h>\n"
                              "#include <stdint.h>\n"
                              "int " FUNCTION_NAME "(uint32_t instruction, uint64_t request);\n";

static int32_t fail_with_log(const char *path, int32_t log)
{
    char message[MAX_MESSAGE_SIZE] = "";
    ssize_t length = pread(log, message, sizeof message - 1, 0);
    if (length > 0 && message[length - 1] == '\n')
        message[length - 1] = '\0';
    return fail("the filter file %s does not compile:\n%s", path, message);
}

static int32_t compile(const char *path, char *header, char *library)
{
    FILE *stream = fopen(header, "we");
    if (stream)
        fputs(prelude, stream);
    if (!stream || fclose(stream))
        return fail("cannot write %s: %s; set TMPDIR to a writable folder", header, strerror(errno));
    char *source = format_text("%s%s", path[0] == '-' ? "./" : "", path);
    const char *arguments[] = {"cc",   "-O2", "-shared", "-fPIC", "-Wl,-z,defs", "-include",
                               header, "-o",  library,   "-xc",   source,        NULL};
    int32_t log = memfd_create("compiler messages", MFD_CLOEXEC);
    int32_t status = log < 0 ? -1 : spawn_and_wait(arguments, log, log);
    if (status < 0)
        fail("cannot run cc for the filter file %s: %s; install gcc", path, strerror(errno));
    else if (status)
        fail_with_log(path, log);
    if (log >= 0)
        close(log);
    free(source);
    return status ? -1 : 0;
}

static int32_t load(struct branch_filter *filter, const char *path, const char *library)
{
    filter->library = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!filter->library)
        return fail("cannot load the filter file %s: %s", path, dlerror());
    filter->keeps = (branch_filter_function *)dlsym(filter->library, FUNCTION_NAME);
    if (filter->keeps)
        return 0;
    branch_filter_unload(filter);
    return fail(
        "the filter file %s must define int " FUNCTION_NAME "(uint32_t instruction, uint64_t request)", path);
}

const char *branch_filter_name(const char *chosen, const char *kernel)
{
    return chosen ? chosen : kernel ? "none" : "builtin";
}

bool branch_filter_is_file(const char *name)
{
    return name && strcmp(name, "builtin") != 0 && strcmp(name, "none") != 0;
}

int32_t branch_filter_load(struct branch_filter *filter, const char *path)
{
    *filter = (struct branch_filter){0};
    if (access(path, R_OK))
        return fail("cannot read the filter file %s: %s", path, strerror(errno));
    const char *temporary = getenv("TMPDIR");
    char *folder = format_text("%s/pmusim-filter-XXXXXX", temporary && temporary[0] ? temporary : P_tmpdir);
    if (!mkdtemp(folder)) {
        fail("cannot make %s: %s; set TMPDIR to a writable folder", folder, strerror(errno));
        free(folder);
        return -1;
    }
    char *header = format_text("%s/" FUNCTION_NAME ".h", folder);
    char *library = format_text("%s/filter.so", folder);
    int32_t result = compile(path, header, library) ? -1 : load(filter, path, library);
    unlink(header);
    unlink(library);
    rmdir(folder);
    free(header);
    free(library);
    free(folder);
    return result;
}

void branch_filter_unload(struct branch_filter *filter)
{
    if (filter->library)
        dlclose(filter->library);
    *filter = (struct branch_filter){0};
}
