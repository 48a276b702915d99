// Which lines of a Linux tree were compiled, and which of them ran.
#pragma once

#include "sim/driver/driver.h"

#include <stdio.h>

enum line_flag {
    LINE_COMPILED = 1 << 0, // no #if left it out; known only for a tree of the user's
    LINE_HAS_CODE = 1 << 1,
    LINE_RAN = 1 << 2,
};

struct covered_file {
    char *path; // within the tree
    uint8_t *lines;
    size_t line_limit; // of `lines`, which counts from 1
    size_t code_lines, lines_run, blocks, blocks_run;
};

struct coverage {
    struct covered_file *files; // sorted by path
    size_t count;
};

// `hits` has a byte for each of the driver's probes.
void coverage_add(struct coverage *coverage, const struct driver *driver, const uint8_t *hits);
void coverage_free(struct coverage *coverage);

const struct covered_file *coverage_find(const struct coverage *coverage, const char *path); // or NULL
// Its LINE_* flags. The file may be NULL.
uint8_t coverage_of_line(const struct covered_file *file, size_t line);

// Paths start with `tree`, unless that is NULL.
void coverage_print_lcov(const struct coverage *coverage, const char *tree, FILE *stream);
