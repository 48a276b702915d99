// The line of source behind an instruction.
#pragma once

#include "sim/symbols/code_map.h"

// Keeps the last file that was read. Zero it first.
struct source_reader {
    char *path, *text;
};

struct source_line {
    const char *file; // as the compiler was given it; NULL if the program has no line table
    int32_t number;
};

struct source_line source_line_at(const struct code_map *code, location where);

// The line's text without its indent, or NULL. It lasts until the next call, and ends at a newline or a NUL.
// Only absolute paths are followed, so that the answer does not depend on the working folder.
const char *source_text_at(struct source_reader *reader, const struct code_map *code, location where);
void source_reader_free(struct source_reader *reader);
