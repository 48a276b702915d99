// Reads one INI file into a config.
#include "sim/base/byte_order_mark.h"
#include "sim/base/error.h"
#include "sim/config/parameters.h"

#include <errno.h>
#include <ini.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_SIZE = 64 * 1024
};

static const char no_break_space[] = "\xc2\xa0";

struct reader {
    struct config *config;
    const char *label;
    uint32_t layer;
    char *rest; // of the file's text
    uint32_t line;
    char *comment;       // of this line
    uint32_t *key_lines; // where this file gave each parameter, or 0
    const char *base;
    uint32_t base_line;
    bool failed;
};

static char *read_text(const char *path, const char *label)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        fail("cannot open the config %s: %s", path, strerror(errno));
        return NULL;
    }
    char *text = allocate(MAX_FILE_SIZE + 2, 1);
    size_t size = fread(text, 1, MAX_FILE_SIZE + 1, file);
    int32_t status = 0;
    if (ferror(file))
        status = fail("cannot read the config %s: %s", path, strerror(errno));
    else if (size > MAX_FILE_SIZE)
        status = fail("%s is larger than the limit for a config, %dK", label, MAX_FILE_SIZE / 1024);
    else if (strlen(text) != size)
        status = fail("%s holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8", label);
    fclose(file);
    if (status == 0)
        return text;
    free(text);
    return NULL;
}

static char *cut_line(struct reader *reader)
{
    char *line = reader->rest;
    char *end = line + strcspn(line, "\r\n");
    reader->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    reader->line++;
    // Text that is pasted from a web page often has no-break spaces.
    for (char *space = line; (space = strstr(space, no_break_space));)
        memset(space, ' ', strlen(no_break_space));
    return line;
}

// inih gets each line without its comment, which holds the provenance, and without its indentation, which
// inih would take for the continuation of a value.
static char *next_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    if (reader->failed || !*reader->rest)
        return NULL;
    char *line = cut_line(reader);
    char *mark = line + strcspn(line, ";#");
    reader->comment = trim_spaces(mark + strspn(mark, ";#"));
    *mark = '\0';
    line = trim_spaces(line);

    const char *bracket = strchr(line, ']');
    if (snprintf(buffer, (size_t)size, "%s\n", line) >= size)
        fail("the line has more than %d characters before its comment", size - 2);
    else if (*line == '[' && (!bracket || bracket[1]))
        fail("a section's line must hold only [NAME]");
    else if (*line && *line != '[' && !strpbrk(line, "=:"))
        fail("expected KEY = VALUE or [SECTION], not '%.40s'", line);
    else
        return buffer;
    reader->failed = true;
    return NULL;
}

// Returns what follows "WORD:" at the start of the comment, or NULL.
static const char *after_mark(const char *comment, const char *word)
{
    if (strncasecmp(comment, word, strlen(word)) != 0)
        return NULL;
    comment += strlen(word);
    comment += strspn(comment, " \t");
    return *comment == ':' ? comment + 1 + strspn(comment + 1, " \t") : NULL;
}

static const char *read_provenance(const char *comment, enum provenance *provenance)
{
    for (*provenance = PROVENANCE_ASSUMED; *provenance <= PROVENANCE_MEASURED; ++*provenance) {
        const char *source = after_mark(comment, provenance_name(*provenance));
        if (source && *source)
            return source;
    }
    *provenance = PROVENANCE_ASSUMED;
    return strcasecmp(comment, provenance_name(PROVENANCE_ASSUMED)) == 0 ? "" : SET_BY_THE_USER;
}

// A source ends up in JSON recipes.
static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

static int32_t take_base(struct reader *reader, const char *text)
{
    if (reader->base)
        return fail("cpu.base was already given on line %u", reader->base_line);
    reader->base = config_find_cpu(text);
    reader->base_line = reader->line;
    return reader->base ? 0 : -1;
}

static int32_t take_value(struct reader *reader, const char *name, const char *text)
{
    if (strcasecmp(name, "cpu.base") == 0)
        return take_base(reader, text);
    const struct parameter *parameter = parameter_find(name);
    uint64_t value = 0;
    if (!parameter || value_parse(parameter, text, &value) < 0)
        return -1;
    uint32_t *key_line = &reader->key_lines[parameter - parameters];
    if (*key_line)
        return fail("%s was already given on line %u", parameter->name, *key_line);
    *key_line = reader->line;

    struct config_origin origin = {.layer = reader->layer};
    const char *source = read_provenance(reader->comment, &origin.provenance);
    if (!is_utf8(source))
        return fail("the comment is not UTF-8; save the file as UTF-8");
    origin.source = format_text("%s", source);
    origin.place = format_text("%s:%u", reader->label, reader->line);
    parameter_store(reader->config, parameter, value, origin);
    return 0;
}

// The caller frees the result.
static char *without_quotes(const char *text)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
    return quoted ? format_text("%.*s", (int)length - 2, text + 1) : format_text("%s", text);
}

static int take_pair(void *context, const char *section, const char *key, const char *text)
{
    struct reader *reader = context;
    char *padded = format_text("%s", section);
    char *name = format_text("%s.%s", trim_spaces(padded), key);
    char *value = without_quotes(text);
    int32_t status = *section ? take_value(reader, name, value) : fail("%s comes before any [SECTION]", key);
    free(value);
    free(name);
    free(padded);
    reader->failed = status < 0;
    return status == 0;
}

int32_t config_read_file(struct config *config, const char *path, const char *label, uint32_t layer,
                         const char **base)
{
    char *text = read_text(path, label);
    if (!text)
        return -1;
    struct reader reader = {.config = config, .label = label, .layer = layer, .rest = text};
    reader.rest += byte_order_mark_size(text);
    reader.key_lines = allocate(parameter_count, sizeof(*reader.key_lines));
    int32_t bad_line = ini_parse_stream(next_line, &reader, take_pair, &reader);
    free(reader.key_lines);
    free(text);
    *base = reader.base;
    if (reader.failed)
        return fail("%s:%u: %s", label, reader.line, failure());
    return bad_line ? fail("%s:%d: expected KEY = VALUE or [SECTION]", label, bad_line) : 0;
}
