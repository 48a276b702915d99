#include "sim/tools/check/source_text.h"

#include "sim/base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scanner {
    bool in_comment, in_function, in_directive;
    int32_t braces, parentheses;
    char last;        // the last character of code outside directives
    size_t statement; // where the unfinished one began, or 0
    size_t directive;
};

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// Whether a space between them can matter, as it does in "a b", "- -" and "#define A (".
static bool needs_space(char left, char right, bool directive)
{
    static const char operators[] = "+-&|<>=*/";
    return (is_word(left) && (is_word(right) || (directive && right == '('))) ||
           (strchr(operators, left) && strchr(operators, right));
}

static const char *end_of_literal(const char *start)
{
    const char *end = start + 1;
    while (*end && *end != *start && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return end + (*end == *start);
}

static char *strip(struct scanner *scanner, const char *from)
{
    char *code = allocate(strlen(from) + 1, 1);
    char *to = code;
    bool space = false;
    while (*from && (scanner->in_comment || strncmp(from, "//", 2) != 0)) {
        if (strncmp(from, scanner->in_comment ? "*/" : "/*", 2) == 0) {
            scanner->in_comment = !scanner->in_comment;
            space = true;
            from += 2;
        } else if (scanner->in_comment || isspace((unsigned char)*from)) {
            space = true;
            from++;
        } else {
            if (space && to > code && needs_space(to[-1], *from, code[0] == '#'))
                *to++ = ' ';
            const char *end = *from == '"' || *from == '\'' ? end_of_literal(from) : from + 1;
            to = mempcpy(to, from, (size_t)(end - from));
            from = end;
            space = false;
        }
    }
    return code;
}

static void follow_brackets(struct scanner *scanner, const char *code)
{
    while (*code) {
        if (*code == '{' && scanner->braces++ == 0)
            scanner->in_function = scanner->last == ')';
        if (*code == '}' && scanner->braces && --scanner->braces == 0)
            scanner->in_function = false;
        scanner->parentheses += (*code == '(') - (*code == ')' && scanner->parentheses);
        scanner->last = *code;
        code = *code == '"' || *code == '\'' ? end_of_literal(code) : code + 1;
    }
}

static void place_line(struct scanner *scanner, struct source_line *line, size_t number)
{
    size_t length = strlen(line->code);
    if (!scanner->in_directive)
        scanner->directive = number;
    line->directive = scanner->in_directive || line->code[0] == '#';
    line->in_function = scanner->in_function;
    line->statement = line->directive ? scanner->directive : scanner->statement ? scanner->statement : number;
    scanner->in_directive = line->directive && length && line->code[length - 1] == '\\';
    if (line->directive || !length)
        return;
    follow_brackets(scanner, line->code);
    bool is_else = length >= strlen("else") && strcmp(line->code + length - strlen("else"), "else") == 0;
    bool ends = !scanner->parentheses && (strchr(";{}:)", scanner->last) || is_else);
    scanner->statement = ends ? 0 : line->statement;
}

void source_text_read(struct source_text *text, const char *path)
{
    *text = (struct source_text){allocate(1, sizeof *text->lines), 0};
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    struct scanner scanner = {0};
    char *raw = NULL;
    size_t size = 0;
    while (getline(&raw, &size, file) >= 0) {
        text->lines = reallocate(text->lines, ++text->count + 1, sizeof *text->lines);
        text->lines[text->count] = (struct source_line){.code = strip(&scanner, raw)};
        place_line(&scanner, &text->lines[text->count], text->count);
    }
    free(raw);
    fclose(file);
}

void source_text_free(struct source_text *text)
{
    for (size_t line = 1; line <= text->count; line++)
        free(text->lines[line].code);
    free(text->lines);
}
