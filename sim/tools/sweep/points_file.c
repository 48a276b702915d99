// Reads a CSV file of points: a line of keys, then a point on each line.
#include "sim/base/byte_order_mark.h"
#include "sim/base/error.h"
#include "sim/config/parameters.h"
#include "sim/tools/sweep/plan.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_WARNINGS = 10
};

struct reader {
    const char *name;
    size_t warnings;
    json_t *levels;
    size_t line;
    char delimiter;
    const char *keys[MAX_POINTS_COLUMNS]; // NULL for a column without a heading
    bool remarks[MAX_POINTS_COLUMNS];     // its heading starts with #
    size_t key_count;
    char *cells[MAX_POINTS_COLUMNS];
    size_t cell_count; // up to the last that is not empty; may be over the limit
    size_t column;
};

static void take_cell(void *bytes, size_t size, void *context)
{
    struct reader *reader = context;
    char *copy = format_text("%.*s", (int32_t)size, size ? (const char *)bytes : "");
    for (char *space = copy; (space = strstr(space, NO_BREAK_SPACE));)
        space[0] = space[1] = ' ';
    const char *text = trim_spaces(copy);
    if (*text)
        reader->cell_count = reader->column + 1;
    if (*text && reader->column < MAX_POINTS_COLUMNS)
        reader->cells[reader->column] = format_text("%s", text);
    reader->column++;
    free(copy);
}

static int32_t split_line(struct reader *reader, const char *line)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)reader->delimiter);
    csv_set_blk_size(&parser, strlen(line) + 1);
    int32_t status = 0;
    reader->column = reader->cell_count = 0;
    if (csv_parse(&parser, line, strlen(line), take_cell, NULL, reader) != strlen(line))
        status = fail("column %zu has a stray \"; quote the whole cell and double each \" in it",
                      reader->column + 1);
    else if (csv_fini(&parser, take_cell, NULL, reader))
        status = fail("the \" of column %zu is not closed; a cell must stay on one line", reader->column + 1);
    else if (reader->cell_count > MAX_POINTS_COLUMNS)
        status = fail("there are more than the limit of %d columns", MAX_POINTS_COLUMNS);
    csv_free(&parser);
    return status;
}

static int32_t read_keys(struct reader *reader)
{
    for (size_t column = 0; column < reader->cell_count; column++) {
        reader->remarks[column] = reader->cells[column] && reader->cells[column][0] == '#';
        if (!reader->cells[column] || reader->remarks[column])
            continue;
        const char *key = reader->keys[column] = sweep_key(reader->cells[column]);
        if (!key)
            return fail(
                "%s (the first line names the columns; start a title, or the heading of remarks, with #)",
                failure());
        for (size_t earlier = 0; earlier < column; earlier++)
            if (reader->keys[earlier] == key)
                return fail("columns %zu and %zu are both %s; remove one", earlier + 1, column + 1, key);
    }
    reader->key_count = reader->cell_count;
    return 0;
}

// A file that was joined from several has its heading more than once.
static bool repeats_keys(const struct reader *reader)
{
    for (size_t column = 0; column < reader->key_count; column++)
        if (!reader->remarks[column] &&
            (reader->cells[column] ? sweep_key(reader->cells[column]) : NULL) != reader->keys[column])
            return false;
    return reader->cell_count <= reader->key_count;
}

static bool has_values(const struct reader *reader)
{
    for (size_t column = 0; column < reader->cell_count; column++)
        if (reader->cells[column] && !reader->remarks[column])
            return true;
    return false;
}

static int32_t read_point(struct reader *reader)
{
    if (json_array_size(reader->levels) == MAX_SWEEP_POINTS)
        return fail("a sweep can have at most %d points; split this one", MAX_SWEEP_POINTS);
    json_t *level = json_object();
    json_array_append_new(reader->levels, level);
    for (size_t column = 0; column < reader->cell_count || column < reader->key_count; column++) {
        const char *key = reader->keys[column];
        const char *cell = reader->cells[column];
        // pandas and R number the rows, in a first column without a heading.
        bool is_row_number = column == 0 && cell && !cell[strspn(cell, "0123456789")];
        if (!key && cell && !reader->remarks[column] && !is_row_number)
            return fail("'%.40s' is in column %zu, which has no heading; quote a cell that holds a '%c', and "
                        "write numbers without separators",
                        cell, column + 1, reader->delimiter);
        if (key && json_object_set_new(level, key, cell ? sweep_value(key, cell) : json_null()))
            return -1;
    }
    const char *label = text_of(level, "label");
    if (label && (strcasecmp(label, "total") == 0 || strcasecmp(label, "sum") == 0))
        warning("%s:%zu: the row '%s' is read as a point; if it is a spreadsheet's total, remove it",
                reader->name, reader->line, label);
    if (text_of(level, "period") && text_of(level, "frequency"))
        return fail("there is a period and a frequency; leave one of them empty");
    return 0;
}

