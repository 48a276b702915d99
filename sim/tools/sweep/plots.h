// Lays a sweep out as plots. Its first factor runs along the x axis, its second gives the series, and each
// combination of the others has a panel. With one factor, or with --sampler, the series are the address
// sources.
#pragma once

#include "sim/tools/sweep/plan.h"

#include <stdio.h>

struct plot_factor {
    const char *title;
    char **labels;
    size_t count;
    size_t stride;  // between the points of two neighbouring levels
    double *places; // the levels as numbers, or NULL if they are names
};

struct sweep_plots {
    const json_t *table;
    struct plot_factor *factors; // those with more than one level, or else the first
    size_t factor_count;
    size_t panel_count;
    uint32_t sources; // a bit for each enum skew_source_kind that some point has samples of
};

struct plot_metric {
    const char *column, *title, *unit;
    bool share;
    double least_high; // of the y axis, so that it does not magnify what is as good as 0
    const char *floor; // the column of a perfect sampler's figure, or NULL
};

extern const struct plot_metric plot_metrics[]; // a NULL column ends them

struct sweep_plots sweep_plots_make(const struct sweep_plan *plan, const json_t *table);
void sweep_plots_free(struct sweep_plots *plots);

// As "seed = 2, l2.size = 1M", or "" if there is one panel. The caller frees it.
char *sweep_panel_title(const struct sweep_plots *plots, size_t panel);
void sweep_draw_plot(FILE *stream, const struct sweep_plots *plots, const struct plot_metric *metric,
                     size_t panel);
