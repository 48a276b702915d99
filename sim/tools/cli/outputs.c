#include "sim/base/error.h"
#include "sim/tools/cli/commands.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_existing_file(const char *one, const char *other, bool regular_only)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino &&
           (S_ISREG(a.st_mode) || !regular_only);
}

static bool same_file(const char *one, const char *other)
{
    struct stat status;
    if (!one || !other)
        return false;
    if (stat(one, &status) == 0)
        return same_existing_file(one, other, true);
    char *a = format_text("%s", one);
    char *b = format_text("%s", other);
    bool same = strcmp(basename(a), basename(b)) == 0 && same_existing_file(dirname(a), dirname(b), false);
    free(a);
    free(b);
    return same;
}

int32_t check_not_input(const char *path, const struct recipe *recipe)
{
    const char *inputs[] = {recipe->arguments ? recipe->arguments[0] : NULL,
                            recipe->standard_input,
                            recipe->cpu,
                            recipe->kernel,
                            recipe->shim_include,
                            recipe->software_filter};
    for (size_t index = 0; path && index < sizeof inputs / sizeof inputs[0]; index++)
        if (inputs[index] && same_existing_file(path, inputs[index], true))
            return fail("%s is an input of this run, and would be overwritten; choose another name", path);
    return 0;
}

// Devices such as a terminal or /dev/null can be shared.
static bool is_open_as(const struct stat *file, int32_t descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino && !S_ISCHR(status.st_mode);
}

// An output that is not written in place takes the name away from the file that the shell has opened.
static int32_t check_not_redirected(const char *path)
{
    static const char *const streams[] = {"input", "output", "error"};
    struct stat status;
    if (!path || stat(path, &status) || !S_ISREG(status.st_mode) || strcmp(path, "-") == 0)
        return 0;
    int32_t last = output_file_names_a_descriptor(path) ? STDIN_FILENO : STDERR_FILENO;
    for (int32_t descriptor = STDIN_FILENO; descriptor <= last; descriptor++)
        if (is_open_as(&status, descriptor))
            return fail("%s is also standard %s, and would be overwritten; choose another name", path,
                        streams[descriptor]);
    return 0;
}

static bool is_standard_output(const char *path)
{
    struct stat status;
    return path &&
           (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && is_open_as(&status, STDOUT_FILENO) &&
                                       !is_open_as(&status, STDERR_FILENO)));
}

int32_t open_outputs(struct output *outputs, size_t count, struct recipe *recipe)
{
    if (check_not_input(recipe->trace_driver, recipe) || check_not_redirected(recipe->trace_driver))
        return -1;
    recipe->output_to_error = is_standard_output(recipe->trace_driver);
    recipe->outputs = outputs;
    recipe->output_count = count;
    for (struct output *output = outputs; output < outputs + count; output++) {
        if (!output->path)
            continue;
        bool taken = same_file(output->path, recipe->trace_driver) ||
                     (recipe->output_to_error && is_standard_output(output->path));
        for (const struct output *earlier = outputs; earlier < output; earlier++)
            taken |= same_file(output->path, earlier->path);
        if (taken)
            return fail("%s is named for two outputs; give each a file of its own", output->path);
        if (check_not_input(output->path, recipe) || check_not_redirected(output->path))
            return -1;
        int32_t error = output_file_open(&output->file, output->path);
        if (error)
            return fail("cannot write %s: %s", output->path, strerror(-error));
        recipe->output_to_error |= is_standard_output(output->path);
    }
    return 0;
}

int32_t close_outputs(struct output *outputs, size_t count, int32_t status)
{
    // A full disk should show before any file has taken the place of an earlier one.
    for (struct output *output = outputs; output < outputs + count && status >= 0; output++)
        if (output->file.stream && fflush(output->file.stream))
            status = fail("cannot write %s: %s", output->path, strerror(errno));
    for (struct output *output = outputs; output < outputs + count; output++) {
        int32_t error = status < 0 ? 0 : output_file_commit(&output->file);
        if (error)
            status = fail("cannot write %s: %s", output->path, strerror(-error));
        output_file_discard(&output->file);
    }
    return status;
}

FILE *report_stream(const struct output *output)
{
    return output->file.stream ? output->file.stream : stderr;
}
