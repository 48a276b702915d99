#include "sim/cli/commands.h"
#include "sim/error.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

int32_t open_outputs(struct output *outputs, size_t count, struct recipe *recipe)
{
    if (check_not_input(recipe->trace_driver, recipe))
        return -1;
    recipe->output_to_error = recipe->trace_driver && strcmp(recipe->trace_driver, "-") == 0;
    for (struct output *output = outputs; output < outputs + count; output++) {
        if (!output->path)
            continue;
        bool taken = same_file(output->path, recipe->trace_driver);
        for (const struct output *earlier = outputs; earlier < output; earlier++)
            taken |= same_file(output->path, earlier->path);
        if (taken)
            return fail("%s is named for two outputs; give each a file of its own", output->path);
        if (check_not_input(output->path, recipe))
            return -1;
        int32_t error = output_file_open(&output->file, output->path);
        if (error)
            return fail("cannot write %s: %s", output->path, strerror(-error));
        recipe->output_to_error |= strcmp(output->path, "-") == 0;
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
