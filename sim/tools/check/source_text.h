// A C file without its comments and spacing, and just enough of its structure to say where a line belongs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct source_line {
    char *code;       // empty if the line has none
    bool directive;   // or the continuation of one
    bool in_function; // within its braces
    size_t statement; // the line on which its statement, declaration or directive begins
};

struct source_text {
    struct source_line *lines; // from 1 to `count`
    size_t count;
};

// A file that does not exist is empty.
void source_text_read(struct source_text *text, const char *path);
void source_text_free(struct source_text *text);
