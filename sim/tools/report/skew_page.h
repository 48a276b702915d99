// The skew report as one web page. Its size has a bound, whatever the program and the number of samples.
#pragma once

#include "sim/tools/report/skew_profile.h"

// It needs the top-down stack by instruction.
void skew_page_write(const struct skew_report *report, FILE *stream);

// ---- Within the page

struct skew_page {
    FILE *stream;
    const struct skew_report *report;
    const struct code_map *code;
    struct source_summary summaries[SOURCE_COUNT];
    const char *names[SOURCE_COUNT];
    size_t count;
};

// Escapes the text, and cuts it short at about `most` bytes.
void page_text(const struct skew_page *page, const char *text, size_t most);
void page_source_headings(const struct skew_page *page);
void page_function_name(const struct skew_page *page, location where);
// Two cells: its place, and its text.
void page_instruction(const struct skew_page *page, location where);

void page_plots(const struct skew_page *page);
void page_cycles(const struct skew_page *page);
void page_profiles(const struct skew_page *page);
void page_impossible_edges(const struct skew_page *whole);