static void forget_cells(struct reader *reader)
{
    for (size_t column = 0; column < reader->cell_count && column < MAX_POINTS_COLUMNS; column++) {
        free(reader->cells[column]);
        reader->cells[column] = NULL;
    }
}

static void warn_of_guess(struct reader *reader, const char *guess)
{
    if (++reader->warnings <= MAX_WARNINGS)
        warning("%s:%zu: %s", reader->name, reader->line, guess);
    else if (reader->warnings == MAX_WARNINGS + 1)
        warning("%s: more lines that start with # follow, and are read by the same rules", reader->name);
}

// Of the keys, only a label is likely to start with #, and so to look like a comment in the first column.
static bool is_comment(struct reader *reader, const char *line)
{
    const char *start = line + strspn(line, " \t\"");
    if (*start != '#')
        return false;
    if (!reader->key_count)
        return true;
    bool splits = split_line(reader, line) == 0;
    bool has_first_cell = reader->cells[0] != NULL;
    size_t cells = reader->cell_count;
    forget_cells(reader);
    if (splits && !has_first_cell)
        return false;
    if (!reader->keys[0] || strcmp(reader->keys[0], "label") != 0)
        return true;
    bool quoted = line[strspn(line, " \t")] == '"';
    bool looks_like_prose = !start[1] || start[1] == ' ' || start[1] == '#';
    bool looks_like_row = splits && cells <= reader->key_count && (cells > 1 || reader->key_count == 1);
    if (looks_like_row && (quoted || isdigit((unsigned char)start[1])))
        return false;
    if (looks_like_row && !looks_like_prose) {
        warn_of_guess(
            reader,
            "this line is read as a point whose label starts with #; to skip it, put a space after the #");
        return false;
    }
    if (looks_like_row || !looks_like_prose)
        warn_of_guess(
            reader,
            "this line is skipped as a comment; if it is a point, quote its label and give it a value");
    return true;
}

static int32_t read_line(struct reader *reader, const char *line)
{
    if (is_comment(reader, line) ||
        (!reader->key_count && strncasecmp(line + strspn(line, " \t\""), "sep=", strlen("sep=")) == 0))
        return 0;
    if (!reader->key_count) {
        // No key holds any of these, so the heading shows which one the file uses.
        const char *delimiter = strpbrk(line, ",;");
        reader->delimiter = delimiter ? *delimiter : strchr(line, '\t') ? '\t' : ',';
    }
    int32_t status = split_line(reader, line);
    if (status == 0 && !reader->key_count)
        status = read_keys(reader);
    else if (status == 0 && has_values(reader) && !repeats_keys(reader))
        status = read_point(reader);
    forget_cells(reader);
    return status;
}

static int32_t read_lines(struct reader *reader, char *text)
{
    const char *name = reader->name;
    while (*text) {
        text += byte_order_mark_size(text);
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
        *end = '\0';
        reader->line++;
        if (read_line(reader, text))
            return fail("%s:%zu: %s", name, reader->line, failure());
        text = next;
    }
    if (json_array_size(reader->levels) == 0)
        return fail(
            "%s has no points; give a line of keys, such as cpu,period, and then a line for each point",
            name);
    return 0;
}

json_t *sweep_parse_points(const char *name, const char *bytes, size_t size)
{
    if (size > MAX_POINTS_FILE_SIZE) {
        fail("%s is larger than the limit of %d bytes; split the sweep", name, MAX_POINTS_FILE_SIZE);
        return NULL;
    }
    if (memchr(bytes, '\0', size)) {
        fail("%s holds NUL bytes, as UTF-16 text or a workbook does; save it as CSV in UTF-8", name);
        return NULL;
    }
    char *text = memcpy(allocate(size + 1, 1), bytes, size);
    struct reader reader = {.name = name, .levels = json_array()};
    if (read_lines(&reader, text)) {
        json_decref(reader.levels);
        reader.levels = NULL;
    }
    free(text);
    return reader.levels;
}

json_t *sweep_read_points(const char *path)
{
    json_t *levels = NULL;
    char *bytes = allocate(MAX_POINTS_FILE_SIZE + 1, 1);
    FILE *stream = fopen(path, "re");
    size_t size = stream ? fread(bytes, 1, MAX_POINTS_FILE_SIZE + 1, stream) : 0;
    if (!stream || ferror(stream))
        fail("cannot read %s: %m", path);
    else
        levels = sweep_parse_points(path, bytes, size);
    if (stream)
        fclose(stream);
    free(bytes);
    return levels;
}
