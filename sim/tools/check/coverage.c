#include "sim/tools/check/coverage.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <string.h>

static struct covered_file *file_named(struct coverage *coverage, const char *path)
{
    size_t index = 0;
    while (index < coverage->count && strcmp(coverage->files[index].path, path) < 0)
        index++;
    if (index < coverage->count && strcmp(coverage->files[index].path, path) == 0)
        return &coverage->files[index];
    coverage->files = reallocate(coverage->files, coverage->count + 1, sizeof *coverage->files);
    struct covered_file *file = &coverage->files[index];
    memmove(file + 1, file, (coverage->count++ - index) * sizeof *file);
    *file = (struct covered_file){.path = format_text("%s", path)};
    return file;
}

static void mark(struct covered_file *file, size_t line, uint8_t flags)
{
    if (line >= file->line_limit) {
        size_t limit = line * 2 + 1;
        file->lines = reallocate(file->lines, limit, 1);
        memset(file->lines + file->line_limit, 0, limit - file->line_limit);
        file->line_limit = limit;
    }
    uint8_t added = flags & ~file->lines[line];
    file->code_lines += (added & LINE_HAS_CODE) != 0;
    file->lines_run += (added & LINE_RAN) != 0;
    file->lines[line] |= flags;
}

// Each line of the list has a path and then numbers.
static void add_compiled_lines(struct coverage *coverage, char *list)
{
    for (char *row = strsep(&list, "\n"); row && *row; row = strsep(&list, "\n")) {
        struct covered_file *file = file_named(coverage, strsep(&row, " "));
        while (row)
            mark(file, strtoul(strsep(&row, " "), NULL, 10), LINE_COMPILED);
    }
}

void coverage_add(struct coverage *coverage, const struct driver *driver, const uint8_t *hits)
{
    size_t count = 0;
    const struct driver_probe *probes = driver_probes(driver, &count);
    for (size_t index = 0; index < count; index++) {
        const struct driver_probe *probe = &probes[index];
        struct covered_file *file = file_named(coverage, (const char *)probe + probe->path_offset);
        if (probe->is_block) {
            file->blocks++;
            file->blocks_run += hits[index];
        } else {
            mark(file, probe->line, LINE_COMPILED | LINE_HAS_CODE | (hits[index] ? LINE_RAN : 0));
        }
    }
    char *list = driver_build_record(driver, "compiled-lines.txt");
    add_compiled_lines(coverage, list);
    free(list);
}

void coverage_free(struct coverage *coverage)
{
    for (size_t index = 0; index < coverage->count; index++) {
        free(coverage->files[index].path);
        free(coverage->files[index].lines);
    }
    free(coverage->files);
}

const struct covered_file *coverage_find(const struct coverage *coverage, const char *path)
{
    for (size_t index = 0; index < coverage->count; index++)
        if (strcmp(coverage->files[index].path, path) == 0)
            return &coverage->files[index];
    return NULL;
}

uint8_t coverage_of_line(const struct covered_file *file, size_t line)
{
    return file && line < file->line_limit ? file->lines[line] : 0;
}

void coverage_print_lcov(const struct coverage *coverage, const char *tree, FILE *stream)
{
    for (size_t index = 0; index < coverage->count; index++) {
        const struct covered_file *file = &coverage->files[index];
        if (!file->code_lines)
            continue;
        fprintf(stream, "TN:\nSF:%s%s%s\n", tree ? tree : "", tree ? "/" : "", file->path);
        for (size_t line = 1; line < file->line_limit; line++)
            if (file->lines[line] & LINE_HAS_CODE)
                fprintf(stream, "DA:%zu,%d\n", line, (file->lines[line] & LINE_RAN) != 0);
        fprintf(stream, "LF:%zu\nLH:%zu\nend_of_record\n", file->code_lines, file->lines_run);
    }
}
