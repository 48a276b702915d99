// The exact profile beside the sampled ones, as a table.
#pragma once

#include "sim/tools/report/skew_report.h"

struct profile_row {
    location where;
    double truth;                 // its share of the events
    double sampled[SOURCE_COUNT]; // and of each summary's samples, in their order; NAN if it has none
    double rank;
};

struct profile_table {
    struct profile_row *rows; // the caller frees them
    size_t count;
};

// A row for each instruction, or function, that has an event or a sample; in the order of their addresses.
struct profile_table profile_table(const struct skew_report *report, const struct source_summary *summaries,
                                   size_t summary_count, bool by_function);

enum profile_order {
    BY_ADDRESS,
    BY_WEIGHT, // the largest of the row's shares
    BY_ERROR,  // of the reported address
};

void profile_sort(struct profile_table table, enum profile_order order);

// The exact count for each instruction and each taken branch edge.
void profile_write_csv(const struct skew_report *report, FILE *stream);
// The same, of the program's own file. It needs skew_report_count_executions().
void profile_write_autofdo(const struct skew_report *report, FILE *stream);
