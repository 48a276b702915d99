#include "sim/tools/report/source_lines.h"

#include "sim/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_SOURCE_SIZE = 16 << 20
};

struct source_line source_line_at(const struct code_map *code, location where)
{
    struct code_place place = code_map_place(code, where);
    struct source_line line = {0};
    bool found = place.symbols && symbols_line_at(place.symbols, place.address, &line.file, &line.number);
    return found && line.number > 0 ? line : (struct source_line){0};
}

static char *read_source(const char *path)
{
    struct stat status;
    if (path[0] != '/' || stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_SIZE)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = allocate((size_t)status.st_size + 1, 1);
    text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
    fclose(file);
    return text;
}

const char *source_text_at(struct source_reader *reader, const struct code_map *code, location where)
{
    struct source_line line = source_line_at(code, where);
    if (!line.file)
        return NULL;
    struct code_place place = code_map_place(code, where);
    const char *folder = line.file[0] == '/' ? NULL : symbols_build_folder_at(place.symbols, place.address);
    char *path = folder && *folder ? format_text("%s/%s", folder, line.file) : format_text("%s", line.file);
    if (reader->path && strcmp(reader->path, path) == 0) {
        free(path);
    } else {
        source_reader_free(reader);
        reader->path = path;
        reader->text = read_source(path);
    }
    const char *text = reader->text;
    for (int32_t number = 1; text && number < line.number; number++) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    return text ? text + strspn(text, " \t") : NULL;
}

void source_reader_free(struct source_reader *reader)
{
    free(reader->path);
    free(reader->text);
}
